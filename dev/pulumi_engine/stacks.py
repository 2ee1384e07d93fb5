"""Runs `pulumi` on a program, in Python or in Node, against a sandbox."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from aws.sandbox import commands
from aws.sandbox.client import Sandbox
from aws.sandbox.environment import ROOT, TOOLS
from aws.sandbox.terraform import Provider

INSTALLED = TOOLS / "pulumi"
LANGUAGES = ("python", "nodejs")
Program = Mapping[str, Any]
"""By a key, each resource's `class`, `args`, and optionally `name` and `opts`. `keep` is our call."""
_DEADLOCKED = 400
_OFFLINE = {
    "PULUMI_CONFIG_PASSPHRASE": "",
    "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
    "PULUMI_SKIP_UPDATE_CHECK": "true",
    "PULUMI_PYTHON_CMD": str(INSTALLED / "python/bin/python"),
    "NODE_PATH": str(INSTALLED / "node/node_modules"),
}


@contextmanager
def engine(sandbox: Sandbox, directory: Path) -> Iterator[dict[str, str]]:
    """Gives the variables for `pulumi`. Only the provider has credentials, and the programs have none."""
    commands.run(ROOT / "dev/scripts/install-pulumi", env=os.environ)
    for name in ("aws", "awsx"):
        plugin = directory / f"pulumi-resource-{name}"
        plugin.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m pulumi_engine.{name}_plugin "$@"\n')
        plugin.chmod(0o755)
    with Provider(sandbox, {"TF_APPEND_USER_AGENT": "Pulumi/1.0 Pulumi-Aws/7"}) as process:
        contact = next(iter(json.loads(process.env()["TF_REATTACH_PROVIDERS"]).values()))
        env = {k: v for k, v in sandbox.env.items() if not k.startswith("PULUMI_") and "ACCESS_KEY" not in k}
        env |= _OFFLINE | {
            "PATH": f"{directory}:{INSTALLED / 'programs/bin'}:{env['PATH']}",
            "PULUMI_HOME": str(directory / "home"),
            "STAND_IN_SOCKET": contact["Addr"]["String"],
            "STAND_IN_SCHEMAS": str(directory / "schemas.json"),
        }
        commands.run(sys.executable, "-m", "pulumi_engine.prepare", env=env)
        yield env


class Stack:
    def __init__(self, env: Mapping[str, str], directory: Path, language: str, name: str) -> None:
        """`env` is the engine's. Unless it names a backend, the state is kept in the directory."""
        self.directory, self.language, self.name = directory, language, name
        self.env = {"PULUMI_BACKEND_URL": f"file://{directory}", **env}
        self.parallel = 16
        (directory / "Pulumi.yaml").write_text(f"name: shop\nruntime: {language}\n")
        shutil.copy(Path(__file__).with_name("program.py"), directory / "__main__.py")
        self.pulumi("stack", "init", name)

    def pulumi(self, *arguments: str, ok: Collection[int] | None = (0,)) -> subprocess.CompletedProcess[str]:
        flags = (*arguments, "--non-interactive", "--color=never")
        return commands.run(
            INSTALLED / "programs/bin/pulumi",
            *flags,
            cwd=self.directory,
            env=self.env,
            ok=ok,
            timeout=_DEADLOCKED,
        )

    def up(self, program: Program, *, refresh: bool = False, target: Sequence[str] = ()) -> str:
        return self.run("up", program, refresh=refresh, target=target).stdout

    def refusal(self, program: Program, command: str = "up") -> str:
        """What a run that must fail says."""
        done = self.run(command, program, ok=(1, 255))
        return done.stdout + done.stderr

    def changes(self, program: Program, *, refresh: bool = False) -> list[str]:
        """The lines of a preview that are about a change."""
        shown = self.run("preview", program, refresh=refresh).stdout
        assert "Resources:" in shown, shown
        return re.findall(r"^ *[-+~]+ +(aws:\S+ \S+ (?:create|update|replace|delete))", shown, re.MULTILINE)

    def preview_json(self, program: Program, *flags: str) -> str:
        """Only for Python: the Automation API has no such output."""
        self._write(program)
        return self.pulumi("preview", "--json", *flags).stdout

    def run(
        self,
        command: str,
        program: Program,
        *,
        refresh: bool = False,
        target: Sequence[str] = (),
        ok: Collection[int] = (0,),
    ) -> subprocess.CompletedProcess[str]:
        self._write(program)
        if self.language == "nodejs":
            options = json.dumps({"refresh": refresh, "target": target, "parallel": self.parallel})
            node = (INSTALLED / "programs/bin/node", Path(__file__).with_name("node") / "program.js")
            return commands.run(
                *node,
                self.name,
                command,
                options,
                cwd=self.directory,
                env=self.env,
                ok=ok,
                timeout=_DEADLOCKED,
            )
        flags = [
            f"--refresh={refresh}".lower(),
            f"--parallel={self.parallel}",
            *(f"--target={urn}" for urn in target),
        ]
        return self.pulumi(command, *flags, *(["--yes", "--skip-preview"] if command == "up" else []), ok=ok)

    def export(self) -> str:
        return self.pulumi("stack", "export").stdout

    def resources(self) -> list[dict[str, Any]]:
        return list(json.loads(self.export())["deployment"]["resources"])

    def _write(self, program: Program) -> None:
        (self.directory / "program.json").write_text(json.dumps(program))
