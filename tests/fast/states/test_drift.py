"""From a state in S3 to the drift mark and its findings."""

import json

import pytest

from asdeployed.model.arns import AccountRegion
from asdeployed.model.records import Mark
from asdeployed.states import buckets
from asdeployed.states.index import index_state
from asdeployed.storage.codec import encode
from aws.in_process.account import CI, TERRAFORM
from aws.sandbox.template import ACCOUNT, REGION
from aws.services.api import AwsError
from tests.fast.support.states import ECS, definition, images_module, plain_read, resource, service, state

WEB = "ecs/prod/web"
PINNED = (definition(), service())
READS = "data.aws_ssm_parameter.image"
BY_PATH = "module.images.data.aws_ssm_parameters_by_path.read"


class Bucket:
    def __init__(self, stack):
        self.stack = stack

    def write(self, body, key="prod.tfstate", announce=True):
        self.stack.s3.store(key, body.encode() if isinstance(body, str) else body)
        if announce:
            self.stack.react()
        else:
            self.stack.events.pop()

    def remove(self):
        self.write(None)


@pytest.fixture
def bucket(stack):
    """A scanned, empty state bucket, and a service that Terraform created on app:1."""
    stack.configure(StateSources="states")
    bucket = Bucket(stack)
    stack.sweep()
    stack.running("web", "app:1", who=TERRAFORM)
    return bucket


def mark(stack, workload=WEB):
    return stack.parameter(f"{workload}/drift")


def deploy(stack, images="app:2", name="web", who=CI):
    revision = stack.deploy(name, images, who=who)
    stack.settle()
    return revision


def test_no_mark_is_written_while_there_is_no_state_source(stack):
    stack.running("web", "app:1")
    stack.sweep()
    assert mark(stack) is None


def test_a_deploy_over_a_pinned_image_is_at_risk_and_announced_once(stack, bucket):
    assert mark(stack) == "unmanaged"
    bucket.write(state(*PINNED))
    assert mark(stack) == "in_sync"
    deploy(stack)
    for _ in range(2):
        stack.sweep()
    assert mark(stack) == "at_risk"
    (finding,) = stack.findings()
    assert finding["details"] == {
        "state": "s3://states/prod.tfstate",
        "address": "aws_ecs_task_definition.web",
        "state_images": "app=app:1",
        "deployed_images": "app=app:2",
        "deployed_by": CI.arn,
    }
    (mail,) = stack.out.mails
    assert all(
        detail in mail["Message"]
        for detail in [*finding["details"].values(), f"asdeployed adopt --write {WEB}"]
    )
    assert stack.counted("WorkloadsAtRisk")[-1] == 1


def test_an_apply_that_catches_up_is_in_sync(stack, bucket):
    bucket.write(state(*PINNED))
    revision = deploy(stack)
    bucket.write(state(definition(images="app:2", revision=2), service(task_definition=revision), serial=2))
    assert (mark(stack), stack.item().findings) == ("in_sync", ())


@pytest.mark.parametrize("trail", [True, False])
def test_terraforms_own_deploy_is_not_announced_while_its_state_is_on_the_way(stack, bucket, trail):
    stack.switches.set("no_trail", not trail)
    bucket.write(state(*PINNED))
    revision = deploy(stack, who=TERRAFORM)
    bucket.write(state(definition(images="app:2", revision=2), service(task_definition=revision), serial=2))
    stack.sweep()
    assert (mark(stack), stack.out.mails) == ("in_sync", [])


def test_with_no_trail_a_deploy_is_announced_by_the_next_sweep(stack, bucket):
    stack.switches.set("no_trail")
    bucket.write(state(*PINNED))
    deploy(stack)
    assert mark(stack) == "at_risk"
    stack.sweep()
    assert [finding["details"]["deployed_by"] for finding in stack.findings("at_risk")] == ["unknown"]


@pytest.mark.parametrize(
    ("reads", "after"),
    [
        ([plain_read()], READS),
        (images_module(images={"app": "app:1"}), BY_PATH),
        (images_module(), "module.images.data.aws_lambda_invocation.read"),
        (images_module(images={"app": "app:1"}, module='module.images["a.b[0]"]'), BY_PATH),
    ],
    ids=["plain-parameter", "module", "first-run", "module-with-for-each"],
)
def test_a_resource_that_reads_our_parameters_absorbs_the_deploy(stack, bucket, reads, after):
    stack.running("worker", "app:1", who=TERRAFORM)
    bucket.write(state(*reads, definition(after=[after]), service(), definition("worker"), service("worker")))
    deploy(stack)
    deploy(stack, name="worker")
    assert (mark(stack), mark(stack, "ecs/prod/worker")) == ("absorbed", "at_risk")
    assert [finding["workload"] for finding in stack.findings()] == ["ecs/prod/worker"]


