"""`adopt` where the image, the names and the revision pass through other modules, and `--undo` after it."""

import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.sandbox.cli.estate import files_in
from tests.sandbox.cli.plain_roots import committed
from tests.sandbox.names import unique_name

pytestmark = [pytest.mark.xdist_group("cli-adopt-following"), pytest.mark.slow]


class Services:
    def __init__(self, sandbox, pipeline, name):
        self.sandbox, self.pipeline, self.name = sandbox, pipeline, name
        self.plain = [
            *((name, e) for e in ("capitals", "split", "one", "two", "whole")),
            (f"{name}-halves", "halves"),
        ]

    def deploy(self, image):
        revisions = [self.pipeline.deploy(*each, image, wait=False) for each in self.plain]
        self.pipeline.deploy_express(self.name, "express", image)
        self.settle(image)
        return revisions

    def roll_back(self, revisions, image):
        for each, revision in zip(self.plain, revisions, strict=True):
            self.pipeline.point(*each, revision, wait=False)
        self.pipeline.deploy_express(self.name, "express", image)
        self.settle(image)

    def settle(self, image):
        """The module of `halves` reads its record, and stops an apply that comes before it."""
        self.sandbox.wait_for_rollouts(self.name)
        self.sandbox.wait_for_record(f"ecs/{self.name}-halves/halves", images={"app": image})

    def running(self):
        """The tag and the level of each."""
        self.sandbox.wait_for_rollouts(self.name)
        found = {}
        for each in (*self.plain, (self.name, "express")):
            revision = self.pipeline.revision(self.pipeline.service(*each)["taskDefinition"])
            (container,) = revision["containerDefinitions"]
            found[each[1]] = container["image"].rpartition(":")[2], container["environment"][0]["value"]
        return found


@pytest.fixture(scope="module")
def story(sandbox, pipeline, terraform_in, tmp_path_factory):
    name, top = unique_name(), tmp_path_factory.mktemp("following")
    shutil.copytree(Path(__file__).parent / "roots/following", root := top / "root")
    source = committed((root / "remote").rename(top / "remote"))
    (root / "main.tf").write_text((root / "main.tf").read_text().replace("REMOTE", source))
    images = {tag: pipeline.push(name, tag) for tag in ("v1", "v2", "v3")}
    (root / "terraform.tfvars").write_text(f'name  = "{name}"\nimage = "{images["v1"]}"\n')
    terraform, services = terraform_in(root).init(), Services(sandbox, pipeline, name)
    terraform.apply()
    second = services.deploy(images["v2"])

    told = SimpleNamespace(name=name, root=root)
    told.report = json.loads(terraform.adopt("--write", "--json").stdout)
    told.edited = (root / "main.tf").read_text()
    terraform.apply()
    told.adopted = services.running()
    services.deploy(images["v3"])
    terraform.apply()
    told.deployed = services.running()
    services.roll_back(second, images["v2"])
    terraform.apply()
    told.rolled_back = services.running()
    terraform.apply(level="debug")
    told.changed = services.running()
    told.again = json.loads(terraform.adopt("--json", "--var=level=debug").stdout)

    # From here on the modules find no stack.
    for path in (root / "main.tf", root / "task/main.tf"):
        path.write_text(re.sub(r"(asdeployed/terraform/.*\n)", r'\1  prefix = "/gone"\n', path.read_text()))
    told.outage = terraform.run("plan", ok=(1,)).stderr
    before, undo = files_in(root), ("--undo", "--prefix=/gone", "--json", "--var=level=debug")
    told.dry_run = json.loads(terraform.adopt(*undo).stdout)
    assert files_in(root) == before
    told.undoing = json.loads(terraform.adopt(*undo, "--write").stdout)
    terraform.apply(level="debug")
    told.undone, told.last_plan = services.running(), terraform.plan(level="debug")
    terraform.apply(level="debug", image=images["v3"], tag="v3")
    told.released = services.running()
    return told


def test_each_is_adopted_and_then_protected(story):
    assert [each["result"] for each in story.report["workloads"]] == ["adopted"] * 9
    assert ([each["result"] for each in story.again["workloads"]], story.again["diff"]) == (
        ["protected"] * 9,
        "",
    )


def test_a_deploy_and_a_rollback_stay_and_a_change_ships(story):
    assert len(story.adopted) == 7
    assert set(story.adopted.values()) == set(story.rolled_back.values()) == {("v2", "info")}
    assert set(story.deployed.values()) == {("v3", "info")}
    assert set(story.changed.values()) == {("v2", "debug")}


def test_the_result_says_what_a_remote_modules_own_code_costs(story):
    costly = [
        e["workload"].rpartition("/")[2]
        for e in story.report["workloads"]
        if "after each deploy" in e["message"]
    ]
    assert sorted(costly) == ["halves", "whole"]


def test_a_comment_goes_only_with_its_line_and_what_is_lost_is_named(story):
    assert "# Of the containers.\n  container_definitions" in story.edited
    assert "# Of the guard." in story.edited
    assert story.report["lost_comments"] == ["main.tf: # On the guard's line."]
    assert json.dumps(story.report["workloads"]).count("`prevent_destroy` is gone") == 1


def test_each_name_is_written_once(story):
    for name in ('"split"', '"capitals"\n', '"${var.name}-halves"'):
        assert story.edited.count(f"= {name}") == 1


def test_with_no_stack_undoing_leaves_the_same_things_running_and_an_empty_plan(story):
    assert "/gone" in story.outage
    assert {each["result"] for each in story.undoing["workloads"]} == {"undone"}
    assert story.dry_run["diff"] == story.undoing["diff"]
    assert story.undone == story.changed
    assert story.last_plan.returncode == 0, story.last_plan.stdout


def test_after_undoing_a_new_image_in_the_variables_ships_unless_the_root_ignored_it_before(story):
    stayed = {name for name, (tag, _) in story.released.items() if tag != "v3"}
    assert stayed == {"split", "one", "two", "express"}


def test_undoing_brings_back_what_was_ignored_and_leaves_nothing_of_ours(story):
    files = {name: text.decode() for name, text in files_in(story.root).items() if name.endswith(".tf")}
    assert [name for name, text in files.items() if "asdeployed" in name + text] == []
    assert "ignore_changes = [primary_container]" in files["main.tf"]
    assert "ignore_changes = [task_definition, desired_count]" in files["service/main.tf"]
    assert 'resource "aws_ecs_task_definition" "capitals"' in files["main.tf"]
