"""`check` on forms of Pulumi's previews that the engine in the sandbox does not print."""

import json

import pytest

from aws.in_process.account import TERRAFORM
from tests.fast.support import pulumi
from tests.fast.support.pulumi import NOT_KNOWN, memory, service, task

HIDDEN = task(containerDefinitions="[secret]")


def step(op, old=None, new=None, **more):
    new = new and {name: value for name, value in new.items() if name not in ("id", "outputs")}
    return {"op": op, "urn": (new or old)["urn"], "oldState": old, "newState": new, **more}


def preview(*steps, **more):
    return json.dumps({"steps": list(steps), "changeSummary": {}, **more})


def registering(old, new):
    return [
        step("replace", old, new, replaceReasons=["containerDefinitions"]),
        step("update", service(), service(taskDefinition=NOT_KNOWN), diffReasons=["taskDefinition"]),
    ]


def kinds(findings, level="error"):
    return [each["kind"] for each in findings if each["level"] == level]


@pytest.fixture
def deployed(stack, evidence):
    stack.running("web", "app:1", who=TERRAFORM)
    stack.deploy("web", "app:2")
    stack.settle()


@pytest.mark.usefixtures("deployed")
class TestAfterADeploy:
    def test_a_newer_engine_calls_a_refresh_that_finds_drift_an_update(self, check):
        refresh = step("update", service()) | {"newState": service(revision=2)}
        back = step("update", service(revision=2), service(), diffReasons=["taskDefinition"])
        (found,) = check(preview(refresh, back))
        assert (found["kind"], found["running"], found["planned"]) == ("reverts", "app:2", "app:1")
        assert "Call `keep_deployed_images()` or `keepDeployedImages()`" in found["message"]

    def test_the_parts_of_a_replacement_count_once(self, check):
        replace, update = registering(task(), task(cpu="512"))
        parts = [replace | {"op": "create-replacement"}, replace, update, step("delete-replaced", task())]
        assert check(preview(*parts)) == check(preview(replace, update))
        assert kinds(check(preview(*parts))) == ["reverts"]

    @pytest.mark.parametrize(
        ("beside", "errors"),
        [
            ([], ["image_unknown"]),
            ([step("same", memory(), memory())], []),
            ([step("same", memory(), memory(fixed=["app"]))], ["image_unknown"]),
            ([step("delete", memory())], ["image_unknown"]),
        ],
    )
    def test_what_a_secret_hides_passes_only_where_it_is_protected(self, check, beside, errors):
        found = check(preview(*registering(HIDDEN, HIDDEN), *beside))
        assert (kinds(found), "image_unknown" in [each["kind"] for each in found]) == (errors, True)

    def test_a_rename_with_no_alias_is_told_to_add_one(self, check):
        renamed = service(revision=2) | {"urn": pulumi.urn(pulumi.SERVICE, "www")}
        found = check(preview(step("create", None, renamed), step("delete", service())))
        assert f'aliases: ["{service()["urn"]}"]' in "".join(each["message"] for each in found)

    def test_an_image_in_a_kind_that_is_not_read_is_no_pass(self, check):
        old, new = (
            pulumi.entry("aws-native:ecs:Service", "web", "id", {"taskDefinition": f"web:{n}"}) for n in "21"
        )
        assert kinds(check(preview(step("update", old, new, diffReasons=["taskDefinition"])))) == [
            "not_checked"
        ]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (preview(step("same", task(), task()), diagnostics=[{"severity": "error"}]), "incomplete"),
        (preview(), "missing or damaged"),
        (preview({"op": "same"}), "missing or damaged"),
        (preview(step("teleport", task(), task())), "Upgrade asdeployed"),
        (json.dumps({"resourcePlans": {}}), "lacks the old values"),
        (pulumi.checkpoint(task()), "This is a state"),
    ],
    ids=range(6),
)
def test_what_is_no_whole_preview_is_refused(bare_cli, text, says):
    assert says in bare_cli.refusal("check", "-", stdin=text)