@pytest.mark.parametrize(
    "resources",
    [
        [plain_read(), definition()],
        [plain_read(image="app:0"), definition(after=[READS])],
        [plain_read("ecs/prod/other"), definition(after=[READS])],
        [plain_read(prefix="/another"), definition(after=[READS])],
        [
            plain_read(),
            resource("terraform_data", "label", {}, after=[READS]),
            definition(after=[READS, "terraform_data.label"]),
        ],
        [*images_module(images={"app": "app:1"}, follows=""), definition(after=[BY_PATH])],
        [*images_module(follows="proxy", module="module.web"), definition(module="module.web")],
    ],
    ids=[
        "no-dependency",
        "read-disagreed",
        "another-workloads",
        "another-prefix",
        "through-another-resource",
        "overridden",
        "pinned-container",
    ],
)
def test_what_only_looks_like_following_is_at_risk(stack, bucket, resources):
    bucket.write(state(*resources, service()))
    deploy(stack)
    assert mark(stack) == "at_risk"


def test_a_stock_modules_own_resources_do_not_hide_that_it_follows(stack, bucket):
    logs = resource(
        "aws_cloudwatch_log_group", "this", {}, module='module.web.module.container["app"]', after=[READS]
    )
    holder = definition(
        module="module.web", after=[READS, "module.web.module.container.aws_cloudwatch_log_group.this"]
    )
    bucket.write(state(plain_read(), logs, holder, service(module="module.web")))
    deploy(stack)
    assert mark(stack) == "absorbed"


def test_our_task_definition_module_is_in_sync_when_it_mirrors_a_stray_revision(stack, bucket):
    mirror = definition(images="app:stray", revision=2, module="module.web")
    bucket.write(state(*images_module(module="module.web"), mirror, service()))
    assert mark(stack) == "in_sync"
    deploy(stack)
    assert mark(stack) == "absorbed"


@pytest.mark.parametrize("trail", [True, False])
def test_putting_an_older_image_back_names_the_one_to_restore(stack, bucket, trail):
    stack.switches.set("no_trail", not trail)
    bucket.write(state(*PINNED))
    deploy(stack)
    stack.clock.sleep(3600)
    stack.point("web", "web:1", who=TERRAFORM)
    stack.settle()
    bucket.write(state(*PINNED, serial=2))
    for _ in range(8):
        stack.sweep()
    assert [finding["details"]["restore_images"] for finding in stack.findings("reverted")] == ["app=app:2"]


@pytest.mark.parametrize("trail", [True, False])
def test_a_pipeline_that_goes_back_has_not_been_reverted(stack, bucket, trail):
    stack.switches.set("no_trail", not trail)
    bucket.write(state(*PINNED))
    deploy(stack)
    deploy(stack, "app:1")
    stack.sweep()
    assert stack.findings("reverted") == []


def apply(stack, bucket, images, name="web", serial=2):
    """An hour later, Terraform deploys and writes its state. Returns what was reported as reverted."""
    stack.clock.sleep(3600)
    if name == "web":
        revision = deploy(stack, images, who=TERRAFORM)
    else:
        stack.delete_service("web")
        revision = stack.running(name, images, who=TERRAFORM)
    held = definition(name, images, int(revision.rpartition(":")[2]), name="this")
    bucket.write(state(held, service(name, revision), serial=serial))
    stack.sweep()
    return [(each["workload"], each["details"]["restore_images"]) for each in stack.findings("reverted")]


@pytest.mark.parametrize("trail", [True, False])
@pytest.mark.parametrize(
    ("images", "name"),
    [("app:3", "web"), ("placeholder:1", "web"), ({"server": "app:1"}, "web"), ("app:1", "site")],
    ids=["a later image", "a placeholder", "a renamed container", "a renamed service"],
)
def test_whatever_check_would_stop_is_reported_once_applied(stack, bucket, trail, images, name):
    stack.switches.set("no_trail", not trail)
    bucket.write(state(*PINNED))
    deploy(stack)
    assert apply(stack, bucket, images, name) == [(f"ecs/prod/{name}", "app=app:2")]


