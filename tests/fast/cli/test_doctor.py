import gzip
import io

import pytest

from asdeployed.model.times import DAY
from asdeployed.storage.states import States
from aws.in_process.clutter import add_locked_bus
from aws.services.api import AwsError
from tests.fast.cli.terraform_json import state
from tests.fast.support import states
from tests.fast.support.functions import LIVE, Function
from tests.fast.support.modules import Module

POLICY = "arn:aws:iam::123456789012:policy/asdeployed-ReadOnlyPolicy-A1B2"
TRAIL = {"Name": "audit", "TrailARN": "arn:aws:cloudtrail:eu-west-1:210987654321:trail/audit"}


def management(**fields):
    selectors = [{"Field": name, "Equals": [value]} for name, value in fields.items()]
    return {"AdvancedEventSelectors": [{"FieldSelectors": selectors}]}


def dead_letters(queue):
    def attributes(request):
        waiting = "3" if request["QueueUrl"].endswith(queue) else "0"
        return {"Attributes": {"ApproximateNumberOfMessages": waiting, "QueueArn": "arn:of-the-queue"}}

    return attributes


@pytest.fixture(autouse=True)
def healthy(cli, stack):
    stack.sweep()
    cli("state", "push", stdin=state("app:1"))
    events = stack.client("events")
    events.put_rule(Name="sweep", ScheduleExpression="rate(5 minutes)")
    events.put_targets(Rule="sweep", Targets=[{"Id": "sweep", "Arn": stack.template.arn("SweepFunction")}])
    stack.answers |= {
        "cloudformation:DescribeStacks": lambda _: {"Stacks": [{"StackStatus": "CREATE_COMPLETE"}]},
        "cloudformation:DescribeStackResources": lambda _: {
            "StackResources": [
                {"ResourceType": kind, "LogicalResourceId": name, "PhysicalResourceId": physical}
                for kind, name, physical in [
                    ("AWS::Events::Rule", "SweepRule", "sweep"),
                    ("AWS::IAM::ManagedPolicy", "ReadOnlyPolicy", POLICY),
                ]
            ]
        },
        "iam:ListEntitiesForPolicy": lambda _: {"PolicyRoles": []},
        "cloudtrail:DescribeTrails": lambda _: {"trailList": [TRAIL]},
        "cloudtrail:GetTrailStatus": lambda _: {"IsLogging": True},
        "cloudtrail:GetEventSelectors": lambda _: management(eventCategory="Management"),
    }


def the_problem(cli, check, result):
    """Its message and cure. All else must be well."""
    report = cli.json("doctor", code=int(result == "error"))
    (problem,) = [each for each in report["checks"] if each["result"] != "ok"]
    assert (problem["check"], problem["result"], report["passed"]) == (check, result, result != "error")
    assert problem["cure"] in cli("doctor", code=int(result == "error")).stdout
    return f"{problem['message']} {problem['cure']}"


def test_a_healthy_stack_passes_every_check(cli):
    checks = ["stack", "heartbeat", "lookup", "rules", "dead_letters", "trail", "state_access"]
    assert [line.split()[:2] for line in cli("doctor").stdout.splitlines()] == [
        ["ok", name] for name in [*checks, "parameter_quota", "attached_policies"]
    ]


def test_no_stack_is_the_one_failure(cli, stack):
    stack.client("ssm").delete_parameter(Name="/asdeployed/meta/stack")
    assert "asdeployed init" in the_problem(cli, "stack", "error")


