"""What a platform declares. Everything outside this package works from these declarations."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from asdeployed.aws.clients import Aws
from asdeployed.decisions.sources import Deployed
from asdeployed.model.arns import AccountRegion
from asdeployed.model.events import Event, EventSource
from asdeployed.model.ids import BadWorkload, Scope, Workload
from asdeployed.model.records import Record
from asdeployed.model.releases import Code, Images, NoImages, Observation, Release, Traffic
from asdeployed.model.requests import ReconcileRequest
from asdeployed.platforms import task_definitions

MAIN = "main"
"""The container's name on a platform that has none."""
UNKNOWN = "(known after apply)"
"""Stands in a planned resource for each value that the plan does not have."""
IN_JSON = "(JSON)"
"""In a path, the step into the JSON that a text holds."""

Attributes = Mapping[str, Any]
ArgumentPath = tuple[str | int, ...]
"""From a resource, through its blocks, objects and lists, to one value."""
Fingerprints = dict[Workload, str | NoImages]


class NotOffered(Exception):
    """This account or region appears not to have the platform."""


class Locked(NotOffered):
    """It is encrypted with a key that we may not use."""


class Survey(NamedTuple):
    found: Fingerprints
    cursor: str = ""
    """Where the listing goes on, if it has not reached its end."""
    is_partly_locked: bool = False


@dataclass(frozen=True)
class Actions:
    """The IAM actions that a platform's methods need. A test holds the template's policies to them."""

    observe: tuple[str, ...]
    survey: tuple[str, ...]
    route: tuple[str, ...] = ()
    others_in_family: tuple[str, ...] = ()
    module: tuple[str, ...] = ()
    """For what else the platform's own Terraform module asks of `lookup`."""


class Rates(NamedTuple):
    """Calls a second to one AWS service. Each leaves most of the account's quota to deploys and plans."""

    sweep: float
    command_line: float


@dataclass(frozen=True)
class DeclaredCode:
    """What a Terraform resource says of a function's code."""

    deployed: Code
    """A refresh copies this from AWS. Its one layer is UNKNOWN where the plan does not have their list."""
    package: tuple[str, ...]
    """Where Terraform takes a zip from. Empty for an image."""
    package_checksum: str
    """As the configuration gives it. A refresh leaves it alone."""
    version: str
    """The newest that is published."""


@dataclass(frozen=True)
class DeclaredImages:
    """What a Terraform resource says of a workload: its images, a task definition, or a version."""

    workload: Workload
    arn: str
    """Any ARN that tells its account and region. Empty in a plan that creates it."""
    images: Images = field(default_factory=dict)
    task_definition: str | None = None
    traffic: Traffic | None = None
    code: DeclaredCode | None = None

    @property
    def runs_images(self) -> bool:
        return bool(self.images or self.task_definition)


@dataclass(frozen=True)
class ResourceType:
    """A Terraform resource that manages a workload."""

    name: str
    read: Callable[[Attributes], DeclaredImages | None]
    """Raises BadWorkload where a name is missing."""
    argument: str
    """The one that takes the image or the task definition."""
    named_by: tuple[str, ...]
    """The argument that gives each part of the workload's id."""
    paths: Callable[[Attributes], Mapping[str, ArgumentPath]] | None = None
    """By container, where its image is written, or under MAIN its task definition. By default, `argument`."""
    image_if: tuple[str, str] | None = None
    """An argument, and the value that it has if the resource runs an image at all."""
    keeps_revisions: tuple[str, str] | None = None
    """If it follows only its own revision: an argument, and the value that keeps the last registered."""
    block: str = ""
    """The outermost block around that argument, which a plan may not know at all."""
    sends_image: frozenset[str] | None = None
    """An update sends the image only if one of these has changed. None if every update does."""
    redeploys: frozenset[str] = frozenset()
    """Changing one of these deploys what is already there, which pulls its tags again."""
    variables: ArgumentPath = ()
    """Where it has its environment, which an update sends whole."""