@pytest.mark.parametrize("trail", [True, False])
@pytest.mark.parametrize(("image", "reported"), [("app:1", [(WEB, "app=app:2")]), ("app:3", [])])
def test_after_a_routine_apply_has_copied_a_deploy_only_a_step_back_is_reported(
    stack, bucket, trail, image, reported
):
    stack.switches.set("no_trail", not trail)
    bucket.write(state(*PINNED))
    revision = deploy(stack)
    stack.clock.sleep(3600)
    bucket.write(state(definition(images="app:2", revision=2), service(task_definition=revision), serial=2))
    assert mark(stack) == "in_sync"
    assert apply(stack, bucket, image, serial=3) == reported


def site_beside_web(stack):
    """Terraform creates `site` on the image that it gave `web`. Returns its resources."""
    revision = stack.running("site", "app:1", who=TERRAFORM)
    return definition("site", "app:1", 1), service("site", revision)


@pytest.mark.parametrize("first", ["destroyed", "created"])
@pytest.mark.parametrize(("minutes", "reported"), [(1, ["ecs/prod/site"]), (45, [])])
def test_a_rename_is_followed_across_the_writes_of_one_apply(stack, bucket, first, minutes, reported):
    bucket.write(state(*PINNED))
    deploy(stack)
    stack.clock.sleep(3600)
    if first == "destroyed":
        stack.delete_service("web")
        bucket.write(state(serial=2))
        stack.clock.sleep(minutes * 60)
        site = site_beside_web(stack)
    else:
        site = site_beside_web(stack)
        bucket.write(state(*PINNED, *site, serial=2))
        stack.clock.sleep(minutes * 60)
        stack.delete_service("web")
    bucket.write(state(*site, serial=3))
    stack.sweep()
    assert [each["workload"] for each in stack.findings("reverted")] == reported


def test_a_new_workload_has_not_undone_a_deploy_that_came_after_it(stack, bucket):
    bucket.write(state(*PINNED))
    site = site_beside_web(stack)
    bucket.write(state(*PINNED, *site, serial=2))
    stack.clock.sleep(300)
    deploy(stack)
    stack.delete_service("web")
    bucket.write(state(*site, serial=3))
    stack.sweep()
    assert stack.findings("reverted") == []


def test_a_workload_that_was_there_when_the_state_was_first_read_succeeds_no_other(stack, bucket):
    deploy(stack)
    site = site_beside_web(stack)
    bucket.write(state(*PINNED, *site))
    stack.delete_service("web")
    bucket.write(state(*site, serial=2))
    stack.sweep()
    assert stack.findings("reverted") == []


def test_with_no_trail_a_routine_apply_is_not_taken_for_the_cause_of_a_deploy(stack, bucket):
    stack.switches.set("no_trail")
    bucket.write(state(*PINNED))
    deploy(stack)
    revision = deploy(stack, "app:3")
    stack.clock.sleep(600)
    bucket.write(state(definition(images="app:3", revision=3), service(task_definition=revision), serial=2))
    stack.sweep()
    assert stack.findings("reverted") == []


def test_terraform_going_back_over_its_own_image_is_not_a_revert(stack, bucket):
    for serial, image in enumerate(["app:2", "app:1"], start=2):
        revision = deploy(stack, image, who=TERRAFORM)
        bucket.write(
            state(definition(images=image, revision=serial), service(task_definition=revision), serial=serial)
        )
    assert stack.findings() == []


@pytest.mark.parametrize("on", ["definition", "service"])
def test_a_tag_silences_a_resource(stack, bucket, on):
    tags = {on: {"asdeployed:drift": "ignore"}}
    bucket.write(state(definition(tags=tags.get("definition")), service(tags=tags.get("service"))))
    deploy(stack)
    stack.sweep()
    assert (mark(stack), stack.out.mails, stack.counted("WorkloadsAtRisk")[-1]) == ("absorbed", [], 0)


def test_instances_are_matched_by_key_and_deposed_objects_are_passed_over(stack, bucket):
    definitions = definition(name="this", module="module.apps[0]", index_key="web")
    definitions["instances"] += definition(images="app:0", revision=9, index_key="web", deposed="00a1")[
        "instances"
    ]
    definitions["instances"] += definition("other", index_key="other")["instances"]
    bucket.write(state(definitions, service(module="module.apps[0]")), key="env:/staging/app")
    deploy(stack)
    drift = stack.item().drift
    assert (drift.state, drift.address, drift.images) == (
        "s3://states/env:/staging/app",
        'module.apps[0].aws_ecs_task_definition.this["web"]',
        {"app": "app:1"},
    )


