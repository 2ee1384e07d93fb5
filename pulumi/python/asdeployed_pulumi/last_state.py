"""The stack as its last update left it. A transform is told neither generated names nor who uses what."""

import json
import subprocess
from collections.abc import Iterator
from typing import Any, Self

import pulumi

Entry = dict[str, Any]
SERVICE = "aws:ecs/service:Service"
DEPLOYMENT_GROUP = "aws:codedeploy/deploymentGroup:DeploymentGroup"
SAME_NAME = (
    "Another resource of its type has the same name. Without this call, first rename one with an alias."
)


def stack_name() -> str:
    return f"{pulumi.get_organization()}/{pulumi.get_project()}/{pulumi.get_stack()}"


def name_in(urn: str) -> str:
    return urn.split("::", 3)[-1]


class LastState:
    def __init__(self, entries: list[Entry]) -> None:
        self._entries = [each for each in entries if not (each.get("delete") or each.get("external"))]
        self._renames: list[tuple[str, str]] = []
        self.names = {name_in(each["urn"]) for each in self._entries}

    @classmethod
    def export(cls) -> Self:
        """It takes no lock, and decrypts nothing."""
        command = ["pulumi", "stack", "export", "--non-interactive", "--stack", stack_name()]
        try:
            exported = subprocess.run(command, capture_output=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError) as error:
            cause = (getattr(error, "stderr", b"") or str(error).encode()).decode(errors="replace").strip()
            raise pulumi.RunError(
                f"asdeployed could not run `pulumi stack export` ({cause}). Put `pulumi` on PATH, and if the "
                "program is inline, set PULUMI_BACKEND_URL in its process."
            ) from None
        return cls((json.loads(exported)["deployment"] or {}).get("resources") or [])

    def note_aliases(self, args: pulumi.ResourceTransformArgs) -> None:
        """A component's alias also renames the children whose names start with its own."""
        self._renames += [] if args.custom else [(args.name, old) for old in _aliases(args)]

    def find(self, args: pulumi.ResourceTransformArgs) -> Entry | None:
        inherited = [
            old + args.name.removeprefix(new) for new, old in self._renames if args.name.startswith(new)
        ]
        for name in (args.name, *_aliases(args), *inherited):
            found = [each for each in self.of_type(args.type_) if name_in(each["urn"]) == name]
            if len(found) > 1:
                raise pulumi.RunError(SAME_NAME)
            if found:
                return found[0]
        return None

    def of_type(self, token: str) -> list[Entry]:
        return [each for each in self._entries if each["type"] == token]

    def ours(self, name: str, last: Entry) -> list[Entry]:
        """What this package declared for the resource."""
        ends = f"-{name}", f"-{name_in(last.get('urn', name))}"
        return [e for e in self._entries if "::asdeployed-" in e["urn"] and e["urn"].endswith(ends)]

    def services_near(self, last: Entry, family: object) -> list[Entry]:
        """Those that may run a task definition."""
        families = [name for name in (last.get("id"), family) if isinstance(name, str)]
        return [
            each
            for each in self.of_type(SERVICE)
            if last.get("urn") in each.get("dependencies", [])
            or any(name in str(each.get("outputs", {}).get("taskDefinition")) for name in families)
        ]


def _aliases(args: pulumi.ResourceTransformArgs) -> Iterator[str]:
    for alias in args.opts.aliases or []:
        name = name_in(alias) if isinstance(alias, str) else getattr(alias, "name", None)
        if name and isinstance(name, str):
            yield name
