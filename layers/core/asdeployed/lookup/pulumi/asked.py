"""A resource as a package describes it, and what the package is told to do with it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from asdeployed.aws.clients import Aws
from asdeployed.aws.request_parsing import BadRequest, parse_request
from asdeployed.decisions.last_writer import OnConflict
from asdeployed.lookup.observer import Observer
from asdeployed.lookup.questions import Conflicts, Images, Names, WhatToGive
from asdeployed.model.documents import text_at
from asdeployed.model.ids import Workload
from asdeployed.model.notes import Refused
from asdeployed.rollout.request import Hooks, Wait
from asdeployed.states.declarations import declared_by
from asdeployed.states.pulumi.checkpoint import object_at, resource_of
from asdeployed.states.pulumi.marks import companion_name
from asdeployed.states.pulumi.spelling import NOT_KNOWN, name_in

_OF_ONE_RESOURCE = (
    "application",
    "cluster",
    "deployment_group",
    "image_overrides",
    "previous_workload",
    "service",
)


@dataclass(frozen=True)
class Options:
    on_conflict: Conflicts = OnConflict.STOP
    pinned_containers: Names = frozenset()
    remove_undeclared: bool = False
    deploy_owned_containers: Names = frozenset()
    deploy_owned_environment: Names = frozenset()
    deploy_owned_fields: Names = frozenset()
    deploy_owned_labels: Names = frozenset()
    deploy_owned_secrets: Names = frozenset()
    hooks: Hooks | None = None
    wait_seconds: Wait | None = None
    image_overrides: Images = field(default_factory=dict)
    previous_workload: str | None = None
    cluster: str = ""
    service: str = ""
    application: str = ""
    deployment_group: str = ""


@dataclass(frozen=True)
class Edit:
    path: tuple[str, ...]
    value: object
    is_secret: bool = False


@dataclass(frozen=True)
class Companion:
    """A resource for the package to declare beside the asked one."""

    type: str
    name: str
    inputs: dict[str, Any]
    aliases: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Given:
    edits: list[Edit] = field(default_factory=list)
    ignore_changes: list[str] | None = None
    """All of them, in place of the program's."""
    replace_on_changes: list[str] = field(default_factory=list)
    companion: Companion | None = None
    warnings: list[str] = field(default_factory=list)
    definition: dict[str, Any] | None = None
    ahead: dict[str, "Given"] = field(default_factory=dict)
    """Replies that spare a preview its question about a service, by its URN and its `taskDefinition`.

    They hold only for one with no options, `ignoreChanges` or `deploymentController`.
    """


@dataclass(frozen=True)
class Asked:
    aws: Aws
    observer: Observer
    question: WhatToGive

    @cached_property
    def options(self) -> Options:
        if wrong := sorted(self.question.options.keys() & _OF_ONE_RESOURCE):
            raise BadRequest(
                f"{wrong[0]} is for one resource. Give it in `resources`, under that one's name."
            )
        return parse_request(Options, self.question.options | self.question.own_options)

    @property
    def inputs(self) -> dict[str, Any]:
        return self.question.inputs

    @property
    def last(self) -> dict[str, Any]:
        return self.question.last

    def known(self, name: str) -> str:
        """An input that is text. Empty if it is left out, or a preview does not have it."""
        return "" if self.inputs.get(name) == NOT_KNOWN else text_at(self.inputs, name)

    def related(self, token: str) -> list[dict[str, Any]]:
        return sorted(
            (e for e in self.question.related if e.get("type") == token), key=lambda e: text_at(e, "urn")
        )

    def companion(self, token: str) -> Companion:
        """With the inputs of the last update, which may have been under the resource's former name."""
        question = self.question
        name, former = (
            companion_name(question.type, e) for e in (question.name, name_in(text_at(self.last, "urn")))
        )
        ours = {name_in(text_at(each, "urn")): object_at(each, "inputs") for each in self.related(token)}
        if name not in ours and former in ours:
            return Companion(token, name, ours[former], [former])
        return Companion(token, name, ours.get(name, {}))

    def require_not_ignored(self, path: tuple[str, ...]) -> None:
        """For what is about to ship. Ignoring just that is undone, but not ignoring more."""
        around = {"*", '["*"]', *(".".join(path[:length]) for length in range(1, len(path)))}
        if ignored := sorted(around & self.question.ignoring):
            raise Refused(
                "ignored",
                f"It has a change of `{path[-1]}` to ship, which `{ignored[0]}` in its `ignoreChanges` "
                "would drop. Ignore less, or name it in `unprotected`.",
            )

    def ignoring(self, paths: list[str], instead_of: tuple[str, ...]) -> list[str]:
        """The program's own ignoring of what we manage would keep its changes from shipping."""
        return sorted(self.question.ignoring.difference(instead_of).union(paths))


def workload_of(entry: dict[str, Any]) -> Workload | None:
    declared = declared_by(resource_of(entry, object_at(entry, "outputs")))
    return declared.workload if declared else None


def is_known(value: object) -> bool:
    if isinstance(value, dict | list):
        return all(map(is_known, value.values() if isinstance(value, dict) else value))
    return value != NOT_KNOWN
