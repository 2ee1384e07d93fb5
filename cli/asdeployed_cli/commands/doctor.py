"""`asdeployed doctor`: a checklist, with a cure for each failure."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

from botocore.exceptions import ClientError

from asdeployed.aws.errors import error_code
from asdeployed.decisions.chores import NEARLY_FULL, PARAMETER_QUOTA
from asdeployed.model.documents import list_at, text_at
from asdeployed.model.problems import MAKE_ROOM
from asdeployed.storage.sweeps import Sweeps
from asdeployed.storage.table import Table
from asdeployed_cli import output
from asdeployed_cli.commands import key_policy, lookup_probe
from asdeployed_cli.commands.heartbeat import problem_with, read_heartbeat
from asdeployed_cli.commands.states import HOW_TO_INDEX
from asdeployed_cli.connection import Connection, NoStack
from asdeployed_cli.failures import explain

PROBLEMS_SHOWN = 10
USERS_POLICIES = ("TerraformRunnerPolicy", "CommandLinePolicy", "ReadOnlyPolicy")


@dataclass(frozen=True)
class Result:
    result: str
    message: str
    cure: str | None = None


def run(connection: Connection, as_json: bool) -> int:
    results = list(_examine(connection))
    passed = all(each.result != "error" for _, each in results)
    if as_json:
        output.show_json(passed=passed, checks=[{"check": name, **asdict(each)} for name, each in results])
    else:
        rows = []
        for name, each in results:
            rows.append((output.coloured(each.result), name, each.message))
            rows += [(output.line(), "", each.cure)] if each.cure else []
        output.show(output.table(rows, folding={2}))
    return 0 if passed else 1


def _examine(connection: Connection) -> Iterator[tuple[str, Result]]:
    try:
        connection.stack  # noqa: B018  It is read now, since every check needs it.
    except NoStack as error:
        message, _, cure = str(error).partition(". ")
        yield "stack", Result("error", f"{message}.", cure)
        return
    for name, check in CHECKS.items():
        try:
            yield from ((name, result) for result in check(connection))
        except ClientError as error:
            yield name, Result("error", "It could not be checked.", explain(error))


def _stack(connection: Connection) -> Iterator[Result]:
    stack, ours = connection.stack, version("asdeployed")
    (described,) = connection.aws.make_client("cloudformation").describe_stacks(StackName=stack.stack)[
        "Stacks"
    ]
    status = described["StackStatus"]
    summary = f"{stack.stack} {stack.version} in {connection.region} is {status}."
    if status.endswith("_FAILED") or status.startswith(("DELETE", "ROLLBACK")):
        yield Result("error", summary, "Mend what its events in CloudFormation name, then deploy it again.")
    elif status not in ("CREATE_COMPLETE", "UPDATE_COMPLETE", "IMPORT_COMPLETE"):
        yield Result(
            "warning", summary, "An update is under way or was undone. See its events in CloudFormation."
        )
    elif stack.version != ours:
        cure = f"This command is {ours}. Upgrade whichever is older; `asdeployed init DIR` writes the stack."
        yield Result("warning", summary, cure)
    else:
        yield Result("ok", summary)


def _heartbeat(connection: Connection) -> Iterator[Result]:
    heartbeat = read_heartbeat(connection)
    if problem := problem_with(heartbeat, connection.clock.now()):
        cure = (
            "After an install, wait five minutes. Otherwise mend any failure below, and see the Problems "
            "panel of the stack's dashboard. Meanwhile the modules read workloads live."
        )
        yield Result("error", problem, cure)
    elif heartbeat:
        yield Result("ok", f"The last sweep began at {heartbeat.swept_from}, and no record is behind.")
    sweeps = Sweeps(Table(connection.aws, connection.stack.table))
    problems = [*sweeps.memory().problems, *sweeps.chores().round.problems]
    for each in problems[:PROBLEMS_SHOWN]:
        level, standing = ("error", "behind") if each.is_behind else ("warning", "passed over")
        yield Result(level, f"{each.subject} is {standing}: {each.error}.", each.cure)
    if more := problems[PROBLEMS_SHOWN:]:
        yield Result("warning", f"{len(more)} more are behind or passed over.", "The dashboard names them.")


def _lookup(connection: Connection) -> Iterator[Result]:
    asked = lookup_probe.samples(connection)
    problems = [Result("error", *each) for each in lookup_probe.troubles(connection, asked)]
    yield from problems or [Result("ok", "It answers as a plan needs it to.")]


def _resources(connection: Connection) -> list[Any]:
    cloudformation = connection.aws.make_client("cloudformation")
    return list(cloudformation.describe_stack_resources(StackName=connection.stack.stack)["StackResources"])


def _rules(connection: Connection) -> Iterator[Result]:
    resources = _resources(connection)
    rules = [each["PhysicalResourceId"] for each in resources if each["ResourceType"] == "AWS::Events::Rule"]
    problems = [problem for rule in rules if (problem := _rule_problem(connection, rule))]
    yield from problems or [Result("ok", f"All {len(rules)} are enabled and have their targets.")]


def _rule_problem(connection: Connection, rule: str) -> Result | None:
    events = connection.aws.events
    restore = "Put it back as template.yaml has it, or delete the stack and install it again."
    try:
        if events.describe_rule(Name=rule)["State"] == "DISABLED":
            return Result("error", f"{rule} is disabled.", f"Run `aws events enable-rule --name {rule}`.")
        if not events.list_targets_by_rule(Rule=rule)["Targets"]:
            return Result("error", f"{rule} has lost its target.", restore)
    except ClientError as error:
        if error_code(error) != "ResourceNotFoundException":
            raise
        return Result("error", f"{rule} has been deleted.", restore)
    return None


def _dead_letters(connection: Connection) -> Iterator[Result]:
    problems = []
    requests, *_ = urls = connection.stack.dead_letter_queue_urls
    for url in urls:
        reply = connection.aws.sqs.get_queue_attributes(
            QueueUrl=url, AttributeNames=["ApproximateNumberOfMessages", "QueueArn"]
        )
        if waiting := int(reply["Attributes"]["ApproximateNumberOfMessages"]):
            arn = reply["Attributes"]["QueueArn"]
            # SQS can redrive only what came from another queue. Events came from EventBridge and Lambda.
            how = (
                f"redrive them: `aws sqs start-message-move-task --source-arn {arn}`"
                if url == requests
                else f"run `asdeployed sync` instead, and `aws sqs purge-queue --queue-url {url}`"
            )
            message = f"{url.rpartition('/')[2]} holds {output.count(waiting, 'message')}."
            cure = f"Mend what the dashboard's Problems panel shows, then {how}."
            problems.append(Result("error", message, cure))
    yield from problems or [Result("ok", "There are none.")]


def _trail(connection: Connection) -> Iterator[Result]:
    cloudtrail, unread = connection.aws.make_client("cloudtrail"), []
    for trail in cloudtrail.describe_trails(includeShadowTrails=True)["trailList"]:
        arn = trail["TrailARN"]
        try:
            is_logging = cloudtrail.get_trail_status(Name=arn)["IsLogging"]
            if is_logging and _logs_writes(cloudtrail.get_event_selectors(TrailName=arn)):
                yield Result("ok", f"{trail['Name']} logs write calls.")
                return
        except ClientError as error:
            unread.append(f" {trail['Name']} could not be read ({error_code(error)}).")
    yield Result(
        "warning",
        f"No trail was found to log write calls in {connection.region}.{''.join(unread)}",
        "Create one for management events. Without it, who deployed is not known, and aliases, scheduled "
        "tasks, families and job definitions are recorded only by the sweep. Terraform gets the right image "
        "all the same.",
    )


def _logs_writes(reply: dict[str, Any]) -> bool:
    for selector in list_at(reply, "EventSelectors"):
        if selector.get("IncludeManagementEvents", True) and selector.get("ReadWriteType") != "ReadOnly":
            return True
    for selector in list_at(reply, "AdvancedEventSelectors"):
        equals = {
            text_at(each, "Field"): list_at(each, "Equals") for each in list_at(selector, "FieldSelectors")
        }
        if "Management" in equals.get("eventCategory", []) and equals.get("readOnly") != ["true"]:
            return True
    return False


def _key(connection: Connection) -> Iterator[Result]:
    if not (key := connection.stack.kms_key_arn):
        return
    cure = "Add the statements in docs/organisation.md to its policy."
    if not connection.account_region.holds(key):
        yield Result("warning", "The key is another account's, so its policy cannot be read here.", cure)
        return
    policy = connection.aws.make_client("kms").get_key_policy(KeyId=key, PolicyName="default")["Policy"]
    missing = list(key_policy.left_out(json.loads(policy)))
    for service in missing:
        yield Result(
            "error", f"The key's policy leaves out {service}, so {key_policy.WRITERS[service]}.", cure
        )
    if not missing and key_policy.has_limits(json.loads(policy)):
        yield Result(
            "warning",
            "The key's policy has conditions or denials, which may keep alarms from the topic.",
            "Try one with `aws cloudwatch set-alarm-state`.",
        )
    elif not missing:
        yield Result("ok", "The key's policy allows CloudWatch and EventBridge.")


def _state_access(connection: Connection) -> Iterator[Result]:
    notes = connection.states.notes()
    unreadable = sorted((location, reason) for location, reason in notes.items() if reason)
    for location, reason in unreadable[:PROBLEMS_SHOWN]:
        cause, _, cure = reason.partition(". ")
        yield Result("error", f"{location}: {cause}.", f"{cure or 'The next sweep tries again'}.")
    if len(unreadable) > PROBLEMS_SHOWN:
        more = len(unreadable) - PROBLEMS_SHOWN
        yield Result("error", f"{more} more cannot be read.", "`asdeployed state list` has each reason.")
    if unreadable:
        return
    indexed = sum(bool(each.is_state or each.lineage) for each in connection.states.entries())
    if indexed:
        yield Result("ok", f"{output.count(indexed, 'state')} indexed.")
    else:
        yield Result("warning", "No state is indexed, so drift cannot be told.", HOW_TO_INDEX)


def _parameter_quota(connection: Connection) -> Iterator[Result]:
    used = connection.parameters.count_standard()
    message = f"The account uses {used:,} of its {PARAMETER_QUOTA:,} standard parameters."
    if used < NEARLY_FULL:
        yield Result("ok", message)
    else:
        yield Result("error" if used >= PARAMETER_QUOTA else "warning", message, MAKE_ROOM)


def _attached_policies(connection: Connection) -> Iterator[Result]:
    """IAM does not delete a policy that is attached, so `sam delete` would fail on these."""
    paginator, results = connection.aws.make_client("iam").get_paginator("list_entities_for_policy"), []
    for resource in _resources(connection):
        if resource["LogicalResourceId"] not in USERS_POLICIES:
            continue
        arn = resource["PhysicalResourceId"]
        try:
            pages = list(paginator.paginate(PolicyArn=arn))
        except ClientError as error:
            yield Result("warning", "They could not be listed.", explain(error))
            return
        for kind in ("Role", "User", "Group"):
            for name in (each[f"{kind}Name"] for page in pages for each in page.get(f"Policy{kind}s", [])):
                lower = kind.lower()
                detach = f"aws iam detach-{lower}-policy --{lower}-name {name} --policy-arn {arn}"
                message = f"The {lower} {name} has {resource['LogicalResourceId']}."
                results.append(Result("ok", message, f"Before you delete the stack, run `{detach}`."))
    yield from results or [Result("ok", "None of the stack's policies for people and pipelines is attached.")]


CHECKS: dict[str, Callable[[Connection], Iterator[Result]]] = {
    "stack": _stack,
    "heartbeat": _heartbeat,
    "lookup": _lookup,
    "rules": _rules,
    "dead_letters": _dead_letters,
    "trail": _trail,
    "key": _key,
    "state_access": _state_access,
    "parameter_quota": _parameter_quota,
    "attached_policies": _attached_policies,
}
