"""`adopt --write` on a root with every platform and form, as a user would run it."""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.sandbox.cli.estate import PLAIN, Estate, files_in
from tests.sandbox.names import unique_name
from tests.sandbox.programs import both_programs

PENDING = 'resource "terraform_data" "pending" {}\n'


@pytest.fixture(scope="module", params=both_programs("cli-adopt-estate"))
def story(request, sandbox, pipeline, terraform_in, tmp_path_factory):
    name, root = unique_name(), tmp_path_factory.mktemp("estate") / "root"
    shutil.copytree(Path(__file__).parent / "roots/estate", root)
    (root / "platforms.tf").write_bytes((root / "platforms.tf").read_bytes().replace(b"\n", b"\r\n"))
    images = {tag: pipeline.push(name, tag) for tag in ("v1", "v2", "v3")}
    (root / "prod.tfvars").write_text(f'name  = "{name}"\nimage = "{images["v1"]}"\n')
    terraform, estate = terraform_in(root, request.param).init(), Estate(sandbox, pipeline, name)
    terraform.apply("-var-file=prod.tfvars")
    estate.deploy(images["v2"])
    estate.deploy_job(images["v2"])
    (root / "pending.tf").write_text(PENDING)
    told = SimpleNamespace(name=name, images=images, terraform=terraform, estate=estate)

    told.files, told.running, told.deployments = files_in(root), estate.running(), estate.deployments()
    told.report = json.loads(terraform.adopt("--write", "--var-file=prod.tfvars", "--json").stdout)
    told.workloads = {each["workload"]: each for each in told.report["workloads"]}
    told.edited = files_in(root)
    told.again = terraform.adopt("--write", "--var-file=prod.tfvars").stdout
    told.edited_again = files_in(root)
    terraform.apply("-var-file=prod.tfvars")
    told.adopted, told.redeployments = estate.running(), estate.deployments()

    estate.deploy(images["v3"])
    told.idle = terraform.plan("-var-file=prod.tfvars")
    terraform.apply("-var-file=prod.tfvars", log_level="debug")
    told.changed = estate.running()
    return told


def test_every_workload_is_adopted(story):
    assert {name: each["result"] for name, each in story.workloads.items()} == dict.fromkeys(
        story.running, "adopted"
    )
    assert story.report["next"] == [f"{story.terraform.program} apply -var-file=prod.tfvars"]


def test_the_apply_changes_no_image_and_no_variable(story):
    assert {image for image, _ in story.running.values()} == {story.images["v2"]}
    assert story.adopted == story.running


def test_no_service_is_made_again_and_only_the_one_that_was_announced_is_redeployed(story):
    posse = f"ecs/{story.name}/{story.name}-posse"
    changed = {name: now for name, now in story.redeployments.items() if now != story.deployments[name]}
    assert (
        [name for name in story.deployments if story.workloads[name]["redeploys"]] == list(changed) == [posse]
    )
    assert changed[posse][0] == story.deployments[posse][0]
    assert "redeploys it once" in story.workloads[posse]["message"]


def test_no_revision_of_a_plain_service_is_deregistered(story, pipeline):
    revisions = [f"{story.name}-{service}:{number}" for service in PLAIN for number in (1, 2, 3)]
    assert {pipeline.revision(each)["status"] for each in revisions} == {"ACTIVE"}


def test_the_plan_is_empty_after_the_next_deploy(story):
    assert story.idle.returncode == 0, story.idle.stdout


def test_a_change_then_ships_on_the_deployed_images(story):
    job = f"batch/{story.name}-report"
    expected = {
        name: (story.images["v2" if name == job else "v3"], {"LOG_LEVEL": "debug"}) for name in story.running
    }
    for name in (f"ecs/{story.name}/web", f"ecs/{story.name}-stock/search-site"):
        expected[name][1]["GIT_SHA"] = "v3"
    assert story.changed == expected


