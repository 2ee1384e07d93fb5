"""The in-process account answers as moto and botocore do, so that it cannot flatter us."""

import json
from random import Random
from types import SimpleNamespace

import boto3
import moto
import pytest
from botocore.awsrequest import AWSResponse
from botocore.exceptions import ClientError, ParamValidationError
from botocore.retries import standard

from asdeployed.aws.clients import Aws
from asdeployed.aws.errors import error_code
from asdeployed.model.arns import AccountRegion
from asdeployed.model.ids import Repository
from asdeployed.model.requests import ReconcileRequest
from asdeployed.platforms.ecr import Registry
from asdeployed.states.buckets import Buckets
from asdeployed.storage.queue import Queue, read_message
from asdeployed.storage.table import Conflict, Table
from aws.in_process.account import Account
from aws.in_process.iam import NotAllowed
from aws.in_process.injection import Fault, FaultKind
from aws.in_process.network import BACK_OFF
from aws.in_process.services.ecr import MANIFEST
from aws.in_process.services.s3 import BUCKET
from aws.in_process.wiring import COMMAND_LINE, wiring
from aws.in_process.workloads import RollingService
from aws.sandbox.template import ACCOUNT, REGION
from aws.services.api import pick


@pytest.fixture
def account():
    return Account()


@pytest.fixture
def real():
    with moto.mock_aws():
        yield Aws.from_session(boto3.Session())


def simulated(account, script):
    """What the script returns, given clients that may do anything."""
    return script(Aws(lambda service, **_: account.client(service)))


def in_function(account, function, script):
    """The same with a function's clients, whose calls take time, meet faults and are held to its role."""
    results, invocation = [], account.runner.new_invocation(function)
    account.loop.spawn(lambda: results.append(script(account.runtime(account.telemetry, invocation).aws)))
    account.loop.run_until_idle()
    return results[0]


def outcome(call, *arguments, **request):
    try:
        return call(*arguments, **request)
    except (ClientError, Conflict) as error:
        return error_code(error)


def test_the_table_agrees_with_moto(account, real):
    def script(aws):
        table, chance, seen = Table(aws, "table"), Random(1), []
        for number in range(120):
            actions = []
            for _ in range(chance.randint(1, 2)):
                key, version = (chance.choice("pq"), chance.choice(["a", "a#1", "ab"])), chance.randint(1, 2)
                choices = [table.put(*key, number, version), table.delete(*key, version), table.delete(*key)]
                actions.append(chance.choice([*choices, choices[0], table.require(*key, version)]))
            seen += [outcome(table.write, *actions), table.get("p", "a")]
            seen += [list(table.query("p", chance.choice(["", "a", "a#"])))]
        for number in range(5):
            table.write(table.put("large", str(number), "x" * 300_000))
        seen.append([item["sk"] for item in table.query("large")])
        return [*seen, outcome(table.write, table.put("large", "0", "x" * 410_000)) is not None]

    properties = account.template.properties("Table")
    keys = {name: properties[name] for name in ("AttributeDefinitions", "KeySchema", "BillingMode")}
    real.dynamodb.create_table(TableName="table", **keys)
    expected = script(real)
    assert {"Conflict", "ValidationException"} <= {each for each in expected if isinstance(each, str)}
    assert simulated(account, script) == expected


def test_parameters_agree_with_moto(account, real):
    def script(aws):
        ssm, seen = aws.ssm, []
        for name in [*(f"/p/a/{number:02}" for number in range(21)), "/p/a/00", "/p/ab", "/p/a/deep/er"]:
            seen.append(
                outcome(ssm.put_parameter, Name=name, Value="1", Type="String") == "ParameterAlreadyExists"
            )
        ssm.put_parameter(Name="/p/a/01", Value="2", Type="String", Overwrite=True)
        seen.append(outcome(ssm.put_parameter, Name="/p/empty", Value="", Type="String"))
        deleted = ssm.delete_parameters(Names=["/p/a/02", "/p/none"])
        found = ssm.get_parameters(Names=["/p/a/01", "/p/a/02"])
        seen += [deleted["DeletedParameters"], deleted["InvalidParameters"], found["InvalidParameters"]]
        seen.append([parameter["Value"] for parameter in found["Parameters"]])
        for recursive in (True, False):
            listing = ssm.get_paginator("get_parameters_by_path").paginate(Path="/p/a", Recursive=recursive)
            seen.append([[(each["Name"], each["Value"]) for each in page["Parameters"]] for page in listing])
        return seen

    assert simulated(account, script) == script(real)


