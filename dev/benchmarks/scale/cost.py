"""A month's bill, from the calls of one simulated day, at list prices with no free tier."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import partial

from asdeployed.model.times import DAY
from aws.in_process.account import Account
from aws.in_process.invocation import Invocation
from aws.in_process.services.dynamodb import size_of
from aws.services.ecs_rollout import announce_steady

from .fleet import Fleet
from .rows import Row

SERVICES, DEPLOYS = 100, 1000
MOST_DOLLARS, MOST_WITH_HIGHER_THROUGHPUT = 7.09, 12
DAYS = 365 / 12
DEPLOYS_A_DAY = 33
ONE_BAD_IN = 11
STEADY_STATE_EVERY = 6 * 60 * 60

# US East (N. Virginia), in dollars. docs/development/benchmarks.md says how they were checked.
MILLION, GB = 1e6, 1024**3
DASHBOARD, ALARM, METRIC = 3.00, 0.10, 0.30
LOG_GB, STORED_LOG_GB = 0.50, 0.03
LAMBDA_GB_SECOND, LAMBDA_REQUEST = 0.0000133334, 0.20 / MILLION
TABLE_READ, TABLE_WRITE, TABLE_GB = 0.125 / MILLION, 0.625 / MILLION, 0.25 + 0.20
PARAMETER_INTERACTION = 0.05 / 10_000
FIFO_REQUEST = 0.50 / MILLION
BY_CALL = {
    "s3.list_objects_v2": 5.00 / MILLION,
    "s3.get_object": 0.40 / MILLION,
    "sns.publish": 0.50 / MILLION,
    "events.put_events": 1.00 / MILLION,
}

# What the model does not have, assumed.
CPU_SECONDS_A_CALL = 0.005
MB_FOR_ONE_CPU = 1769
COLD_SHARE, COLD_SECONDS = 0.1, 3
IDLE_POLLERS, POLL_SECONDS = 5, 20
LAMBDAS_OWN_LOG_BYTES, LINE_ENVELOPE_BYTES = 400, 300
RETENTION_MONTHS = 3


def measure() -> Iterator[Row]:
    for title, is_higher, most in (
        (f"A month of {SERVICES} services and {DEPLOYS:,} deploys", False, MOST_DOLLARS),
        ("The same, where SSM's higher throughput is on", True, MOST_WITH_HIGHER_THROUGHPUT),
    ):
        bill = _bill(_day(is_higher))
        total = sum(bill.values())
        items = ", ".join(f"{name} {dollars:.2f}" for name, dollars in Counter(bill).most_common() if dollars)
        yield Row(title, f"at most ${most}", f"${total:.2f}: {items}", total <= most)


def _day(has_higher_throughput: bool) -> Account:
    """Each deploy is followed by an apply, with its look-up. Records are first grown to their full size."""
    fleet = Fleet(SERVICES).backfilled()
    account, loop = fleet.account, fleet.loop
    account.ssm.has_higher_throughput = has_higher_throughput
    for round_number in range(5):
        for service in fleet.services:
            service.deploy(fleet.push(service, f"round{round_number}"))
        loop.run_until_idle()
    for kept in (account.network.attempts, account.runner.invocations, account.telemetry.lines):
        kept.clear()
    account.telemetry.metrics.clear()
    account.dynamodb.read_units = account.dynamodb.write_units = account.ssm.interactions = 0

    def deploy(number: int) -> None:
        service = fleet.services[number]
        service.deploy(fleet.push(service, "bad" if number % ONE_BAD_IN == 0 else "good"))
        loop.after(600, partial(account.runner.invoke_async, "lookup", {"workload": service.id}))
        loop.after(660, partial(fleet.apply, number))

    for number in range(DEPLOYS_A_DAY):
        loop.after(number * DAY / DEPLOYS_A_DAY, partial(deploy, number))
    for number, service in enumerate(fleet.services):
        live = account.platforms.live.services.named({"cluster": service.cluster, "service": service.name})
        for at in range(number * STEADY_STATE_EVERY // SERVICES, DAY, STEADY_STATE_EVERY):
            loop.after(at, partial(announce_steady, account.world, live, "SERVICE_STEADY_STATE"))
    account.install()
    loop.run_for(DAY - 1)
    return account


def _bill(account: Account) -> dict[str, float]:
    attempts, invocations, table = account.network.attempts, account.runner.invocations, account.dynamodb
    calls = Counter(each.by for each in attempts)
    compute = sum(
        _gb_seconds(account, each, calls[each]) * LAMBDA_GB_SECOND + LAMBDA_REQUEST for each in invocations
    )
    # The trigger receives and deletes each batch, and polls all day.
    requests = sum(each.call.startswith("sqs.") for each in attempts) + IDLE_POLLERS * DAY / POLL_SECONDS
    requests += 2 * sum(each.function == "reconcile" for each in invocations)
    log_bytes = LAMBDAS_OWN_LOG_BYTES * len(invocations)
    log_bytes += sum(LINE_ENVELOPE_BYTES + len(json.dumps(line.fields)) for line in account.telemetry.lines)
    log_bytes += LINE_ENVELOPE_BYTES * len(account.telemetry.metrics)
    # The table holds more than half a month of deploys by now.
    table_bytes = 2 * RETENTION_MONTHS * sum(size_of(item) for _, item in table.items.under(""))
    return {
        "dashboard": DASHBOARD * len(account.template.of_type("AWS::CloudWatch::Dashboard")),
        "alarms": ALARM * len(account.template.of_type("AWS::CloudWatch::Alarm")),
        # AWS charges for a metric only in the hours when it is sent. Here each that is sent counts in full.
        "metrics": METRIC * len({metric for metric, _ in account.telemetry.metrics}),
        "Lambda": DAYS * compute,
        "SSM": DAYS * account.ssm.interactions * PARAMETER_INTERACTION * account.ssm.has_higher_throughput,
        "SQS": DAYS * requests * FIFO_REQUEST,
        "DynamoDB": DAYS * (table.read_units * TABLE_READ + table.write_units * TABLE_WRITE)
        + table_bytes / GB * TABLE_GB,
        "logs": DAYS * log_bytes / GB * (LOG_GB + STORED_LOG_GB),
        "S3, SNS and EventBridge": DAYS * sum(BY_CALL.get(each.call, 0) for each in attempts),
    }


def _gb_seconds(account: Account, invocation: Invocation, calls: int) -> float:
    memory_mb = int(account.template.functions[invocation.function]["MemorySize"])
    waiting = (invocation.ended_at or invocation.deadline) - invocation.started_at
    working = calls * CPU_SECONDS_A_CALL * max(1, MB_FOR_ONE_CPU / memory_mb)
    return (waiting + working + COLD_SHARE * COLD_SECONDS) * memory_mb / 1024