def test_a_state_of_terraform_0_12_is_read(stack, bucket):
    old = definition()
    instance = old["instances"][0]
    instance["depends_on"] = [*instance.pop("dependencies"), READS]
    instance["attributes"]["container_definitions"] = '[{"Name": "app", "Image": "app:1"}]'
    bucket.write(state(plain_read(), old, service(task_definition="web:1"), terraform_version="0.12.6"))
    deploy(stack)
    assert mark(stack) == "absorbed"


@pytest.mark.parametrize(
    "elsewhere", ["arn:aws:ecs:eu-west-1:123456789012", "arn:aws:ecs:us-east-1:210987654321"]
)
def test_a_namesake_in_another_account_or_region_is_not_ours(stack, bucket, elsewhere):
    bucket.write(state(service(ecs=elsewhere)))
    assert mark(stack) == "unmanaged"


def test_a_task_definition_in_another_state_is_where_the_image_is_decided(stack, bucket):
    bucket.write(state(service()), key="service.tfstate")
    deploy(stack)
    assert (mark(stack), stack.item().drift.address) == ("at_risk", "aws_ecs_service.web")

    bucket.write(state(definition()), key="definitions.tfstate")
    drift = stack.item().drift
    assert (drift.state, drift.address) == ("s3://states/definitions.tfstate", "aws_ecs_task_definition.web")
    bucket.write(state(plain_read(), definition(after=[READS]), serial=2), key="definitions.tfstate")
    # The service's state would be given that one's last output.
    assert (mark(stack), stack.findings("claimed_twice")) == ("at_risk", [])
    bucket.write(state(service(task_definition="web"), serial=2), key="service.tfstate")
    assert mark(stack) == "absorbed"


@pytest.mark.parametrize(
    ("kind", "attributes", "workload"),
    [
        (
            "aws_apprunner_service",
            {
                "service_name": "api",
                "source_configuration": [{"image_repository": [{"image_identifier": "app:1"}]}],
            },
            "apprunner/api",
        ),
        ("aws_lambda_function", {"function_name": "resize", "image_uri": "app:1"}, "lambda/resize"),
        (
            "aws_ecs_express_gateway_service",
            {"service_arn": f"{ECS}:service/default/api", "primary_container": [{"image": "app:1"}]},
            "ecs/default/api",
        ),
        (
            "aws_ecs_express_gateway_service",
            {"service_arn": f"{ECS}:service/default/api", "task_definition_arn": "web:1"},
            "ecs/default/api",
        ),
        (
            "aws_scheduler_schedule",
            {
                "name": "n",
                "group_name": "g",
                "target": [{"ecs_parameters": [{"task_definition_arn": "web"}]}],
            },
            "ecs-schedule/g/n",
        ),
        (
            "aws_cloudwatch_event_target",
            {
                "rule": "r",
                "target_id": "t",
                "event_bus_name": "aws.partner/x",
                "ecs_target": [{"task_definition_arn": "web:1"}],
            },
            "ecs-rule/aws.partner..2Fx/r/t",
        ),
    ],
)
def test_every_platforms_resource_is_indexed(kind, attributes, workload):
    text = state(definition(), resource(kind, "this", attributes | {"arn": f"{ECS}:any"}))
    found = index_state(text.encode(), "here", "/asdeployed", AccountRegion(ACCOUNT, REGION)).declarations
    assert [list(each.images.values()) for each in found if str(each.subject) == workload] == [["app:1"]]


@pytest.mark.parametrize(
    "key", ["prod.tfstate.tflock", "prod.tfstate.backup", "prod.tfstate.1700000000.backup"]
)
def test_lock_files_and_backups_are_ignored(stack, bucket, key):
    bucket.write(state(*PINNED), key=key)
    stack.sweep()
    assert (mark(stack), stack.states.entries()) == ("unmanaged", [])


@pytest.mark.parametrize(
    "body", [b"\x89PNG\r\n\x00\x00", b"", b'{"format_version": "1.2"}', b'{"serial": "A-1"}']
)
def test_other_objects_are_ignored_and_not_read_again(stack, bucket, body):
    bucket.write(body, key="other")
    stack.sweep()
    stack.calls.clear()
    stack.sweep()
    stack.sweep()
    assert (mark(stack), stack.states.entries()) == ("unmanaged", [])
    assert "GetObject" not in {call.operation for call in stack.calls}