@pytest.mark.parametrize(
    ("action", "reply", "check", "result"),
    [
        ("cloudformation:DescribeStacks", {"Stacks": [{"StackStatus": "UPDATE_FAILED"}]}, "stack", "error"),
        (
            "cloudformation:DescribeStacks",
            {"Stacks": [{"StackStatus": "UPDATE_IN_PROGRESS"}]},
            "stack",
            "warning",
        ),
        ("events:ListTargetsByRule", {"Targets": []}, "rules", "error"),
        ("cloudtrail:DescribeTrails", {"trailList": []}, "trail", "warning"),
        ("cloudtrail:GetTrailStatus", {"IsLogging": False}, "trail", "warning"),
        (
            "cloudtrail:GetEventSelectors",
            {"EventSelectors": [{"ReadWriteType": "ReadOnly"}]},
            "trail",
            "warning",
        ),
        ("cloudtrail:GetEventSelectors", management(eventCategory="Data"), "trail", "warning"),
        (
            "cloudtrail:GetEventSelectors",
            management(eventCategory="Management", readOnly="true"),
            "trail",
            "warning",
        ),
        (
            "ssm:DescribeParameters",
            {"Parameters": [{"Tier": "Standard"}] * 8_000},
            "parameter_quota",
            "warning",
        ),
        (
            "ssm:DescribeParameters",
            {"Parameters": [{"Tier": "Standard"}] * 10_000},
            "parameter_quota",
            "error",
        ),
    ],
)
def test_each_failure_is_found_and_has_a_cure(cli, stack, action, reply, check, result):
    stack.answers[action] = lambda _: reply
    assert the_problem(cli, check, result)


def test_the_quota_counts_the_modules_memory(cli, stack):
    def used():
        (check,) = (
            each for each in cli.json("doctor", code=None)["checks"] if each["check"] == "parameter_quota"
        )
        return int(check["message"].split()[3])

    before = used()
    Module(stack).images("app:1")
    assert used() == before + 1


def test_a_stale_heartbeat_fails(cli, stack):
    stack.clock.sleep(DAY)
    assert "dashboard" in the_problem(cli, "heartbeat", "error")


@pytest.mark.parametrize(
    ("code", "cure"),
    [
        ("ResourceNotFoundException", "has been deleted"),
        ("AccessDeniedException", "CommandLinePolicyArn"),
        ("TooManyRequestsException", "delete-function-concurrency"),
        ("KMSAccessDeniedException", "StateReason"),
    ],
)
def test_a_lookup_that_cannot_be_invoked_fails(cli, stack, code, cure):
    with stack.failing("lambda:Invoke", code):
        assert cure in the_problem(cli, "lookup", "error")


@pytest.mark.parametrize(
    ("reply", "payload", "said"),
    [
        ({"FunctionError": "Unhandled"}, b'{"errorType": "Runtime.ImportModuleError"}', "ImportModuleError"),
        ({}, b"null", "no answer"),
    ],
)
def test_a_lookup_that_crashes_or_was_replaced_fails(cli, stack, reply, payload, said):
    stack.answers["lambda:Invoke"] = lambda _: reply | {"Payload": io.BytesIO(payload)}
    assert said in the_problem(cli, "lookup", "error")


def test_a_lookup_that_may_not_read_fails_even_while_nothing_is_recorded(cli, stack):
    with stack.failing("ecs:DescribeServices", "AccessDeniedException"):
        assert "AccessDeniedException from DescribeServices" in the_problem(cli, "lookup", "error")


def test_a_lookup_that_may_not_read_the_modules_memory_fails(cli, stack):
    def deny_memory(request):
        if request["Names"][0].startswith("/asdeployed-memory/"):
            raise AwsError("AccessDeniedException", "Explicit deny")

    stack.answers["ssm:GetParameters"] = deny_memory
    assert "AccessDeniedException from GetParameters" in the_problem(cli, "lookup", "error")


def test_lookup_is_asked_about_each_kind_of_workload_in_use(cli, stack):
    stack.running("web", "app:1")
    Function(stack)
    stack.react()
    assert cli.json("doctor")["passed"]
    with stack.failing("lambda:GetAlias", "AccessDeniedException"):
        assert LIVE in the_problem(cli, "lookup", "error")


