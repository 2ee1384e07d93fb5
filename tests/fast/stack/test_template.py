"""What the emulator does not check in template.yaml."""

import json
import re
import tomllib
from fnmatch import fnmatchcase
from importlib.resources import files

import pytest

from asdeployed.reconcile import consume
from asdeployed.storage.sightings import SIGHTINGS
from asdeployed.sweep import sweep
from aws.in_process.iam import listed
from aws.in_process.wiring import wiring
from aws.sandbox.template import ROOT, Template, source

EVERYTHING = {
    "StateSources": "one,two/prod/,three/env:/a.tfstate",
    "StateKmsKeyArns": "arn:aws:kms:us-east-1:123456789012:key/1",
    "StateRoleArn": "arn:aws:iam::210987654321:role/reader",
    "AlertEmail": "on-call@example.com",
    "EnableRollout": "true",
    "KmsKeyArn": "arn:aws:kms:us-east-1:123456789012:key/own",
    "SlackWorkspaceId": "T1",
    "SlackChannelId": "C1",
}
DEFAULT, FULL = Template(), Template(**EVERYTHING)
ROLES = wiring(**EVERYTHING).roles
# IAM's own list of actions and the resource types that each takes, as cfn-lint ships it.
IAM = json.loads(files("cfnlint").joinpath("data/AdditionalSpecs/Policies.json").read_text())
# These take a resource type only when a request names one, and ours name none.
CALLED_WITH_NO_RESOURCE = {"ecs:ListTasks"}
READS = re.compile(r":(Get|BatchGet|List|Describe|Lookup|Query|Decrypt|AssumeRole)")


def policies(template):
    inline = [
        policy for role in template.of_type("AWS::IAM::Role").values() for policy in role.get("Policies", [])
    ]
    return [*inline, *template.of_type("AWS::IAM::ManagedPolicy").values()]


def actions(statements):
    return {action for statement in statements for action in listed(statement["Action"])}


@pytest.mark.parametrize("template", [DEFAULT, FULL])
def test_every_rule_may_invoke_its_target_and_dead_letter_its_events(template):
    permitted = [
        (each["SourceArn"], template.arn(each["FunctionName"]))
        for each in template.of_type("AWS::Lambda::Permission").values()
        if (each["Principal"], each["Action"]) == ("events.amazonaws.com", "lambda:InvokeFunction")
    ]
    (statement,) = template.resources["DeadEventsPolicy"]["Properties"]["PolicyDocument"]["Statement"]
    targets = [
        (template.arn(name), target)
        for name, rule in template.of_type("AWS::Events::Rule").items()
        for target in rule["Targets"]
    ]
    assert sorted(permitted) == sorted((rule, target["Arn"]) for rule, target in targets)
    assert sorted(statement["Condition"]["ArnEquals"]["aws:SourceArn"]) == sorted(rule for rule, _ in targets)
    assert {target["DeadLetterConfig"]["Arn"] for _, target in targets} == {statement["Resource"]}


def test_a_function_that_a_rule_invokes_has_a_dead_letter_path_that_it_may_use():
    targets = {
        target["Arn"] for rule in FULL.of_type("AWS::Events::Rule").values() for target in rule["Targets"]
    }
    invoked = {
        name: function for name, function in FULL.functions.items() if FULL.arn(function["Name"]) in targets
    }
    assert set(invoked) == {"route", "sweep", "index_state"}
    for name, function in invoked.items():
        destination = function["EventInvokeConfig"]["DestinationConfig"]["OnFailure"]["Destination"]
        assert ROLES[name].allows("sqs:SendMessage", destination)


def test_queues_are_encrypted_and_the_prompts_have_a_dead_letter_queue_of_their_kind():
    queues = FULL.of_type("AWS::SQS::Queue")
    assert all(queue["SqsManagedSseEnabled"] for queue in DEFAULT.of_type("AWS::SQS::Queue").values())
    dead = queues["Queue"]["RedrivePolicy"]["deadLetterTargetArn"].rpartition(":")[2]
    assert queues[dead]["FifoQueue"] is queues["Queue"]["FifoQueue"] is True
    for action in ("sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"):
        assert ROLES["reconcile"].allows(action, FULL.arn("Queue"))