def test_a_stray_object_that_becomes_a_state_is_read(stack, bucket):
    bucket.write("notes", key="prod.txt", announce=False)
    stack.sweep()
    bucket.write(state(*PINNED), key="prod.txt", announce=False)
    stack.sweep()
    assert mark(stack) == "in_sync"


def test_a_late_event_reads_the_newest_state(stack, bucket):
    bucket.write(state(definition(images="app:0"), service()), announce=False)
    bucket.write(state(*PINNED, serial=2))
    stack.s3.announce("prod.tfstate", "Object Deleted")
    stack.react()
    assert mark(stack) == "in_sync"


def test_an_indexer_that_was_overtaken_writes_nothing(stack, bucket):
    def overtake(request):
        stack.answers["s3:GetObject"] = None
        older = stack.client("s3").get_object(Bucket="states", Key="prod.tfstate")
        bucket.write(state(*PINNED, serial=2))
        return older

    stack.answers["s3:GetObject"] = overtake
    bucket.write(state(definition(images="app:0"), service()))
    assert (mark(stack), stack.states.entries()[0].serial) == ("in_sync", 2)


def test_removing_the_resource_the_state_or_the_source_leaves_it_unmanaged(stack, bucket):
    for remove in (lambda: bucket.write(state(serial=2)), bucket.remove):
        bucket.write(state(*PINNED))
        assert mark(stack) == "in_sync"
        remove()
        assert mark(stack) == "unmanaged"
    bucket.write(state(*PINNED))
    stack.configure(StateSources="")
    for _ in range(2):
        stack.sweep()
    assert (mark(stack), stack.states.entries()) == (None, [])


def test_a_bucket_that_sends_no_events_is_indexed_by_the_sweep(stack, bucket):
    bucket.write(state(*PINNED), announce=False)
    stack.sweep()
    assert mark(stack) == "in_sync"
    stack.sweep()
    with stack.writes() as writes:
        stack.sweep()
    assert [call.operation for call in writes] == ["PutParameter"]


def test_only_the_named_folder_is_read(stack, bucket):
    stack.configure(StateSources="states/prod/")
    bucket.write(state(*PINNED), key="production/app.tfstate")
    for _ in range(2):
        stack.sweep()
    assert mark(stack) == "unmanaged"
    bucket.write(state(*PINNED), key="prod/app.tfstate")
    assert mark(stack) == "in_sync"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (json.dumps({"serial": 2, "lineage": "x", "meta": {}, "encrypted_data": "AAAA"}), "state push"),
        (state(*PINNED)[:400], "cut short"),
        ("", "cut short"),
        ('{"version": 4, "serial": 1, "outputs": ' + "[" * 500_000, "nested too deeply"),
        (state(version=3), "version 3"),
        (state(resources=None), "damaged"),
    ],
    ids=["encrypted", "truncated", "empty", "deep", "terraform-0.11", "no-resources"],
)
def test_an_unreadable_state_is_unknown_never_empty(stack, bucket, body, reason):
    stack.running("worker", "app:1")
    bucket.write(state(*PINNED))
    bucket.write(body)
    stack.sweep()
    for workload in (WEB, "ecs/prod/worker"):
        assert mark(stack, workload) == "unknown"
        assert reason in stack.item(workload).drift.reason
    bucket.write(state(*PINNED, serial=3))
    stack.sweep()
    assert (mark(stack), mark(stack, "ecs/prod/worker")) == ("in_sync", "unmanaged")


def test_an_oversized_state_is_unknown(stack, bucket, monkeypatch):
    bucket.write(state(*PINNED))
    monkeypatch.setattr(buckets, "most_bytes", lambda _: 100)
    bucket.write(state(*PINNED, serial=2))
    assert mark(stack) == "unknown"
    assert "larger than" in stack.item().drift.reason


@pytest.mark.parametrize("actions", [["s3:GetObject"], ["s3:GetObject", "s3:ListObjectsV2"]])
def test_a_denied_state_is_unknown_until_access_returns(stack, bucket, actions):
    def deny(request):
        raise AwsError("AccessDenied", "No")

    bucket.write(state(*PINNED))
    bucket.write(state(*PINNED, serial=2), announce=False)
    stack.answers |= dict.fromkeys(actions, deny)
    stack.sweep()
    assert mark(stack) == "unknown"
    assert "AccessDenied" in stack.item().drift.reason
    stack.answers |= dict.fromkeys(actions)
    stack.sweep()
    assert mark(stack) == "in_sync"


