"""Runs Terraform or OpenTofu against a sandbox."""

import json
import os
import re
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from aws.services.api import Json

from . import commands
from .client import Sandbox
from .environment import TOOLS
from .waiting import wait_until

_ADDRESSES = ("registry.terraform.io/hashicorp/aws", "registry.opentofu.org/hashicorp/aws")
_CONFIGURED = re.compile(r'provider\s+"aws"\s*\{\s*[^\s}]')
# Both programs spend much of a short run collecting garbage.
_QUICK = {"GOGC": "400", "TF_IN_AUTOMATION": "1", "TF_INPUT": "0"}


class Provider:
    """One AWS provider process for many commands, which then do not start it several times each.

    It serves one command at a time.
    """

    def __init__(self, sandbox: Sandbox, variables: Mapping[str, str] | None = None) -> None:
        self._sandbox, self._variables = sandbox, dict(variables or {})
        self._process: subprocess.Popen[bytes] | None = None
        self._scratch = TemporaryDirectory()
        self._env: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        self._scratch.cleanup()

    def suits(self, directory: Path, env: Mapping[str, str]) -> bool:
        """It keeps its first credentials and settings, so a run with others needs a provider of its own."""
        ours, theirs = (
            {item for item in e.items() if item[0].startswith("AWS_")} for e in (self._sandbox.env, env)
        )
        files = [path for path in directory.glob("*.tf") if path.is_file()]
        return ours == theirs and not any(_CONFIGURED.search(path.read_text()) for path in files)

    def env(self) -> dict[str, str]:
        """Starts it if need be. Empty where the provider is not among the installed tools."""
        binary = next(
            TOOLS.glob("providers/registry.terraform.io/hashicorp/aws/*/*/terraform-provider-*"), None
        )
        if binary and (self._process is None or self._process.poll() is not None):
            self._env = self._start(binary)
        return self._env

    def _start(self, binary: Path) -> dict[str, str]:
        env = (
            self._sandbox.env
            | self._variables
            | {"GOGC": "200", "PLUGIN_UNIX_SOCKET_DIR": self._scratch.name}
        )
        output = Path(self._scratch.name) / "output"
        with output.open("w") as file:
            self._process = subprocess.Popen(
                [binary, "-debug"], env=env, stdout=file, stderr=subprocess.DEVNULL
            )
        announced = wait_until(lambda: re.search("PROVIDERS='(.+)'", output.read_text()), "the provider")
        (contact,) = json.loads(announced[1]).values()
        return {"TF_REATTACH_PROVIDERS": json.dumps(dict.fromkeys(_ADDRESSES, contact))}


class Terraform:
    def __init__(
        self, sandbox: Sandbox, directory: Path, program: str = "terraform", provider: Provider | None = None
    ) -> None:
        self.directory = directory
        self.env = sandbox.env | _QUICK
        self.program = program
        self._provider = provider

    def run(self, *arguments: str, ok: Collection[int] | None = (0,)) -> subprocess.CompletedProcess[str]:
        env = self.full_env(will_init=arguments[0] == "init") | {"TF_CLI_ARGS": "-no-color"}
        return commands.run(self.program, *arguments, cwd=self.directory, env=env, ok=ok)

    def adopt(self, *arguments: str, ok: Collection[int] = (0,)) -> subprocess.CompletedProcess[str]:
        """`asdeployed adopt` in this root."""
        command = ("asdeployed", "adopt", f"--program={self.program}", *arguments)
        return commands.run(*command, cwd=self.directory, env=self.full_env(), ok=ok)

    def full_env(self, will_init: bool = False) -> dict[str, str]:
        """With the shared provider, where that suits."""
        if self._provider and self._provider.suits(self.directory, self.env):
            return self.env | self._provider.env()
        if self._provider and not will_init and not (self.directory / ".terraform.lock.hcl").exists():
            self.run("init", "-backend=false")  # An `init` with the shared provider installed none.
        return self.env

    def write_root(self, calls: Mapping[str, Json], **blocks: object) -> Self:
        """Writes a root of these module calls, each with a path as its `source`, and any other blocks."""
        modules = {
            name: call | {"source": "./" + os.path.relpath(call["source"], self.directory)}
            for name, call in calls.items()
        }
        (self.directory / "main.tf.json").write_text(json.dumps({"module": modules, **blocks}, indent=1))
        return self

    def init_in_s3(self, bucket: str, key: str) -> Self:
        return self.init(f"-backend-config=bucket={bucket}", f"-backend-config=key={key}")

    def init(self, *arguments: str) -> Self:
        self.run("init", *arguments)
        return self

    def apply(self, *arguments: str, **variables: object) -> str:
        return self.run("apply", "-auto-approve", *_flags(variables), *arguments).stdout

    def plan(self, *arguments: str, **variables: object) -> subprocess.CompletedProcess[str]:
        """Its `returncode` is 0 if the plan is empty, and 2 if not."""
        return self.run("plan", "-detailed-exitcode", *_flags(variables), *arguments, ok=(0, 2))

    def show(self, *arguments: str) -> Json:
        """A saved plan, or with no argument the state, as JSON."""
        return dict(json.loads(self.run("show", "-json", *arguments).stdout))


def _flags(variables: dict[str, object]) -> list[str]:
    return [f"-var={name}={v if isinstance(v, str) else json.dumps(v)}" for name, v in variables.items()]
