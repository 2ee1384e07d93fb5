"""The packages as a user gets them: built, installed into a fresh project, and with their types."""

import json
import os
import shutil

import pytest

from aws.sandbox.commands import run
from aws.sandbox.environment import ROOT, TOOLS
from pulumi_engine.stacks import INSTALLED

pytestmark = pytest.mark.slow


def compiled(directory, env, text, ok=(0,)):
    """With the example's own settings."""
    directory.mkdir()
    (directory / "node_modules").symlink_to(INSTALLED / "node/node_modules")
    shutil.copy(ROOT / "examples/pulumi/tsconfig.json", directory)
    (directory / "index.ts").write_text(text)
    return run(directory / "node_modules/.bin/tsc", cwd=directory, env=env, ok=ok).stdout


def test_the_example_can_be_updated_a_second_time_only_with_its_one_line(shop_in, tmp_path):
    shop, text = shop_in("nodejs"), (ROOT / "examples/pulumi/index.ts").read_text()
    shop.kinds, stack = ("checkout",), shop.stack
    compiled(tmp_path / "with", stack.env, text)
    program = {"module": str(tmp_path / "with/index.js")}
    without = tmp_path / "with/without.js"
    without.write_text(
        (tmp_path / "with/index.js").read_text().replace("(0, asdeployed_pulumi_1.keepDeployedImages)();", "")
    )
    settings = {
        "cluster": shop.name,
        "subnets": json.dumps(["subnet-a"]),
        "listenerArn": shop.listener,
        "blueTargetGroupArn": shop.blue,
        "greenTargetGroupArn": shop.green,
        "codeDeployRoleArn": shop.role,
    }
    stack.pulumi("config", "set-all", *(f"--plaintext={name}={value}" for name, value in settings.items()))
    shop.up({"module": str(without)})
    deployed = shop.deploy("v2")
    stack.pulumi("config", "set", "logLevel", "debug")
    assert "CODE_DEPLOY deployment controller" in stack.refusal({"module": str(without)})

    shop.up(program)
    assert shop.running() == shop.all_on(deployed, "debug")
    assert stack.changes(program) == []


def test_the_node_package_has_types(pulumi_env, tmp_path):
    text = 'import * as ours from "asdeployed-pulumi";\nours.keepDeployedImages({ onConflict: "shp" });\n'
    assert '"shp"\' is not assignable' in compiled(tmp_path / "wrong", pulumi_env, text, ok=(1, 2))


def test_the_python_package_has_types(pulumi_env, tmp_path):
    (tmp_path / "program.py").write_text(
        "from asdeployed_pulumi import keep_deployed_images\n"
        'keep_deployed_images(resources={"web": {"image_overrides": {"app": "shop:v1"}}})\n'
        'keep_deployed_images(on_conflict="shp")\n'
    )
    python = f"--python-executable={INSTALLED}/python/bin/python"
    said = run(
        TOOLS / "dev/bin/mypy", "--strict", python, "program.py", cwd=tmp_path, env=os.environ, ok=(1,)
    ).stdout
    assert [line.partition(": error")[0] for line in said.splitlines() if ": error" in line] == [
        "program.py:3"
    ]
