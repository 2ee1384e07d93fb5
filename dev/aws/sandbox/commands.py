"""Runs a program to its end."""

import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path

from .waiting import SandboxError


def run(
    *command: str | Path,
    env: Mapping[str, str],
    cwd: Path | None = None,
    stdin: str = "",
    ok: Collection[int] | None = (0,),
    timeout: float = 1800,
) -> subprocess.CompletedProcess[str]:
    """Raises with the output unless the exit code is in `ok`. With `ok=None`, any will do."""
    result = subprocess.run(
        command, cwd=cwd, env=env, input=stdin, capture_output=True, text=True, timeout=timeout
    )
    if ok is not None and result.returncode not in ok:
        shown = " ".join(map(str, command))
        raise SandboxError(f"{shown} exited {result.returncode}:\n{result.stdout}{result.stderr}")
    return result
