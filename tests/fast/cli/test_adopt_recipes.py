"""Each recipe's edit, as the file before and after. tests/sandbox/cli applies such edits."""

import json
import os
import re
from pathlib import Path

import pytest

from aws.in_process.versioned_workloads import FunctionAlias, JobDefinition, LoneFamily
from aws.in_process.workloads import (
    AppRunnerService,
    BlueGreenService,
    ImageFunction,
    RollingService,
    Schedule,
)
from aws.sandbox.commands import run
from tests.fast.cli.terraform_json import change, data_source, prior_state
from tests.fast.support.jobs import ON_EKS, job_attributes, register_job

RECIPES = Path(__file__).parent / "recipes"
ROLE = "arn:aws:iam::123456789012:role/any"
KINDS = {
    "service": RollingService,
    "codedeploy": BlueGreenService,
    "family": LoneFamily,
    "schedule": Schedule,
    "apprunner": AppRunnerService,
    "function": ImageFunction,
    "alias": FunctionAlias,
    "batch": JobDefinition,
}


def planned(stack, kind):
    """A workload is deployed, and a plan leaves each of its resources as it is."""
    # The drivers leave out what only a real account would insist on.
    stack.checks_requests = False
    workload = kind(stack, "shop")
    workload.deploy(stack.image("1"))
    stack.settle()
    resources = workload.resources(workload.truth())
    if kind is BlueGreenService:
        resources["aws_ecs_service"]["deployment_controller"] = [{"type": "CODE_DEPLOY"}]
    return [change(f"{name}.web", attributes, attributes) for name, attributes in resources.items()]


@pytest.mark.parametrize("name", KINDS)
def test_the_file_after_the_edit(adopt, stack, name):
    proposed = adopt((RECIPES / name / "before.tf").read_text(), *planned(stack, KINDS[name]))
    assert proposed.result == "proposed", proposed.message
    run("git", "apply", "--no-index", "-", cwd=proposed.root, env=os.environ, stdin=proposed.diff)
    assert (proposed.root / "main.tf").read_text() == (RECIPES / name / "after.tf").read_text()


ASKED = {
    "service": {"question": "deployed", "workload": "ecs/prod/shop", "declared": {"app": "app:0"}},
    "function": {"question": "deployed", "workload": "lambda/shop", "declared": {"main": "app:0"}},
    "alias": {"question": "alias", "function": "shop", "alias": "live", "move": {"published": "7"}},
}


@pytest.fixture
def undo(adopt, stack, tmp_path):
    def undone(name, text, says="", **asked):
        module, source = re.search(r'module "(.+)" {\n  source = "(.+)"', text).groups()
        (tmp_path / "root" / source).mkdir(parents=True)
        changes = [
            change(f"module.{module}.aws_ecs_task_definition.this", *[each["change"]["before"]] * 2)
            if each["type"] == "aws_ecs_task_definition"
            else each
            for each in planned(stack, KINDS[name])
        ]
        read = data_source(
            f"module.{module}.data.aws_lambda_invocation.deployed", input=json.dumps(ASKED[name] | asked)
        )
        proposed = adopt(text, *changes, prior_state=prior_state(read), flags=["--undo"])
        assert (proposed.result, says in proposed.message) == ("proposed", True), proposed.message
        run("git", "apply", "--no-index", "-", cwd=proposed.root, env=os.environ, stdin=proposed.diff)
        return (proposed.root / "main.tf").read_text()

    return undone


@pytest.mark.parametrize("name", ASKED)
def test_the_file_after_the_edit_is_undone(undo, name):
    assert undo(name, (RECIPES / name / "after.tf").read_text()) == (RECIPES / name / "undone.tf").read_text()


def test_undoing_gives_the_running_image_to_no_other_container_of_a_list(undo, stack):
    text = (
        (RECIPES / "service/after.tf").read_text().replace('[{ name = "app", image = var.image }]', "var.all")
    )
    app = f'container.image == "app:0" ? "{stack.image("1")}" : container.image'
    assert f"lookup({{ app = {app} }}, container.name, container.image)" in undo("service", text)


def test_undoing_leaves_one_copy_of_an_expression_to_edit(undo):
    text = (RECIPES / "function/after.tf").read_text().replace("var.image", '"${var.repository}:0"')
    assert undo("function", text).count('"${var.repository}:0"') == 1


def test_undoing_says_that_a_variable_no_longer_ships_if_its_value_is_not_known(undo):
    text = re.sub(r".*# Ignored until.*\n", "", (RECIPES / "function/after.tf").read_text())
    undone = undo("function", text, says="does not ship", declared=None)
    assert "var.image" not in undone


def test_an_express_service_with_a_task_definition_of_its_own_gets_the_module_for_that(adopt, stack):
    revision = stack.register("api", {"Main": "api:1"})
    made = stack.client("ecs").create_express_gateway_service(
        serviceName="api", taskDefinitionArn=revision, infrastructureRoleArn=ROLE
    )
    containers = json.dumps([{"name": "Main", "image": "api:1", "memory": 128}])
    definition = {"arn": revision, "family": "api", "container_definitions": containers}
    service = {"service_arn": made["service"]["serviceArn"], "task_definition_arn": revision}
    service |= {"service_name": "api", "cluster": "default"}
    proposed = adopt(
        'resource "aws_ecs_task_definition" "api" {\n  family = "api"\n'
        "  container_definitions = var.json\n}\n"
        'resource "aws_ecs_express_gateway_service" "api" {\n  service_name = "api"\n'
        "  task_definition_arn = aws_ecs_task_definition.api.arn\n}\n",
        change("aws_ecs_task_definition.api", definition, definition),
        change("aws_ecs_express_gateway_service.api", service, service),
    )
    assert "task_definition_arn = module.api_task_definition.arn" in proposed.added


@pytest.mark.parametrize(
    ("kind", "resource", "module", "output"),
    [
        (ImageFunction, "aws_lambda_function", "images", 'module.shop_deployed.images["main"]'),
        (FunctionAlias, "aws_lambda_alias", "lambda-alias", "module.live_deployed.function_version"),
    ],
)
def test_a_block_that_is_overridden_gets_hcl_to_add_by_hand(
    adopt, stack, tmp_path, kind, resource, module, output
):
    (tmp_path / "root").mkdir()
    (tmp_path / "root/override.tf").write_text(block := f'resource "{resource}" "web" {{}}\n')
    skipped = adopt(block, *planned(stack, kind))
    assert (skipped.result, skipped.diff) == ("skipped", "")
    assert f'source = "./asdeployed/terraform/{module}"' in skipped.hcl
    assert output in skipped.hcl


def test_a_job_definition_on_eks_is_skipped_with_the_reason(adopt, stack):
    register_job(stack, ON_EKS)
    held = job_attributes({"containerProperties": {"image": "app:1"}})
    assert "runs on EKS" in adopt("", change("aws_batch_job_definition.render", held, held)).message
