"""Drift marks from Pulumi's checkpoints."""

import gzip
import json

import pytest
from backports import zstd

from asdeployed.model.arns import AccountRegion
from asdeployed.model.wording import for_pulumi
from asdeployed.states import state
from asdeployed.states.index import index_state
from asdeployed.states.resources import Unreadable
from aws.in_process.account import TERRAFORM
from aws.sandbox.template import ACCOUNT, REGION
from aws.services.trail import Caller
from tests.fast.support.blue_green import Web
from tests.fast.support.functions import Function
from tests.fast.support.pulumi import ENCRYPTED, checkpoint, function, memory, service, task

KEY = "infra/.pulumi/stacks/shop/prod.json"
HIDDEN = task(containerDefinitions=ENCRYPTED) | {"inputs": {}}
HIDDEN["outputs"]["family"] = ENCRYPTED


def mark_of(stack, data, key=KEY, workload="ecs/prod/web"):
    stack.s3.store(key, data if isinstance(data, bytes) else data.encode())
    stack.settle()
    stack.sweep()
    return stack.parameter(f"{workload}/drift")


@pytest.fixture
def deployed(stack):
    stack.configure(StateSources="states")
    stack.sweep()
    stack.running("web", "app:1", who=TERRAFORM)
    stack.deploy("web", "app:2")
    stack.settle()
    return stack


@pytest.mark.parametrize(
    ("entries", "mark"),
    [
        ([task(), service()], "at_risk"),
        ([task(), service(), memory()], "absorbed"),
        ([task(), service(), memory(fixed=["app"])], "at_risk"),
        ([task(), service(), memory("task-other")], "at_risk"),
        ([task(), service(), memory() | {"delete": True}], "at_risk"),
        ([task(), service() | {"outputs": service(revision=2)["outputs"]}], "at_risk"),
        ([task("app:2", revision=2), service(revision=2), task() | {"delete": True}], "in_sync"),
        ([task(), service() | {"external": True}], "unmanaged"),
        ([HIDDEN, service()], "unknown"),
        ([HIDDEN, service(), memory()], "absorbed"),
        ([task(), service(taskDefinition=ENCRYPTED)], "unknown"),
    ],
)
def test_the_mark_after_a_deploy(deployed, entries, mark):
    assert mark_of(deployed, checkpoint(*entries)) == mark


@pytest.mark.parametrize(
    ("suffix", "compress"), [("", bytes), (".gz", gzip.compress), (".zst", zstd.compress)]
)
@pytest.mark.parametrize("version", [3, 4])
def test_every_form_is_read_and_no_copy_beside_it(deployed, suffix, compress, version):
    data = compress(checkpoint(task(), service(), version=version).encode())
    copies = [
        "backups/shop/prod/prod.1.json",
        "history/shop/prod/prod-1.checkpoint.json",
        "stacks/shop/prod.json.17",
    ]
    for key in (f"{KEY}{suffix}.bak", *(f"infra/.pulumi/{each}{suffix}" for each in copies)):
        deployed.s3.store(key, data)
    assert mark_of(deployed, data, KEY + suffix) == "at_risk"
    assert [each.location for each in deployed.states.entries()] == [f"s3://states/{KEY}{suffix}"]


def test_the_alert_is_in_pulumis_words(deployed):
    mark_of(deployed, checkpoint(task("app:2", revision=2), service(revision=2)))
    deployed.deploy("web", "app:3")
    deployed.settle()
    deployed.sweep()
    assert deployed.findings("at_risk")[0]["message"] == "the next pulumi up may revert ecs/prod/web"
    assert "`keep_deployed_images()`" in json.dumps(deployed.out.mails[-1])


def test_an_update_that_copied_a_deploy_into_the_outputs_leaves_it_at_risk(deployed):
    resize = Function(deployed, who=TERRAFORM)
    first = deployed.client("lambda").get_function(FunctionName="resize")["Code"]["ImageUri"]
    resize.update("2")
    assert (
        mark_of(deployed, checkpoint(function(first, live=first[:-1] + "2")), workload="lambda/resize")
        == "at_risk"
    )
    assert mark_of(deployed, checkpoint(function(ENCRYPTED)), workload="lambda/resize") == "unknown"


@pytest.mark.parametrize(
    "agent", ["APN/1.0 Pulumi/1.0 Pulumi-Aws/5.42.0", "HashiCorp/1.0 Terraform/1.0 pulumi/3"]
)
def test_a_revert_by_pulumi_is_raised(deployed, agent):
    deployed.deploy("web", "app:1", who=Caller(TERRAFORM.arn, agent))
    deployed.settle()
    (finding,) = deployed.findings("reverted")
    assert finding["message"] == "Pulumi put an older image back on ecs/prod/web"


def test_history_knows_whose_rollout_it_was(stack):
    Web(stack).roll_out(tool="pulumi")
    stack.settle()
    assert stack.history()[-1].by.tool == "pulumi"


@pytest.mark.parametrize(
    ("data", "says"),
    [
        (checkpoint(task(), version=5).encode(), "other than 3 or 4"),
        (checkpoint(task(), {"urn": 1}).encode(), "damaged"),
        (checkpoint(task()).encode()[:-9], "cut short"),
        (gzip.compress(checkpoint(task()).encode())[:-20], "cut short"),
        (zstd.compress(checkpoint(task()).encode())[:-20], "cut short"),
        (gzip.compress(b" " * 20_000), "larger than"),
        (zstd.compress(b" " * 20_000), "larger than"),
    ],
    ids=range(7),
)
def test_a_state_that_cannot_be_read_is_never_an_empty_one(monkeypatch, data, says):
    monkeypatch.setattr(state, "MAX_BYTES", 10_000)
    with pytest.raises(Unreadable, match=says):
        index_state(data, "", "/asdeployed", AccountRegion(ACCOUNT, REGION))


def test_pulumis_words_leave_names_and_images_alone():
    said = for_pulumi("ecs/Terraform/plan runs app=Terraform:1 after Terraform deployed it. Plan again.")
    assert said == "ecs/Terraform/plan runs app=Terraform:1 after Pulumi deployed it. Run it again."
