"""Running the user's own Terraform or OpenTofu. No command here applies, locks or writes a state."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from asdeployed.model.documents import strings_at, text_at
from asdeployed_cli.failures import Failure
from asdeployed_cli.plans.files import document_in

LOCK_FILE = ".terraform.lock.hcl"
JOURNAL = "asdeployed-undo.json"
Version = tuple[int, ...]


class CommandFailed(Exception):
    def __init__(self, command: str, errors: str) -> None:
        super().__init__(f"`{command}` failed")
        self.lines = errors.strip().splitlines()


@dataclass(frozen=True)
class Versions:
    is_opentofu: bool
    program: Version
    provider: Version | None
    """None where the root has locked none, as with a provider that is being debugged."""


def choose_program(directory: Path, given: str | None) -> str:
    """Each program writes its own name into the lock file."""
    lock = directory / LOCK_FILE
    if given:
        names = [given]
    elif lock.is_file():
        names = ["tofu" if b"opentofu" in lock.read_bytes() else "terraform"]
    else:
        names = ["tofu"] if any(directory.glob("*.tofu")) else ["terraform", "tofu"]
    for name in names:
        if found := shutil.which(name):
            return os.path.abspath(found) if os.sep in name else name  # noqa: PTH100 - It may be a link.
    raise Failure(f"{names[0]} was not found. Put it on PATH, or name your program with --program.")


@dataclass(frozen=True, eq=False)
class Program:
    name: str
    directory: Path
    variables: Sequence[str]
    """As flags of `plan`."""
    environment: Mapping[str, str]

    @property
    def root(self) -> str:
        """The name by which it is reported."""
        return self.directory.as_posix()

    @property
    def folder(self) -> Path:
        """The one with the root's own files."""
        return self.directory.resolve()

    @property
    def bounds(self) -> Path | None:
        """The folder outside which it cannot reach a module."""
        return None

    @property
    def working_directory(self) -> Path:
        return self.directory

    @cached_property
    def versions(self) -> Versions:
        try:
            found = json.loads(self._run("version", "-json"))
        except ValueError:
            raise Failure(
                f"`{self.name} version -json` does not print only JSON. Name Terraform or OpenTofu itself, "
                "and not a wrapper, with --program."
            ) from None
        providers = strings_at(found, "provider_selections")
        return Versions(
            is_opentofu="tofu" in Path(self.name).name or "opentofu" in json.dumps(providers),
            program=version_in(text_at(found, "terraform_version")),
            provider=next(
                (version_in(v) for name, v in providers.items() if name.endswith("/hashicorp/aws")), None
            ),
        )

    @property
    def data_directory(self) -> Path:
        return self.working_directory / {**os.environ, **self.environment}.get("TF_DATA_DIR", ".terraform")

    @property
    def manifest(self) -> Path:
        return self.data_directory / "modules/modules.json"

    @property
    def journal(self) -> Path:
        return self.data_directory / JOURNAL

    def installed(self) -> list[dict[str, str]]:
        """The `Key`, `Source` and `Dir` of each call of a module, outermost first."""
        found = json.loads(self.manifest.read_bytes())["Modules"] if self.manifest.exists() else []
        return sorted((each for each in found if each["Key"]), key=lambda each: each["Key"].count("."))

    def get(self) -> None:
        # Our modules need no other provider, so the backend and the lock file can stay as they are.
        self._run("get", "-no-color")

    def state(self) -> dict[str, Any]:
        """As a plan that changes nothing."""
        state = json.loads(self._run("show", "-json"))
        return {"format_version": state["format_version"], "prior_state": state}

    def addresses(self) -> list[str]:
        return self._run("state", "list").decode().splitlines()

    @cached_property
    def has_other_workspaces(self) -> bool:
        try:
            return len(self._run("workspace", "list").replace(b"*", b"").split()) > 1
        except CommandFailed:
            # Some backends have none.
            return False

    def plan(self) -> dict[str, Any]:
        # A plan holds secrets, and only its owner can read this folder.
        with TemporaryDirectory() as scratch:
            path = f"{scratch}/plan"
            self._run("plan", "-input=false", "-lock=false", "-no-color", f"-out={path}", *self.variables)
            return document_in(self._run("show", "-json", path))

    def command(self, *arguments: str) -> str:
        """As the user would type it."""
        elsewhere = [] if self.directory == Path() else [f"-chdir={self.directory}"]
        return shlex.join([self.name, *elsewhere, *arguments])

    def _run(self, *arguments: str) -> bytes:
        return self._output([self.name, *arguments], f"{Path(self.name).name} {arguments[0]}")

    def _output(self, command: Sequence[str], title: str) -> bytes:
        # Terraform and the provider otherwise spend much of a short run collecting garbage.
        environment = {"GOGC": "300", **os.environ, **self.environment}
        environment |= {"CHECKPOINT_DISABLE": "1", "TF_IN_AUTOMATION": "1"}
        pipes: dict[str, Any] = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        with subprocess.Popen(command, cwd=self.directory, env=environment, **pipes) as process:
            try:
                printed, errors = process.communicate()
            except BaseException:
                # It must have stopped writing before anything is put back.
                process.terminate()
                process.communicate()
                raise
        if process.returncode:
            raise CommandFailed(title, errors.decode(errors="replace"))
        return bytes(printed)

    def formatted(self, text: bytes) -> bytes:
        """As it is, if the program cannot read it."""
        result = subprocess.run([self.name, "fmt", "-"], input=text, cwd=self.directory, capture_output=True)
        return text if result.returncode else result.stdout


def version_in(version: str) -> Version:
    return tuple(map(int, re.findall(r"[0-9]+", version)[:3]))