def test_a_bucket_in_another_account_is_read_with_the_role(stack, bucket):
    stack.configure(StateRoleArn="arn:aws:iam::123456789012:role/state-reader")
    with stack.failing("s3:GetObject", "AccessDenied", times=1):
        bucket.write(state(*PINNED))
    assert mark(stack) == "in_sync"


def test_one_bad_state_stops_no_other(stack, bucket):
    def fail_on_first(request):
        if request["Key"] == "a.tfstate":
            raise AwsError("SlowDown", "Not now")

    stack.answers["s3:GetObject"] = fail_on_first
    for key, body in [("a.tfstate", state()), ("b.tfstate", "{"), ("c.tfstate", state(*PINNED))]:
        bucket.write(body, key=key, announce=False)
    stack.sweep()
    assert mark(stack) == "in_sync"


def test_two_states_that_claim_one_workload_are_both_named(stack, bucket):
    for key in ("a.tfstate", "b.tfstate"):
        bucket.write(state(*PINNED), key=key)
    (finding,) = stack.findings("claimed_twice")
    assert finding["details"]["states"] == "s3://states/a.tfstate, s3://states/b.tfstate"


def test_an_install_among_drifted_services_sends_one_summary(stack):
    names = [f"service-{number}" for number in range(12)]
    for name in [*names, "stray"]:
        stack.create_service(name, "app:2")
    stack.settle_unseen()
    resources = [each for name in names for each in (definition(name), service(name))]
    Bucket(stack).write(state(*resources), announce=False)
    stack.configure(StateSources="states")
    stack.sweep()
    assert {mark(stack, f"ecs/prod/{name}") for name in names} == {"at_risk"}
    assert mark(stack, "ecs/prod/stray") == "unmanaged"
    for _ in range(3):
        stack.sweep()
    (mail,), (event,) = stack.out.mails, stack.out.events
    assert mail["Subject"] == "asdeployed: found 12 at_risk"
    assert all(f"ecs/prod/{name}" in mail["Message"] for name in names)
    assert (event["DetailType"], json.loads(event["Detail"])["counts"]) == ("Summary", {"at_risk": 12})


def test_a_pushed_state_is_indexed_refused_when_older_and_removed(stack):
    def push(text):
        index = text and encode(index_state(text.encode(), "", "/asdeployed", AccountRegion(ACCOUNT, REGION)))
        outcome = stack.invoke("index_state", {"format": 2, "push": "hcp/prod", "index": index})["outcome"]
        stack.sweep()
        return outcome, mark(stack)

    stack.running("web", "app:1")
    assert push(state(*PINNED, serial=5)) == ("indexed", Mark.IN_SYNC)
    assert push(state(serial=4)) == ("older", Mark.IN_SYNC)
    assert push(None) == ("removed", None)


def test_a_planted_secret_reaches_nothing_that_we_store_or_send(stack, bucket):
    secret = "planted-s3cr3t"
    holder = definition(tags={"note": secret})
    containers = [{"name": "app", "image": "app:1", "environment": [{"name": "PASSWORD", "value": secret}]}]
    holder["instances"][0]["attributes"]["container_definitions"] = json.dumps(containers)
    others = [
        resource("aws_db_instance", "db", {"password": secret}),
        resource("aws_ssm_parameter", "key", {"name": "/keys/api", "value": secret}, mode="data"),
        resource("aws_lambda_invocation", "key", {"result": json.dumps({"workload": secret})}, mode="data"),
    ]
    text = state(holder, service(), *others, outputs={"password": {"value": secret}})
    bucket.write(text)
    bucket.write(text[: text.index(secret) + 20], key="cut.tfstate")
    stack.clock.sleep(60)
    stack.point("web", stack.register("web", "app:2", environment=[{"name": "PASSWORD", "value": secret}]))
    assert secret in json.dumps(stack.events)
    stack.settle()
    stack.sweep()

    assert stack.findings("at_risk")
    sent = [call.request for call in stack.calls if call.role]
    assert secret not in repr([sent, list(stack.dynamodb.items.under("")), stack.parameters(), stack.out])