def test_time_limits_fit_together():
    timeout = FULL.functions["reconcile"]["Timeout"]
    assert (
        consume.SECONDS_FOR_ONE_SUBJECT
        < timeout
        < FULL.of_type("AWS::SQS::Queue")["Queue"]["VisibilityTimeout"]
    )
    assert FULL.of_type("AWS::Events::Rule")["SweepRule"]["ScheduleExpression"] == "rate(5 minutes)"
    assert sweep.WORK_FOR < 300 < FULL.functions["sweep"]["Timeout"]
    installation = FULL.resources["Installation"]["Properties"]
    assert FULL.functions["installation"]["Timeout"] < installation["ServiceTimeout"]


def test_each_function_has_a_role_and_a_log_group_of_its_own():
    functions = FULL.functions
    assert len({function["Role"] for function in functions.values()}) == len(functions)
    groups = [function["LoggingConfig"]["LogGroup"] for function in functions.values()]
    assert sorted(groups) == sorted(FULL.of_type("AWS::Logs::LogGroup"))
    for name, group in zip(functions, groups, strict=True):
        assert FULL.resources[group]["Properties"]["RetentionInDays"] == "30"
        assert ROLES[name].allows("logs:PutLogEvents", FULL.arn(group))


def test_the_defaults_suit_a_new_account_in_any_partition():
    text = json.dumps(Template(partition="aws-cn").resources)
    assert "arn:aws:" not in text
    assert "ReservedConcurrentExecutions" not in text
    assert all(int(function["MemorySize"]) <= 512 for function in DEFAULT.functions.values())


def test_every_action_exists_and_is_granted_on_a_type_of_resource_that_it_takes():
    wrong = []
    for policy in policies(FULL):
        for statement in policy["PolicyDocument"]["Statement"]:
            resources = listed(statement["Resource"])
            for action in listed(statement["Action"]):
                service, name = action.lower().split(":")
                types = IAM[service]["Actions"][name].get("Resources", [])
                # The formats are part pattern: `arn:${Partition}:ecs:${Region}:${Account}:service/.*`.
                formats = [f for kind in types for f in IAM[service]["Resources"][kind]["ARNFormats"]]
                patterns = [re.sub(r"\$\{\w+\}", "[^:]*", each) for each in formats]
                if not types or action in CALLED_WITH_NO_RESOURCE:
                    is_right = resources == ["*"]
                else:
                    is_right = any(re.match(pattern, arn) for pattern in patterns for arn in resources)
                wrong += [] if is_right else [(action, resources)]
    assert wrong == []


def test_by_default_the_stack_can_change_nothing_but_its_own():
    own = ("*:table/Table", "*:parameter/asdeployed", "*:parameter/asdeployed/*", "*:event-bus/default")
    own += tuple(f"*:{name}*" for name in DEFAULT.resources)
    for name in DEFAULT.functions:
        for statement in DEFAULT.statements(name):
            if any(not READS.search(action) for action in listed(statement["Action"])):
                for arn in listed(statement["Resource"]):
                    assert any(fnmatchcase(arn, pattern) for pattern in own), (name, statement)


def test_only_reconcile_writes_parameters_only_the_indexer_reads_states_and_lookup_writes_only_sightings():
    granted = {name: actions(FULL.statements(name)) for name in FULL.functions}
    assert [name for name in granted if "ssm:PutParameter" in granted[name]] == ["reconcile"]
    assert [name for name in granted if "s3:GetObject" in granted[name]] == ["index_state"]
    assert {action for action in actions(DEFAULT.statements("lookup")) if not READS.search(action)} == {
        "dynamodb:PutItem",
        "logs:CreateLogStream",
        "logs:PutLogEvents",
    }
    (put,) = [each for each in FULL.statements("lookup") if "dynamodb:PutItem" in listed(each["Action"])]
    assert put["Condition"] == {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [SIGHTINGS]}}


