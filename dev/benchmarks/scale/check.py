"""`check` on large plans."""

import json
import time
import tracemalloc
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from unittest.mock import patch

from asdeployed_cli import connection
from asdeployed_cli.check import check
from asdeployed_cli.plans.files import plan_in
from aws.in_process.account import TERRAFORM, Account
from aws.in_process.wiring import COMMAND_LINE
from aws.sandbox.template import REGION
from aws.services.api import Json

from .rows import Row

LINEAR = 12
RUNS = 3
SIZE = 1_000


def measure() -> Iterator[Row]:
    title = f"`check` of {SIZE // 10:,} and {SIZE:,} changed services in one `for_each`"
    works = [_changed_services(count) for count in (SIZE // 10, SIZE)]
    for cost, unit in ((_least_time, "s of CPU"), (_peak_megabytes, "MB")):
        small, large = map(cost, works)
        measured = f"{small:.2f} and {large:.2f} {unit}: {large / small:.1f} times"
        yield Row(title, f"at most {LINEAR} times", measured, large <= LINEAR * small)


def _peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def _least_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(RUNS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def _changed_services(count: int) -> Callable[[], object]:
    account = Account()
    account.client("ecs", TERRAFORM).create_cluster(clusterName="prod")
    changes = [change for number in range(count) for change in _upgrade(account, f"s{number}")]
    block = {
        "address": "aws_ecs_service.all",
        "expressions": {"task_definition": {"references": ["aws_ecs_task_definition.all", "each.key"]}},
    }
    plan = {
        "format_version": "1.2",
        "resource_changes": changes,
        "configuration": {"root_module": {"resources": [block]}},
    }
    data = json.dumps(plan).encode()
    session = SimpleNamespace(
        region_name=REGION, client=lambda service, **_: account.client(service, COMMAND_LINE)
    )

    def work() -> None:
        with patch.object(connection, "boto3", SimpleNamespace(Session=lambda **_: session)):
            report = check([connection.Connection()], plan_in(data), allow=[], strict=True)
        if (report.passed, report.judged) != (True, 2 * count):
            raise RuntimeError(report.verdict)

    return work


def _upgrade(account: Account, name: str) -> Iterator[Json]:
    ecs = account.client("ecs", TERRAFORM)
    old, new = ([{"name": "app", "image": f"app:{tag}", "memory": 128}] for tag in (1, 2))
    arn = ecs.register_task_definition(family=name, containerDefinitions=old)["taskDefinition"][
        "taskDefinitionArn"
    ]
    created = ecs.create_service(cluster="prod", serviceName=name, taskDefinition=arn, desiredCount=0)[
        "service"
    ]
    definition = {"arn": arn, "family": name, "skip_destroy": True, "container_definitions": json.dumps(old)}
    service = {"id": created["serviceArn"], "name": name, "cluster": "prod", "task_definition": arn}
    replaced = {
        "actions": ["delete", "create"],
        "before": definition,
        "after": definition | {"container_definitions": json.dumps(new)},
        "after_unknown": {"arn": True},
        "replace_paths": [["container_definitions"]],
    }
    updated = {
        "actions": ["update"],
        "before": service,
        "after": service,
        "after_unknown": {"task_definition": True},
    }
    for kind, change in (("aws_ecs_task_definition", replaced), ("aws_ecs_service", updated)):
        yield {
            "address": f'{kind}.all["{name}"]',
            "mode": "managed",
            "type": kind,
            "name": "all",
            "change": change,
        }