def test_a_disabled_rule_comes_with_the_command_to_enable_it(cli, stack):
    stack.client("events").put_rule(Name="sweep", ScheduleExpression="rate(5 minutes)", State="DISABLED")
    assert "aws events enable-rule --name sweep" in the_problem(cli, "rules", "error")


def test_dead_prompts_are_redriven_and_dead_events_are_made_up_for(cli, stack):
    stack.answers["sqs:GetQueueAttributes"] = dead_letters("DeadPrompts")
    assert "start-message-move-task --source-arn arn:of-the-queue" in the_problem(
        cli, "dead_letters", "error"
    )
    stack.answers["sqs:GetQueueAttributes"] = dead_letters("DeadEvents")
    assert "asdeployed sync" in the_problem(cli, "dead_letters", "error")


def test_a_state_that_cannot_be_read_is_named(cli, stack):
    States(stack.table).note_source(
        "s3://states/", "S3 refuses to read it (AccessDenied). Check StateSources"
    )
    assert the_problem(cli, "state_access", "error") == (
        "s3://states/: S3 refuses to read it (AccessDenied). Check StateSources."
    )


def test_having_no_state_is_a_warning(cli):
    cli("state", "remove", "lineage-1")
    assert "StateSources" in the_problem(cli, "state_access", "warning")


def test_a_check_that_is_denied_fails_and_stops_no_other(cli, stack):
    with stack.failing("events:DescribeRule", "AccessDeniedException"):
        assert "CommandLinePolicyArn" in the_problem(cli, "rules", "error")


def test_whoever_has_a_policy_of_ours_is_listed_with_the_command_that_detaches_it(cli, stack):
    attached = {"PolicyRoles": [{"RoleName": "pull-requests"}], "PolicyGroups": [{"GroupName": "ops"}]}
    stack.answers["iam:ListEntitiesForPolicy"] = lambda _: attached
    cures = [each["cure"] for each in cli.json("doctor")["checks"] if each["check"] == "attached_policies"]
    assert [cure.split("`")[1] for cure in cures] == [
        f"aws iam detach-role-policy --role-name pull-requests --policy-arn {POLICY}",
        f"aws iam detach-group-policy --group-name ops --policy-arn {POLICY}",
    ]
    with stack.failing("iam:ListEntitiesForPolicy", "AccessDenied"):
        assert the_problem(cli, "attached_policies", "warning")


def test_what_is_behind_or_passed_over_is_named_with_its_error_and_cure(cli, stack):
    stack.running("web", stack.image("1"))
    add_locked_bus(stack)
    with stack.failing("ecs:ListServices", "AccessDeniedException"), stack.failing("ecr:DescribeImages"):
        stack.sweep()
        stack.sweep()
    found = [each for each in cli.json("doctor", code=1)["checks"] if each["check"] == "heartbeat"]
    assert [(each["result"], each["message"]) for each in found] == [
        ("error", "Records that stay wrong from sweep to sweep: 1, in ecs/prod."),
        ("error", "ecs/prod is behind: AccessDeniedException from ListServices."),
        ("warning", "ecs-rule/locked is passed over: a KMS key shuts the stack out."),
        ("warning", "ecr/app is passed over: ThrottlingException from DescribeImages."),
    ]
    assert "TrackedWorkloads" in found[1]["cure"]


@pytest.mark.parametrize("stored", [bytes, gzip.compress])
def test_a_state_too_large_for_the_memory_is_unknown_until_the_setting_is_raised(cli, stack, stored):
    def mark_with(memory):
        stack.configure(StateSources="states", IndexStateMemory=memory)
        for _ in range(2):
            stack.sweep()
            stack.settle()
        return stack.parameter("ecs/prod/large/drift")

    stack.running("large", "app:1")
    held = states.state(states.definition("large"), states.service("large"))
    stack.s3.store("prod.tfstate", stored(held.encode() + b" " * 17 * 2**20))
    assert mark_with("256") == "unknown"
    assert "IndexStateMemory" in the_problem(cli, "state_access", "error")
    assert mark_with("512") == "in_sync"
