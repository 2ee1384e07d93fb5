"""The settings for a security review reach every resource that they apply to."""

import json
import re
from fnmatch import fnmatchcase

import pytest

from asdeployed_cli.commands import key_policy
from aws.in_process.iam import NotAllowed, listed
from aws.sandbox.template import ROOT, Template, source
from tests.fast.support.blue_green import Web

KEY = "arn:aws:kms:us-east-1:123456789012:key/own"
BOUNDARY = "arn:aws:iam::123456789012:policy/team/boundary"
EVERYTHING = {"KmsKeyArn": KEY, "EnableRollout": "true", "SlackWorkspaceId": "T1", "SlackChannelId": "C1"}
EVERYTHING |= {"StateSources": "states", "AlertEmail": "on-call@example.com"}
SETTINGS = {
    "AWS::DynamoDB::Table": (
        "SSESpecification",
        {"SSEEnabled": True, "SSEType": "KMS", "KMSMasterKeyId": KEY},
    ),
    "AWS::IAM::Role": ("PermissionsBoundary", BOUNDARY),
    "AWS::Logs::LogGroup": ("KmsKeyId", KEY),
    "AWS::SNS::Topic": ("KmsMasterKeyId", KEY),
    "AWS::SQS::Queue": ("KmsMasterKeyId", KEY),
}
# A new type must be put here or above. These hold no data and are no role.
NEED_NEITHER = {
    *("AWS::Chatbot::SlackChannelConfiguration", "AWS::CloudWatch::Alarm", "AWS::CloudWatch::Dashboard"),
    *("AWS::Events::Rule", "AWS::IAM::ManagedPolicy", "AWS::Lambda::Permission", "AWS::SNS::Subscription"),
    *("AWS::SQS::QueuePolicy", "AWS::SSM::Parameter", "AWS::Serverless::LayerVersion"),
    *("Custom::Installation", "Custom::SweepNow"),
}


@pytest.mark.parametrize(
    "boundary", [{"PermissionsBoundaryArn": BOUNDARY}, {"PermissionsBoundaryName": "team/boundary"}]
)
def test_no_resource_is_left_out(boundary):
    full, default = Template(**EVERYTHING, **boundary), Template()
    assert full.resources.keys() == source()["Resources"].keys()
    for name, resource in full.resources.items():
        if resource["Type"] == "AWS::Serverless::Function":
            # SAM and Lambda would otherwise make their own, with neither setting.
            assert {"Role", "LoggingConfig"} <= resource["Properties"].keys(), name
        elif resource["Type"] not in NEED_NEITHER:
            field, value = SETTINGS[resource["Type"]]
            assert resource["Properties"].get(field) == value, name
            assert "SqsManagedSseEnabled" not in resource["Properties"]
            assert name not in default.resources or field not in default.properties(name)


def test_whoever_may_use_what_the_key_encrypts_may_use_the_key_through_it():
    full = Template(**EVERYTHING)
    holders = {name: full.statements(name) for name in full.functions}
    for name in ("TerraformRunnerPolicy", "CommandLinePolicy", "ReadOnlyPolicy"):
        holders[name] = full.properties(name)["PolicyDocument"]["Statement"]
    needs = {"dynamodb:Query": ["Decrypt"], "sqs:ReceiveMessage": ["Decrypt"]}
    needs |= dict.fromkeys(
        ("sqs:SendMessage", "sns:Publish", "logs:PutLogEvents"), ("Decrypt", "GenerateDataKey")
    )
    for name, statements in holders.items():
        granted = {
            (action, service.partition(".")[0])
            for each in statements
            if each["Resource"] == KEY and "Condition" in each
            for action in listed(each["Action"])
            for service in each["Condition"]["StringEquals"]["kms:ViaService"]
        }
        actions = {action for each in statements for action in listed(each["Action"])} & needs.keys()
        assert {
            (f"kms:{use}", each.partition(":")[0]) for each in actions for use in needs[each]
        } <= granted, name


def documented_policy():
    (text,) = re.findall(r"```json\n(.*?)```", (ROOT / "docs/organisation.md").read_text(), re.DOTALL)
    return {"Statement": json.loads(text)}


def test_the_documented_key_policy_lets_alarms_reach_the_topics():
    full = Template(**EVERYTHING)
    for alarm in full.of_type("AWS::CloudWatch::Alarm").values():
        assert alarm["AlarmActions"] == [full.arn("Topic"), full.arn("ChatTopic")]
    assert list(key_policy.left_out(documented_policy())) == []


@pytest.mark.parametrize(
    ("statement", "missing"),
    [
        ({"Principal": {"AWS": "123456789012"}, "Action": "kms:*"}, ["cloudwatch", "events"]),
        ({"Principal": {"Service": "events.amazonaws.com"}, "Action": "kms:*"}, ["cloudwatch"]),
        (
            {"Principal": {"Service": list(key_policy.WRITERS)}, "Action": "kms:Decrypt"},
            ["cloudwatch", "events"],
        ),
    ],
)
def test_a_key_policy_that_would_lose_alarms_is_seen(statement, missing):
    found = key_policy.left_out({"Statement": {"Effect": "Allow", **statement}})
    assert [each.partition(".")[0] for each in found] == missing


@pytest.mark.parametrize(
    ("group", "is_allowed"), [("shop/web", True), ("billing/api", True), ("shop/web-2", False)]
)
def test_the_rollout_role_may_deploy_only_to_the_named_groups(group, is_allowed):
    statements = Template(EnableRollout="true", RolloutGroups="shop/web,billing/*").statements("rollout")
    (granted,) = [each["Resource"] for each in statements if "codedeploy:CreateDeployment" in each["Action"]]
    arn = f"arn:aws:codedeploy:us-east-1:123456789012:deploymentgroup:{group}"
    assert any(fnmatchcase(arn, pattern) for pattern in granted) is is_allowed


def test_a_rollout_to_another_group_is_stopped_by_iam(stack):
    web = Web(stack)
    stack.configure(RolloutGroups="billing/*")
    with pytest.raises(NotAllowed):
        web.roll_out()
    assert web.rollouts == []


def test_a_condition_on_the_services_or_a_denial_is_not_vouched_for():
    logs, services = documented_policy()["Statement"]
    limited = [[logs, services], [services | {"Condition": {"ArnLike": {}}}], [services, {"Effect": "Deny"}]]
    assert [key_policy.has_limits({"Statement": each}) for each in limited] == [False, True, True]