def test_the_queue_agrees_with_moto_on_groups_duplicates_visibility_and_redrive(account, real):
    settings, sqs = account.wiring.queue, real.sqs
    dead = sqs.create_queue(QueueName="dead.fifo", Attributes={"FifoQueue": "true"})["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=dead, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
    redrive = json.dumps({"deadLetterTargetArn": arn, "maxReceiveCount": settings.max_receives})
    url = sqs.create_queue(QueueName="q.fifo", Attributes={"FifoQueue": "true", "RedrivePolicy": redrive})[
        "QueueUrl"
    ]

    def script(aws, receive, delete):
        queue, seen = Queue(aws, url), []

        def take():
            messages = receive()
            seen.append([(read_message(body).subject, count) for _, body, count in messages])
            return [handle for handle, _, _ in messages]

        for key in ("one", "one", "two"):
            queue.send([ReconcileRequest(Repository("a"))], key)
        first, second = take()
        queue.send([ReconcileRequest(Repository("a")), ReconcileRequest(Repository("b"))], "three")
        (other,) = take()
        take()
        delete(first)
        delete(second)
        delete(*take())
        for _ in range(settings.max_receives):
            queue.retry_in(other, 0)
            other = next(iter(take()), None)
        return seen

    def from_moto():
        reply = sqs.receive_message(
            QueueUrl=url, MaxNumberOfMessages=settings.batch_size, AttributeNames=["All"]
        )
        return [
            (m["ReceiptHandle"], m["Body"], m["Attributes"]["ApproximateReceiveCount"])
            for m in reply.get("Messages", [])
        ]

    def from_simulation():
        return [
            (m["receiptHandle"], m["body"], m["attributes"]["ApproximateReceiveCount"])
            for m in account.sqs.receive()
        ]

    account.sqs.on_change = lambda: None
    expected = script(real, from_moto, lambda handle: sqs.delete_message(QueueUrl=url, ReceiptHandle=handle))
    assert simulated(account, lambda aws: script(aws, from_simulation, account.sqs.delete)) == expected
    assert account.sqs.dead_letters == [
        each["Body"] for each in sqs.receive_message(QueueUrl=dead)["Messages"]
    ]


def test_the_bucket_agrees_with_moto(account, real):
    def script(aws):
        buckets = Buckets(aws, wiring().settings["index_state"])
        found = [buckets.download(f"s3://{BUCKET}/{key}", was_state=True) for key in ("a/1", "a/2", "none")]
        listings = [buckets.etags(source) for source in (BUCKET, f"{BUCKET}/a", f"{BUCKET}/none")]
        return [each and (each.etag, each.data) for each in found], listings

    real.s3.create_bucket(Bucket=BUCKET)
    for key, body in {"a/1": b"short", "a/2": b"long" * 5000, "b": b""}.items():
        real.s3.put_object(Bucket=BUCKET, Key=key, Body=body)
        account.s3.store(key, body)
    assert simulated(account, script) == script(real)


def test_the_registry_agrees_with_moto(account, real):
    def script(aws):
        seen = [Registry(aws, AccountRegion(ACCOUNT, REGION)).repositories()]
        for repository, tag in [("app", "v1"), ("app", "v2"), ("app", "none"), ("none", "v1")]:
            reply = outcome(aws.ecr.describe_images, repositoryName=repository, imageIds=[{"imageTag": tag}])
            seen.append(
                reply if isinstance(reply, str) else [each["imageTags"] for each in reply["imageDetails"]]
            )
        return seen, [
            each["imageTags"] for each in aws.ecr.describe_images(repositoryName="app")["imageDetails"]
        ]

    real.ecr.create_repository(repositoryName="app")
    for number, tag in enumerate(["v1", "v2"]):
        manifest = {"mediaType": MANIFEST, "layers": [{"digest": f"sha256:{number:064}", "size": 1}]}
        real.ecr.put_image(repositoryName="app", imageManifest=json.dumps(manifest), imageTag=tag)
        account.ecr.push("app", tag)
    assert simulated(account, script) == script(real)


def test_task_definitions_agree_with_moto(account, real):
    def script(aws):
        ecs, seen = aws.ecs, []
        for tag in ("v1", "v2"):
            # ECS fills in `systemControls`, and moto does not.
            containers = [{"name": "app", "image": tag, "memory": 8, "systemControls": []}]
            tags = [{"key": "tag", "value": tag}]
            ecs.register_task_definition(family="web", containerDefinitions=containers, tags=tags)
        ecs.deregister_task_definition(taskDefinition="web:1")
        for name in ("web", "web:1", "web:2"):
            reply = ecs.describe_task_definition(taskDefinition=name, include=["TAGS"])
            fields = ("taskDefinitionArn", "revision", "status", "containerDefinitions", "volumes")
            seen.append((pick(reply["taskDefinition"], fields), reply["tags"]))
        return seen, outcome(ecs.describe_task_definition, taskDefinition="web:3")

    assert simulated(account, script) == script(real)


def test_schedules_and_rules_agree_with_moto(account, real):
    def target(revision):
        cluster, role = account.world.arn("ecs", "cluster/prod"), f"arn:aws:iam::{ACCOUNT}:role/start"
        return {"Arn": cluster, "RoleArn": role, "EcsParameters": {"TaskDefinitionArn": f"web:{revision}"}}

    def script(aws):
        scheduler, events = aws.scheduler, aws.events
        schedule = {"ScheduleExpression": "rate(1 day)", "FlexibleTimeWindow": {"Mode": "OFF"}}
        for name in "ab":
            scheduler.create_schedule(Name=name, Target=target(1), **schedule)
            events.put_rule(Name="nightly", ScheduleExpression="rate(1 day)")
            events.put_targets(Rule="nightly", Targets=[target(1) | {"Id": name}])
        scheduler.update_schedule(Name="a", Target=target(2), **schedule)
        events.put_targets(Rule="nightly", Targets=[target(2) | {"Id": "a"}])
        scheduler.delete_schedule(Name="b")
        events.remove_targets(Rule="nightly", Ids=["b"])
        return [
            [pick(each, ["Name", "GroupName", "Arn"]) for each in scheduler.list_schedules()["Schedules"]],
            scheduler.get_schedule(Name="a")["Target"]["EcsParameters"],
            outcome(scheduler.get_schedule, Name="b"),
            [pick(each, ["Name", "Arn", "State"]) for each in events.list_rules()["Rules"]],
            events.list_targets_by_rule(Rule="nightly")["Targets"],
            outcome(events.list_targets_by_rule, Rule="none"),
        ]

    assert simulated(account, script) == script(real)


def test_a_hook_runs_once_for_each_page_however_often_it_is_retried(account):
    def script(aws):
        ecs, hooks = aws.make_client("ecs"), []
        ecs.meta.events.register("before-call", lambda **_: hooks.append(len(account.network.attempts)))
        pages = ecs.get_paginator("list_clusters").paginate(PaginationConfig={"PageSize": 2})
        return [len(page["clusterArns"]) for page in pages], hooks

    for name in "abc":
        account.client("ecs").create_cluster(clusterName=name)
    account.injector.arm(Fault(FaultKind.THROTTLED, "sweep"))
    assert in_function(account, "sweep", script) == ([2, 1], [0, 2])


@pytest.mark.parametrize("role", ["lookup", COMMAND_LINE])
def test_a_call_that_the_template_does_not_allow_ends_the_run(account, role):
    ssm = account.client("ssm", role)
    assert ssm.get_parameters(Names=["/asdeployed/meta/stack"])["Parameters"] == []
    with pytest.raises(NotAllowed, match="parameter/other/a"):
        ssm.get_parameters(Names=["/other/a"])
    with pytest.raises(NotAllowed, match="ssm:PutParameter"):
        ssm.put_parameter(Name="/asdeployed/meta/stack", Value="1")


def test_the_fixture_holds_requests_to_botocores_model(stack):
    with pytest.raises(ParamValidationError):
        stack.client("ecs").list_clusters(maxResults="ten")


@pytest.mark.parametrize("service", ["ssm", "ecs"])
@pytest.mark.parametrize("kind", [FaultKind.THROTTLED, FaultKind.SERVER_ERROR, FaultKind.DENIED])
def test_retries_agree_with_botocore(account, monkeypatch, service, kind):
    def script(aws):
        call = aws.ssm.get_parameters_by_path if service == "ssm" else aws.ecs.list_clusters
        return outcome(call, **({"Path": "/asdeployed"} if service == "ssm" else {}))

    account.injector.arm(Fault(kind, "sweep", lasts=1000))
    code = in_function(account, "sweep", script)

    body = SimpleNamespace(stream=lambda: [json.dumps({"__type": code}).encode()])
    status = 500 if kind is FaultKind.SERVER_ERROR else 400
    session, pauses = boto3.Session(), []
    session.events.register_first("before-send", lambda **_: AWSResponse("", status, {}, body))
    monkeypatch.setattr(standard.ExponentialBackoff.__init__, "__defaults__", (20, lambda: 1, None, None))
    monkeypatch.setattr("botocore.endpoint.time", SimpleNamespace(sleep=pauses.append))
    assert script(Aws.from_session(session)) == code
    assert pauses == [BACK_OFF[code] * 2**n for n in range(len(account.network.attempts) - 1)]


def test_a_stale_read_gets_the_answer_that_was_true_then(account):
    def describe(aws):
        return aws.ecs.describe_services(cluster="prod", services=["web"])["services"]

    service = RollingService(account, "web")
    service.deploy(account.ecr.push("web", "v1"))
    earlier = in_function(account, "route", describe), in_function(account, "route", describe)
    service.deploy(account.ecr.push("web", "v2"))
    account.injector.arm(Fault(FaultKind.STALE, "route", seconds=0.1))
    assert in_function(account, "route", describe) == earlier[1] != in_function(account, "route", describe)


def test_ssm_admits_three_writes_a_second(account):
    def script(aws):
        start = account.loop.now()
        while account.loop.now() < start + 100:
            outcome(aws.ssm.put_parameter, Name="/asdeployed/p", Value="1", Type="String", Overwrite=True)

    in_function(account, "reconcile", script)
    assert 200 < sum(not attempt.error for attempt in account.network.attempts) <= 3 + 3 * 101
