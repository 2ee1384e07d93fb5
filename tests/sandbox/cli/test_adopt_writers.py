"""After `adopt --write`, the last writer wins: Terraform for some workloads, and a pipeline for others."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

from aws.sandbox.waiting import wait_until
from tests.sandbox.names import unique_name

pytestmark = [pytest.mark.xdist_group("cli-adopt-writers"), pytest.mark.slow]

ROOTS = Path(__file__).parent / "roots"
KEY = "planted-api-key"
NEWER_PROXY = "public.ecr.aws/nginx/nginx:1.30"
SERVICES, FUNCTIONS, SITES = ("web", "cart"), ("resize", "thumbnail"), ("site", "docs")
BY_PIPELINE = (*SERVICES, *FUNCTIONS, *SITES)


class Workloads:
    def __init__(self, sandbox, pipeline, name):
        self.sandbox, self.pipeline, self.name = sandbox, pipeline, name
        self.ecs, self.functions = sandbox.client("ecs", "ci"), sandbox.client("lambda", "ci")

    def release(self, image):
        """Each gets the image, its tag as GIT_SHA, and a key that only the pipeline knows."""
        added = {"GIT_SHA": image[-2:], "API_KEY": KEY}
        for service in SERVICES:
            self.pipeline.deploy(self.name, service, image, wait=False, **added)
        for function in FUNCTIONS:
            self.pipeline.deploy_function(f"{self.name}-{function}", image)
            self.functions.update_function_configuration(
                FunctionName=f"{self.name}-{function}",
                Environment={"Variables": self.running(function)[1] | added},
            )
        for site in SITES:
            self.pipeline.deploy_apprunner(f"{self.name}-{site}", image, wait=False, **added)
        self.sandbox.wait_for_rollouts(self.name)
        for service in SERVICES:
            images = self.pipeline.images(self.name, service)
            self.sandbox.wait_for_record(f"ecs/{self.name}/{service}", images=images)
        for site in SITES:
            self.sandbox.wait_for_record(
                f"apprunner/{self.name}-{site}", images={"main": image}, status="deployed"
            )

    def running(self, which):
        """Its image and its variables."""
        if which in SITES:
            source = self.pipeline.apprunner_source(f"{self.name}-{which}")["ImageRepository"]
            return source["ImageIdentifier"], source["ImageConfiguration"]["RuntimeEnvironmentVariables"]
        if which in (*FUNCTIONS, "pushed"):
            read = self.functions.get_function(FunctionName=f"{self.name}-{which}")
            return read["Code"]["ImageUri"], read["Configuration"].get("Environment", {}).get("Variables", {})
        revision = self.pipeline.revision(self.pipeline.service(self.name, which)["taskDefinition"])
        app = revision["containerDefinitions"][0]
        return app["image"], {each["name"]: each["value"] for each in app["environment"]}

    def snapshot(self):
        self.sandbox.wait_for_rollouts(self.name)
        alias = self.functions.get_alias(FunctionName=f"{self.name}-zip", Name="live")
        return {each: self.running(each) for each in (*BY_PIPELINE, "by-var", "pushed")} | {
            "alias": alias["FunctionVersion"],
            "proxy": self.pipeline.images(self.name, "web")["proxy"],
        }


def package(root, number):
    with ZipFile(path := root / f"{number}.zip", "w") as file:
        file.writestr("index.py", f"def handler(event, context): return {number}\n")
    return str(path)


def set_variables(root, **values):
    path = root / "terraform.tfvars.json"
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | values))


@pytest.fixture(scope="module")
def story(sandbox, pipeline, terraform_in, tmp_path_factory):
    name, root = unique_name(), tmp_path_factory.mktemp("writers") / "root"
    shutil.copytree(ROOTS / "writers", root)
    shutil.copytree(ROOTS / "estate/stand_ins", root / "stand_ins")
    sandbox.client("ecs").create_cluster(clusterName=name)
    images = {tag: pipeline.push(name, tag) for tag in ("v1", "v2", "v3", "v4", "v5")}
    images["elsewhere"] = pipeline.push(f"{name}-elsewhere", "v1")
    pipeline.push(f"{name}-pushed", "v1")
    terraform, workloads = terraform_in(root).init(), Workloads(sandbox, pipeline, name)
    told = SimpleNamespace(name=name, images=images, terraform=terraform, workloads=workloads, printed=[])

    def apply(**values):
        set_variables(root, **values)
        told.printed.append(terraform.apply())
        return workloads.snapshot()

    apply(name=name, image=images["v1"], release=images["v1"], package=package(root, 1))
    apply(release=images["v2"], db_host="new.db")
    workloads.release(images["v2"])
    workloads.release(images["v3"])
    pipeline.deploy_function(f"{name}-pushed", pipeline.push(f"{name}-pushed", "v2"))
    told.before = workloads.snapshot()

    told.printed = [terraform.adopt("--write", "--json").stdout]
    report = json.loads(told.printed[0])
    told.said = {
        each["workload"].split("/")[-1].removeprefix(f"{name}-"): each for each in report["workloads"]
    }
    told.text = (root / "main.tf").read_text()
    terraform.plan("-out=first")
    told.printed.append(terraform.run("show", "first").stdout)
    told.adopted = apply()

    workloads.release(images["v4"])
    pipeline.push(f"{name}-pushed", "v3")
    told.later = apply(release=images["v3"], package=package(root, 2), proxy=NEWER_PROXY)
    told.earlier = apply(release=images["v1"])
    told.elsewhere = apply(release=images["elsewhere"])
    told.printed.append(terraform.run("show").stdout)
    return told


def test_all_are_adopted_on_the_images_that_they_run(story):
    assert [each["result"] for each in story.said.values()] == ["adopted"] * 9
    for each in (*BY_PIPELINE, "by-var", "pushed"):
        assert story.adopted[each][0] == story.before[each][0]


@pytest.mark.parametrize(("when", "tag"), [("later", "v3"), ("earlier", "v1"), ("elsewhere", "elsewhere")])
def test_a_later_tag_an_earlier_one_and_another_repository_all_ship(story, when, tag):
    assert getattr(story, when)["by-var"] == (story.images[tag], {"VERSION": story.images[tag]})


def test_an_alias_follows_the_package_that_terraform_publishes(story):
    assert (story.adopted["alias"], story.later["alias"]) == ("1", "2")


def test_a_value_that_was_held_back_is_announced_and_ships(story):
    assert "the configured value will ship for app.environment.DB_HOST." in story.said["web"]["message"]
    assert [each["web"][1]["DB_HOST"] for each in (story.before, story.adopted)] == ["old.db", "new.db"]


@pytest.mark.parametrize("which", BY_PIPELINE)
def test_what_a_pipeline_sets_outlasts_a_change_of_configuration(story, which):
    image, variables = story.elsewhere[which]
    assert (image, variables["GIT_SHA"], variables["API_KEY"]) == (story.images["v4"], "v4", KEY)
    assert variables.get("PROXY") == (NEWER_PROXY if which in ("thumbnail", *SITES) else None)


def test_a_pipelines_value_is_named_and_never_printed(story):
    for which in BY_PIPELINE:
        assert "API_KEY" in story.said[which]["message"]
        assert "The state will hold" in story.said[which]["message"]
    assert [number for number, text in enumerate(story.printed) if KEY in text] == []


def test_terraform_upgrades_a_sidecar_with_no_pin(story):
    assert "pinned_containers" not in story.text
    assert story.later["proxy"] == NEWER_PROXY


def test_a_push_that_a_read_follows_neither_ships_nor_stops(story):
    assert story.later["pushed"] == story.before["pushed"]


def test_a_deploy_during_a_step_that_the_service_waits_for_stops_the_apply(story, pipeline, tmp_path):
    started, over = tmp_path / "started", tmp_path / "over"
    migration = f"touch {started}; until [ -e {over} ]; do sleep 0.2; done"
    flags = ("-auto-approve", f"-var=migration={migration}", "-var=db_host=newer.db")
    with ThreadPoolExecutor() as pool:
        applying = pool.submit(story.terraform.run, "apply", *flags, "-target=aws_ecs_service.web", ok=None)
        try:
            wait_until(lambda: started.exists() or applying.done(), "the migration", 300)
            pipeline.deploy(story.name, "web", {"app": story.images["v5"]})
        finally:
            over.touch()
    assert "deployed after this plan was made" in " ".join(applying.result().stderr.split())
    assert story.workloads.running("web")[0] == story.images["v5"]


def test_a_stock_service_that_is_renamed_goes_on_following_deploys(story, sandbox, pipeline):
    assert story.text.count('= "cart"') == 1
    (story.terraform.directory / "main.tf").write_text(story.text.replace('= "cart"', '= "basket"'))
    story.terraform.apply("-target=module.cart")
    assert story.workloads.running("basket")[0] == story.images["v4"]
    pipeline.deploy(story.name, "basket", story.images["v5"])
    sandbox.wait_for_record(f"ecs/{story.name}/basket", images=pipeline.images(story.name, "basket"))
    story.terraform.apply("-target=module.cart")
    assert story.workloads.running("basket")[0] == story.images["v5"]
