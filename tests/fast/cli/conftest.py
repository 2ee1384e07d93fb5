import json
import re
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from asdeployed_cli import connection
from asdeployed_cli.main import app
from aws.in_process.wiring import COMMAND_LINE
from aws.sandbox.environment import TOOLS
from aws.sandbox.template import REGION
from tests.fast.cli.terraform_json import SECRET, plan

# It stands for Terraform in a dry run, which reads a version and one plan, and formats.
PROGRAM = f"""#!/bin/sh
case $1 in version | show) cat "$(dirname "$0")/$1.json" ;; fmt) exec "{TOOLS}/bin/terraform" fmt - ;; esac
"""


class CommandLine:
    """The command, in the in-process account. Every call is held against the stack's CommandLinePolicy."""

    def __init__(self, stack):
        self.stack = stack
        self.reconciler_runs = True
        self.longest_queue = 0
        self.regions = set()
        self.role = COMMAND_LINE

    def __call__(self, *arguments, code=0, stdin=None, **env):
        result = CliRunner().invoke(
            app, list(map(str, arguments)), input=stdin, env=env, prog_name="asdeployed"
        )
        assert result.exit_code == code or (code is None and result.exit_code < 2), result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def refusal(self, *arguments, **options):
        """The one line with which the command exits 2."""
        result = self(*arguments, code=2, **options)
        assert result.stdout == ""
        (line,) = result.stderr.splitlines()
        assert "Please report" not in line
        return line

    @property
    def calls(self):
        return [call for call in self.stack.calls if call.role == self.role]

    def install(self):
        parameter = self.stack.template.properties("StackParameter")
        self.stack.client("ssm").put_parameter(
            Name=parameter["Name"], Value=parameter["Value"], Type="String", Overwrite=True
        )

    def session(self, profile_name, region_name, **_):
        self.regions.add(region_name)
        return SimpleNamespace(
            region_name=region_name or REGION,
            client=lambda service, **_: self.stack.client(service, self.role),
        )

    def now(self):
        return self.stack.clock.now()

    def sleep(self, seconds):
        """The stack works while the command waits."""
        self.longest_queue = max(self.longest_queue, len(self.stack.queue))
        self.stack.clock.sleep(seconds)
        if self.reconciler_runs:
            self.stack.consume()


@pytest.fixture
def bare_cli(stack, monkeypatch):
    """In an account where the command finds no stack."""
    command_line = CommandLine(stack)
    monkeypatch.setattr(connection, "boto3", SimpleNamespace(Session=command_line.session))
    monkeypatch.setattr(connection, "Clock", lambda: command_line)
    for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE", "ASDEPLOYED_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    return command_line


@pytest.fixture
def cli(bare_cli):
    bare_cli.install()
    return bare_cli


@pytest.fixture(params=["stack and trail", "stack", "event history", "nothing"])
def evidence(request, stack, bare_cli):
    """How much `check` has to go on, besides the workloads themselves."""
    if "stack" in request.param:
        bare_cli.install()
    if request.param != "stack and trail":
        stack.switches.set("no_trail")
    if request.param != "event history":
        stack.switches.set("event_history_denied")
    for tag in ("v1", "v2", "v3"):
        stack.push("app", tag)
    return request.param


@pytest.fixture
def check(bare_cli, evidence):
    def findings(text):
        result = bare_cli("check", "-", "--json", stdin=text, code=None)
        assert SECRET not in result.output
        found = json.loads(result.stdout)["findings"]
        assert result.exit_code == any(each["level"] == "error" for each in found)
        return found

    return findings


@pytest.fixture
def adopt(cli, stack, tmp_path):
    """A dry run on one file and a plan that the test writes."""

    def propose(text, *changes, versions=("1.15.5", "6.46.0"), flags=(), **more):
        (root := tmp_path / "root").mkdir(exist_ok=True)
        (root / "main.tf").write_text(text)
        (program := tmp_path / "terraform").write_text(PROGRAM)
        program.chmod(0o755)
        providers = {"registry.terraform.io/hashicorp/aws": versions[1]}
        version = {"terraform_version": versions[0], "provider_selections": providers}
        (tmp_path / "version.json").write_text(json.dumps(version))
        (tmp_path / "show.json").write_text(plan(*changes, **more))
        stack.settle()
        result = cli("adopt", "--chdir", root, "--program", program, "--json", *flags, code=None)
        assert SECRET not in result.output
        report = json.loads(result.stdout)
        added = [
            " ".join(line.split()) for line in re.findall(r"^\+(?!\+)(.+)", report["diff"], re.MULTILINE)
        ]
        first = report["workloads"][0] | {"added": "\n".join(added), "diff": report["diff"], "root": root}
        return SimpleNamespace(**first)

    return propose