class Platform(ABC):
    kind: ClassVar[str]
    id_parts: ClassVar[tuple[str, ...]]
    """The names that follow the kind. The depth is fixed, so no workload's parameters lie under another's."""
    arn_forms: ClassVar[tuple[str, ...]]
    """Patterns for `<service>:<resource>`, with a group for each part of the id that the ARN has."""
    nicknames: ClassVar[tuple[str, ...]] = ()
    """Parts of the id, besides its last, by which people know a workload."""
    events: ClassVar[tuple[EventSource, ...]]
    actions: ClassVar[Actions]
    rates: ClassVar[Mapping[str, Rates]]
    """By botocore's name for the service."""
    resources: ClassVar[tuple[ResourceType, ...]]
    pins_contents: ClassVar[bool] = True
    """Whether a deploy fixes what a tag means, so that pushing it again changes nothing."""
    announces_deploys: ClassVar[bool] = False
    """Whether each deploy is sure to send an event, even in an account with no trail."""
    follows_family: ClassVar[bool] = False
    """Whether a workload that names only a family takes each new revision, so that registering deploys."""
    registering_deploys: ClassVar[bool] = False
    """Whether the workload is nothing but its newest revision."""
    pulls_tags_again: ClassVar[bool] = True
    """Whether a redeploy of the same release would take what a tag means by then."""
    skips: ClassVar[str] = ""
    """Why `observe` says NOT_AN_IMAGE, if not because the workload has no image."""
    on_demand: ClassVar[bool] = False
    """Whether a workload is recorded only if a state holds it, or TrackedWorkloads spells out its kind.

    On any platform, that goes for a workload with no image.
    """
    new_scopes_per_sweep: ClassVar[int | None] = None
    """Where scopes are many and each costs a call: how many with nothing recorded or held a sweep tries."""
    lists_in_parts: ClassVar[bool] = False
    """Whether its listing may hold so much else that a sweep reads only a part of it."""

    def __init__(self, aws: Aws, account_region: AccountRegion) -> None:
        self.aws = aws
        self.account_region = account_region

    @classmethod
    def id_form(cls) -> str:
        return "/".join([cls.kind, *(f"<{part}>" for part in cls.id_parts)])

    @classmethod
    def workload(cls, *names: object) -> Workload:
        """The one with these names, as AWS spells them."""
        valid = tuple(name for name in names if isinstance(name, str) and name)
        if not len(valid) == len(names) == len(cls.id_parts):
            raise BadWorkload(f"a name is missing from {cls.id_form()}")
        return Workload(cls.kind, valid)

    @abstractmethod
    def requests(self, event: Event) -> list[ReconcileRequest]:
        """The workloads that the event is about. Raises NotUnderstood or BadWorkload."""

    @abstractmethod
    def observe(self, workload: Workload, known: Record | None) -> Observation | NoImages:
        """Read the workload now. `known` only saves calls. A fault is raised, never taken for absence."""

    def others_in_family(self, workload: Workload, family: str) -> list[Deployed]:
        """The workloads beside this one that run the task-definition family, where they can be listed."""
        return []

    def last_rolled_back(self, workload: Workload) -> Release | None:
        """Its last deploy, if the platform rolled that back and still tells so. It may lack the images."""
        return None

    def later_revisions(self, release: Release) -> list[Images]:
        """The images of some revisions that were registered after the release's, deregistered or not."""
        return task_definitions.later(self.aws, release.task_definition) if release.task_definition else []

    @classmethod
    def publisher_of(cls, workload: Workload) -> Workload | None:
        """For one that serves versions, the workload whose versions they are."""
        return None

    def code_of(self, workload: Workload, version: str | None = None) -> Code | None:
        """That of a published version, or else the current one. None if there is no such code."""
        return None

    def variables_of(self, workload: Workload, arn: str) -> Mapping[str, str] | None:
        """For one that has no revisions. None if it is gone, or a key hides them. They may be secrets."""
        return None

    def scopes(self) -> list[Scope]:
        return [Scope(self.kind)]

    @classmethod
    def scope_of(cls, workload: Workload) -> Scope:
        return Scope(cls.kind)

    def has_images(self, scope: Scope) -> bool:
        """Whether the workloads in a scope run images, which a survey does not tell."""
        return True

    @abstractmethod
    def survey(self, scope: Scope) -> Fingerprints:
        """Each workload in the scope, in as few calls as possible."""

    def survey_part(self, scope: Scope, known: Mapping[Workload, Record | None], cursor: str) -> Survey:
        """At least the workloads that are `known` and exist, by a record or a state."""
        return Survey(self.survey(scope))
