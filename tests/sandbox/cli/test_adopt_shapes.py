"""`adopt --write` on log routers, secrets, a stock module with no service, and a module for any function."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

from tests.sandbox.names import unique_name

pytestmark = [pytest.mark.xdist_group("cli-adopt-shapes"), pytest.mark.slow]

ROOTS = Path(__file__).parent / "roots"
SERVICES = ("either", "logged", "secret")
ZIP_FUNCTION = """
module "notify" {
  source  = "./function"
  name    = "${var.name}-notify"
  package = "%s"
}
"""


def deploy(pipeline, name, image):
    for service in SERVICES:
        pipeline.deploy(name, service, {"app": image})
    pipeline.deploy_express(name, "express", image)
    pipeline.register(f"{name}-migrate", image)
    pipeline.deploy_function(f"{name}-resize", image)


def running(sandbox, pipeline, name):
    return {
        **{service: pipeline.images(name, service)["app"] for service in SERVICES},
        "express": pipeline.images(name, "express")["Main"],
        "migrate": pipeline.revision(f"{name}-migrate")["containerDefinitions"][0]["image"],
        "resize": sandbox.client("lambda").get_function(FunctionName=f"{name}-resize")["Code"]["ImageUri"],
    }


@pytest.fixture(scope="module")
def story(sandbox, pipeline, terraform_in, tmp_path_factory):
    name, root = unique_name(), tmp_path_factory.mktemp("shapes") / "root"
    shutil.copytree(ROOTS / "shapes", root)
    shutil.copytree(ROOTS / "estate/stand_ins/ecs/service", root / "service")
    sandbox.client("ecs").create_cluster(clusterName=name)
    first, second, third = (pipeline.push(name, tag) for tag in ("v1", "v2", "v3"))
    (root / "terraform.tfvars").write_text(f'name  = "{name}"\nimage = "{first}"\n')
    terraform = terraform_in(root).init()
    terraform.apply()
    deploy(pipeline, name, second)

    told = SimpleNamespace(name=name, terraform=terraform, deployed=second)
    told.printed = terraform.adopt("--write", "--json", ok=(1,)).stdout
    terraform.apply()
    told.running = running(sandbox, pipeline, name)
    told.revision = pipeline.service(name, "logged")["taskDefinition"]
    deploy(pipeline, name, third)
    for service in (*SERVICES, "express"):
        images = pipeline.images(name, service)
        sandbox.wait_for_record(f"ecs/{name}/{service}", status="deployed", images=images)
    told.idle = terraform.plan()
    return told


def test_all_are_adopted_on_their_deployed_images(story):
    results = {each["workload"]: each["result"] for each in json.loads(story.printed)["workloads"]}
    assert results.pop(f"ecs/{story.name}/either") == "partial"
    assert list(results.values()) == ["adopted"] * 5
    assert story.running == dict.fromkeys((*SERVICES, "express", "migrate", "resize"), story.deployed)
    assert "planted-secret" not in story.printed


def test_a_log_router_causes_no_redeploy_then_or_later(story):
    assert story.revision.endswith(f"/{story.name}-logged:2")
    assert story.idle.returncode == 0, story.idle.stdout


def test_a_service_that_may_be_under_codedeploy_elsewhere_goes_on_ignoring_and_says_so(story):
    text = (story.terraform.directory / "main.tf").read_text()
    assert text.count("ignore_changes") == text.count("[task_definition] # CodeDeploy needs this.") == 1
    workloads = json.loads(story.printed)["workloads"]
    assert [e["workload"] for e in workloads if "does not ship" in e["message"]] == [
        f"ecs/{story.name}/either"
    ]


def test_a_name_that_says_what_it_is_does_not_say_so_twice(story):
    assert 'module "either_task_definition" {' in (story.terraform.directory / "main.tf").read_text()


def test_only_the_call_of_the_express_module_is_edited(story):
    assert sorted(json.loads(story.printed)["files"]) == ["function/main.tf", "main.tf"]


def test_another_task_definition_of_a_family_is_pointed_out(story):
    assert story.printed.count("aws_ecs_task_definition.spare has the same family") == 1


def test_terraform_upgrades_a_sidecar_whose_name_is_an_expression(story, pipeline):
    newer = "public.ecr.aws/nginx/nginx:1.30"
    story.terraform.apply(sidecar_image=newer)
    containers = pipeline.revision(f"{story.name}-migrate")["containerDefinitions"]
    assert [each["image"] for each in containers] == [story.deployed.replace(":v2", ":v3"), newer]


def test_a_module_serves_zip_functions_whether_or_not_it_had_any_when_it_was_edited(story, sandbox):
    terraform, root = story.terraform, story.terraform.directory
    with ZipFile(root / "notify.zip", "w") as package:
        package.writestr("index.py", "def handler(event, context): pass\n")
    (root / "notify.tf").write_text(ZIP_FUNCTION % (root / "notify.zip"))
    terraform.init().apply()
    made = sandbox.client("lambda").get_function_configuration(FunctionName=f"{story.name}-notify")
    assert made["PackageType"] == "Zip"

    edited = (root / "function/main.tf").read_text()
    shutil.copy(ROOTS / "shapes/function/main.tf", root / "function")
    terraform.adopt("--write", ok=(1,))
    assert (root / "function/main.tf").read_text() == edited