@pytest.mark.parametrize(
    ("action", "resource", "is_allowed"),
    [
        ("s3:ListBucket", "one", True),
        ("s3:ListBucket", "two", True),
        ("s3:ListBucket", "three", True),
        ("s3:ListBucket", "prod", False),
        ("s3:GetObject", "one/any/key", True),
        ("s3:GetObject", "one-more/key", False),
        ("s3:GetObject", "two/prod/app.tfstate", True),
        ("s3:GetObject", "two/production/app.tfstate", False),
        ("s3:GetObject", "three/env:/a.tfstate", True),
        ("s3:GetObject", "three/env:/b.tfstate", False),
    ],
)
def test_the_indexer_may_read_the_state_sources_and_no_more(action, resource, is_allowed):
    assert ROLES["index_state"].allows(action, f"arn:aws:s3:::{resource}") is is_allowed


@pytest.mark.parametrize(
    ("name", "accepted", "refused"),
    [
        ("Prefix", ["/a", "/team/as.deployed"], ["a", "/a/", "/AWSome", "/ssm/x", "/a b", "/1/2/3/4/5/6"]),
        (
            "TrackedWorkloads",
            ["*", "ecs/prod/*,lambda/*", "ecs*"],
            ["", "prod/web", "ecs/a, ecs/b", 'ecs/"', "ecs/[a]"],
        ),
        ("TrackedRepositories", ["", "*", "shop/*,api"], ["Shop", "a, b", "a,", "[a]"]),
        (
            "StateSources",
            ["", *EVERYTHING["StateSources"].split(",")],
            ["s3://one", "one, two", "one/*", "one,"],
        ),
    ],
)
def test_settings_are_validated(name, accepted, refused):
    pattern = source()["Parameters"][name]["AllowedPattern"]
    assert [value for value in accepted + refused if re.fullmatch(pattern, value)] == accepted


def test_the_stack_parameter_is_json_that_fits_ssm_and_has_this_version():
    longest = "e" * source()["Parameters"]["TrackedWorkloads"]["MaxLength"]
    value = Template(**EVERYTHING, TrackedWorkloads=longest).resources["StackParameter"]["Properties"][
        "Value"
    ]
    meta = json.loads(value)
    assert meta["version"] == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    # Room for CloudFormation's generated names, of up to 255 characters for the table and the topic.
    assert len(value) + 100 * len(meta) + 2 * 255 < 4096


def test_the_read_only_policy_can_plan_and_can_start_and_queue_nothing():
    def grants(policy):
        return {
            (action, resource)
            for statement in FULL.properties(policy)["PolicyDocument"]["Statement"]
            for action in listed(statement["Action"])
            for resource in listed(statement["Resource"])
        }

    read_only, lookup, rollout = (
        grants("ReadOnlyPolicy"),
        FULL.arn("LookupFunction"),
        FULL.arn("RolloutFunction"),
    )
    invoke = "lambda:InvokeFunction"
    memory = "arn:aws:ssm:us-east-1:123456789012:parameter/asdeployed-memory/*"
    writes = ["PutParameter", "DeleteParameter", "AddTagsToResource", "RemoveTagsFromResource"]
    assert grants("TerraformRunnerPolicy") - read_only == {
        (invoke, rollout),
        (invoke, f"{rollout}:$LATEST"),
        *((f"ssm:{action}", memory) for action in writes),
    }
    assert read_only <= grants("TerraformRunnerPolicy") | grants("CommandLinePolicy")
    assert "lambda:GetFunction" not in dict(read_only)
    assert {each for each in read_only if not READS.search(each[0])} == {
        (invoke, lookup),
        (invoke, f"{lookup}:$LATEST"),
    }


def test_every_use_of_a_key_by_the_platforms_readers_is_bound_to_scheduler_or_to_a_bus():
    bus = {
        "kms:EncryptionContext:aws:events:event-bus:arn": "arn:aws:events:us-east-1:123456789012:event-bus/*"
    }
    wanted = [{"StringEquals": {"kms:ViaService": "scheduler.us-east-1.amazonaws.com"}}, {"StringLike": bus}]
    found = [
        [
            each.get("Condition")
            for each in policy["PolicyDocument"]["Statement"]
            if each["Action"] == "kms:Decrypt"
        ]
        for policy in policies(DEFAULT)
    ]
    assert [each for each in found if each] == [wanted] * 4