def test_nothing_is_pinned_and_only_what_images_would_lose_is_left_to_deploys(story):
    added = [line for line in story.report["diff"].splitlines() if line.startswith("+")]
    assert [line for line in added if "pinned_containers" in line] == []
    (owned,) = (line for line in added if "deploy_owned" in line)
    assert '["GIT_SHA"]' in owned


def test_a_pending_change_is_told_apart(story):
    assert story.report["pending"] == [{"address": "terraform_data.pending", "actions": ["create"]}]


def test_only_calls_and_the_users_own_module_are_edited_and_only_the_modules_are_added(story):
    changed = {name for name, text in story.files.items() if story.edited[name] != text}
    assert (
        changed
        == {"platforms.tf", "services.tf", "stock.tf", "service/main.tf"}
        == set(story.report["files"])
    )
    added = story.edited.keys() - story.files.keys()
    assert {name.split("/")[2] for name in added} - {"compat"} == {
        *("LICENSE", "VERSION", "ecs-task-definition", "images", "internal", "lambda-alias")
    }
    assert b"Apache License" in story.edited["asdeployed/terraform/LICENSE"]


def test_the_result_reads_like_the_users_own(story):
    story.terraform.run("fmt", "-check", "-diff", "-recursive")
    platforms, services = story.edited["platforms.tf"], story.edited["services.tf"].decode()
    assert platforms.count(b"\r\n") == platforms.count(b"\n")
    assert b"    ignore_changes = [\r\n      timeout,\r\n    ]\r\n" in platforms
    for kept in (
        "# The shop's front. Überwachung läuft im Proxy.\nmodule",
        "var.image # CI replaces this.",
        '{ "$${literal}" = "naïve" }',
        "ignore_changes = [desired_count]",
        "# It is not aws_ecs_task_definition.web.arn that changes here.",
        'jsondecode(templatefile("${path.module}/containers.json.tftpl"',
    ):
        assert kept in services
    added = b"".join(story.edited[name] for name in story.report["files"]).decode()
    assert story.name not in added
    assert "import" not in added


def test_a_second_run_changes_nothing(story):
    assert story.edited_again == story.edited
    assert story.again.count(" protected ") == len(story.running)


def test_a_deploy_of_one_of_so_many_does_not_stop_the_changes_to_the_others(story):
    text = b"".join(story.edited[name] for name in story.report["files"]).decode()
    blocks = re.findall(r"^module .*?^}", text, re.MULTILINE | re.DOTALL)
    calls = {call for call in blocks if re.search(r"asdeployed/terraform/(?!compat)", call)}
    pointing = {call for call in calls if re.search(r'"ecs(-schedule|-rule)?/', call)}
    assert {call for call in calls if re.search(r'recheck += "changes"', call)} == calls - pointing
    assert len(calls - pointing) > 5
    assert pointing


@pytest.mark.slow
def test_undoing_leaves_the_same_things_running_and_an_empty_plan(story, terraform_in, tmp_path):
    shutil.copytree(story.terraform.directory, root := tmp_path / "root", symlinks=True)
    terraform, flags = (
        terraform_in(root, story.terraform.program),
        ("--var-file=prod.tfvars", "--var=log_level=debug"),
    )
    report = json.loads(terraform.adopt("--undo", "--write", "--json", *flags).stdout)
    assert {each["workload"]: each["result"] for each in report["workloads"]} == dict.fromkeys(
        story.running, "undone"
    )
    terraform.apply("-var-file=prod.tfvars", log_level="debug")
    assert story.estate.running() == story.changed
    plan = terraform.plan("-var-file=prod.tfvars", log_level="debug")
    assert plan.returncode == 0, plan.stdout


@pytest.mark.slow
def test_a_new_workspace_starts_on_the_configurations_images(story, sandbox, pipeline):
    other = unique_name()
    story.terraform.run("workspace", "new", "staging")
    story.terraform.apply(name=other, image=story.images["v1"])
    running = Estate(sandbox, pipeline, other).running()
    assert {image for image, _ in running.values()} == {story.images["v1"]}
    assert story.estate.running() == story.changed
