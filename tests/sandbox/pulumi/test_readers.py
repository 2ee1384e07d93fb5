"""`check`, drift marks, findings and history, on what the real engine prints and stores."""

import json
import re
from pathlib import Path

import pytest

from asdeployed.platforms import RESOURCE_TYPES
from asdeployed.states.pulumi import spelling
from asdeployed_cli.check.unread import NOT_READ
from aws.sandbox.commands import run
from aws.sandbox.environment import ACCESS_KEY
from pulumi_engine.stacks import INSTALLED
from pulumi_engine.translation import property_name

pytestmark = pytest.mark.slow


def command(shop, *arguments, stdin=""):
    return json.loads(
        run("asdeployed", *arguments, "--json", env=shop.sandbox.env, stdin=stdin, ok=(0, 1)).stdout
    )


def errors(shop, program, *flags):
    """By kind of workload, the kinds of finding that fail `check`."""
    report = command(shop, "check", "-", stdin=shop.stack.preview_json(program, *flags))
    assert not re.search(r"Terraform|asdeployed adopt|ignore_changes", json.dumps(report))
    kinds, found = {workload: kind for kind, workload in shop.workloads().items()}, {}
    for each in report["findings"]:
        if each["level"] == "error":
            found.setdefault(kinds.get(each["workload"], each["address"]), set()).add(each["kind"])
    assert report["passed"] == (not found)
    return found


def test_check_fails_just_the_previews_that_would_revert(shop_in):
    shop = shop_in("python")
    shop.kinds = ("web", "api", "function", "site")
    shop.up(shop.program(keep=None))
    deployed, reverted = shop.deploy("v2"), {kind: {"reverts"} for kind in shop.kinds}
    assert errors(shop, shop.program(keep=None)) == {}
    assert errors(shop, shop.program(keep=None), "--refresh") == reverted
    changed = shop.program(keep=None, level="debug")
    assert errors(shop, changed) == {kind: {"reverts"} for kind in ("web", "api", "site")}
    hidden = errors(shop, shop.program(keep=None, level={"$secret": "debug"}))
    assert hidden == {"web": {"image_unknown"}, "api": {"image_unknown"}, "site": {"reverts"}}
    for flags in ((), ("--refresh",)):
        assert errors(shop, shop.program(level="debug"), *flags) == {}

    # The update does as `check` said.
    shop.up(changed)
    images = {kind: image for kind, (image, _) in shop.running().items()}
    assert images == dict.fromkeys(shop.kinds, shop.first) | {"function": deployed}
    assert errors(shop, changed) == {"function": {"reverts"}}


def test_check_knows_what_a_protected_program_keeps_and_means_to_ship(shop_in):
    shop = shop_in("python")
    shop.up()
    built = shop.push("v2")
    shop.deploy("v3", GIT_SHA="abc")
    assert errors(shop, shop.program(level="debug"), "--show-sames") == {
        "function": {"reverts"},
        "site": {"reverts"},
    }
    keep = {"deploy_owned_environment": ["GIT_SHA"]}
    assert errors(shop, shop.program(keep, level="debug"), "--show-sames") == {}
    assert errors(shop, shop.program(keep | {"on_conflict": "ship"}, image=built), "--show-sames") == {}


@pytest.mark.parametrize("is_compressed", [False, True])
def test_a_state_in_s3_gets_marks_and_a_revert_is_pulumis(shop_in, sandbox, unique, is_compressed):
    def wait_for_marks(expected):
        def marks():
            listed = {each["workload"]: each for each in command(shop, "status")["workloads"]}
            return {listed[each]["drift"]["mark"] for each in workloads if listed.get(each, {}).get("drift")}

        workloads = list(shop.workloads().values())
        sandbox.wait_until(lambda: marks() == {expected}, f"every workload to be {expected}")

    query = f"endpoint={sandbox.endpoint}&s3ForcePathStyle=true&disableSSL=true&region={sandbox.region}"
    shop = shop_in(
        "python",
        PULUMI_BACKEND_URL=f"s3://{sandbox.state_bucket}/{unique}?{query}",
        PULUMI_DIY_BACKEND_GZIP=str(is_compressed).lower(),
        AWS_ACCESS_KEY_ID=ACCESS_KEY,
        AWS_SECRET_ACCESS_KEY=ACCESS_KEY,
    )
    shop.kinds = ("web", "api", "function", "site")
    shop.up(shop.program(keep=None))
    wait_for_marks("in_sync")
    states = [each["state"] for each in command(shop, "state", "list")["states"] if unique in each["state"]]
    assert states == [
        f"s3://{sandbox.state_bucket}/{unique}/.pulumi/stacks/shop/{unique}.json{'.gz' * is_compressed}"
    ]
    deployed = shop.deploy("v2")
    wait_for_marks("at_risk")
    if is_compressed:
        shop.up()
        shop.deploy("v3")
        return wait_for_marks("absorbed")

    shop.up(shop.program(keep=None), refresh=True)
    for workload in shop.workloads().values():

        def reverts(workload=workload):
            (found,) = command(shop, "status", workload)["workloads"]
            return [each["message"] for each in found["findings"] if each["kind"] == "reverted"]

        assert deployed in sandbox.wait_until(reverts, f"{workload} to be reverted")[0]
        assert (
            "Pulumi put an older image back" in run("asdeployed", "status", workload, env=sandbox.env).stdout
        )
        assert [each["tool"] for each in command(shop, "history", workload)["deploys"][:2]] == [
            "pulumi",
            None,
        ]
    return None


def test_an_export_can_be_pushed(shop_in):
    shop = shop_in("nodejs")
    shop.kinds = ("web", "api")
    shop.up(shop.program(level={"$secret": "debug"}))
    pushed = command(shop, "state", "push", stdin=shop.stack.export())
    assert (pushed["name"], pushed["workloads"]) == (f"shop/{shop.name}", sorted(shop.workloads().values()))


def test_every_type_that_we_name_is_one_of_pulumis(pulumi_env):
    (sdk,) = INSTALLED.glob("python/lib/*/site-packages/pulumi_aws/__init__.py")
    types = set(map(spelling.resource_type, re.findall(r'"(aws:\w+/\w+:\w+)"', sdk.read_text())))
    assert {*RESOURCE_TYPES, *NOT_READ} - types == set()


def test_the_provider_has_the_arguments_that_we_make_of_pulumis_properties(pulumi_env):
    def wrong(block):
        names = [n for n in block["blocks"] if spelling.argument_name(property_name(block, n)) != n]
        return names + [name for inner in block["blocks"].values() for name in wrong(inner)]

    schemas = json.loads(Path(pulumi_env["STAND_IN_SCHEMAS"]).read_text())
    assert [name for kind in RESOURCE_TYPES.keys() & schemas.keys() for name in wrong(schemas[kind])] == []
