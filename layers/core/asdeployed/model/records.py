"""What we keep of a workload. Times are seconds since the epoch."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from asdeployed.model.ids import Family, Workload
from asdeployed.model.releases import (
    Artifacts,
    Images,
    Release,
    Traffic,
    describe_images,
)

TERRAFORM = "terraform"
PULUMI = "pulumi"
"""The name of that tool, and of OpenTofu, which manages the same states."""


class Status(StrEnum):
    DEPLOYING = "deploying"
    DEPLOYED = "deployed"
    ROLLED_BACK = "rolled_back"
    FAILED = "failed"
    DELETED = "deleted"


class Outcome(StrEnum):
    DEPLOYING = "deploying"
    DEPLOYED = "deployed"
    ROLLED_BACK = "rolled_back"
    FAILED = "failed"
    SUPERSEDED = "superseded"


class Mark(StrEnum):
    IN_SYNC = "in_sync"
    ABSORBED = "absorbed"
    AT_RISK = "at_risk"
    UNMANAGED = "unmanaged"
    UNKNOWN = "unknown"


class Doubt(StrEnum):
    """Why a state that could be read still does not tell what the next apply does."""

    COPIED = auto()
    """It holds a pipeline's deploy, which a refresh may have put there."""
    LEFT_ALONE = auto()
    """Terraform has run since a deploy, and has not pointed the workload at its own task definition."""
    OWN_DEPLOY = auto()
    """The deploy is Terraform's own, or may be."""


class FindingKind(StrEnum):
    AT_RISK = "at_risk"
    REVERTED = "reverted"
    ROLLED_BACK = "rolled_back"
    IMAGE_MISSING = "image_missing"
    TAG_MOVED = "tag_moved"
    CLAIMED_TWICE = "claimed_twice"
    IMAGE_EXPIRING = "image_expiring"


@dataclass(frozen=True)
class Attribution:
    """Who made an API call, from CloudTrail."""

    actor: str
    at: float
    tool: str = ""
    """The infrastructure tool that made it, such as TERRAFORM. Empty for a pipeline or a person."""
    subject: str = ""
    """The release id, task definition or image that the call was about, if it says."""


@dataclass(frozen=True)
class Deploy:
    """One entry of a workload's history."""

    number: int
    release: Release
    started_at: float
    recorded_at: float
    outcome: Outcome
    ended_at: float | None = None
    digests: dict[str, str] = field(default_factory=dict)
    by: Attribution | None = None
    overtook: Artifacts = field(default_factory=dict)
    """What Terraform's state held when this deploy left it behind, until it catches up."""
    left_state_behind: bool = False
    """The state stayed behind for longer than an apply explains, which with no trail shows a pipeline."""
    shipped: tuple[str, ...] = ()
    """Those of its artifacts that a module set out to ship. Noted only where it looked like a revert."""


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    key: str
    """A finding stands, and is not announced again, while its kind and key stay the same."""
    details: dict[str, str]
    id: str = ""
    raised_at: float = 0
    in_summary: bool = False
    """It was already so when we first looked, so it is announced together with its like."""
    held_until: float = 0
    """It is announced only if it still stands by then."""


@dataclass(frozen=True)
class StateDeclaration:
    """What one resource in one Terraform state holds for a workload or a task-definition family."""

    subject: Workload | Family
    state: str
    address: str
    images: Images
    follows: tuple[str, ...] = ()
    """The artifacts that the resource appears to take from our parameters."""
    follows_for: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The same for a family's declaration, by workload."""
    task_definition: str | None = None
    """The revision that the workload's own resource names."""
    family: str | None = None
    """Set where the state names a task definition that it does not hold."""
    silenced: bool = False
    written_at: float = 0
    unreadable: str = ""
    """Why the state has not been read since it made this declaration."""
    traffic: Traffic | None = None
    is_shared: bool = False
    """The state holds this family as the task definition of another workload."""
    replaces: str = ""
    """The id of a workload that left the state as this one came, with the same address or repository."""
    arrived_at: float = 0
    """When it came to a state that was already indexed, for as long as it holds what it came with."""
    held_since: float = 0
    """When the state was first seen to hold those of its artifacts that do not follow deploys."""
    is_refreshed: bool = False
    """A refresh copies what is deployed into the resource, so it need not hold what is configured."""
    revision: int = 0
    """That of the plain task definition at `address`."""
    is_left_alone: bool = False
    """The workload's resource came to name another revision than that one."""
    unproven: tuple[str, ...] = ()
    """Those of `follows` that the resource may read only for a label."""
    memory: str = ""
    """The key of a module's memory of the workload."""

    @property
    def following(self) -> set[str]:
        return set(self.follows) - set(self.unproven)

    @property
    def artifacts(self) -> Artifacts:
        return self.traffic.artifacts if self.traffic else self.images


@dataclass(frozen=True)
class Drift:
    mark: Mark
    reason: str = ""
    state: str = ""
    address: str = ""
    images: Images = field(default_factory=dict)
    """What that address holds."""
    traffic: Traffic | None = None
    doubt: Doubt | None = None

    @property
    def is_unread(self) -> bool:
        return self.mark is Mark.UNKNOWN and self.doubt is None

    @property
    def artifacts(self) -> Artifacts:
        return self.traffic.artifacts if self.traffic else self.images

    def describe(self) -> str:
        return str(self.traffic or describe_images(self.images))


@dataclass(frozen=True)
class Record:
    workload: Workload
    arn: str
    status: Status
    release: Release
    deploys: tuple[Deploy, ...]
    """The last few, newest last. The table's history has them all."""
    live_since: float
    fingerprint: str = ""
    as_of: float = 0
    digests: dict[str, str] = field(default_factory=dict)
    last_good: Images = field(default_factory=dict)
    waiting_revision: str | None = None
    unmatched_call: Attribution | None = None
    """Kept for a deploy that has not shown yet, as under CodeDeploy before the cut-over."""
    deleted_at: float | None = None
    drift: Drift | None = None
    findings: tuple[Finding, ...] = ()
    outbox: tuple[Finding, ...] = ()
    """Findings still to be announced. They are stored with the change that raised them."""
    version: int = 0
    updated_at: float = 0
    read_at: float = 0
    """When the platform was last known to be on this release, which may be long before the last write."""
    runs_once: bool = False
    outdated_revision: str | None = None
    is_withdrawn: bool = False
    """It is deleted, and its parameters have been removed to make room in SSM."""

    @property
    def images(self) -> Images:
        return self.release.images

    @property
    def standing_deploy(self) -> Deploy | None:
        """After a rollback, the deploy that stands is not the last one."""
        return next((deploy for deploy in reversed(self.deploys) if deploy.release == self.release), None)

    def is_on(self, release: Release) -> bool:
        return (self.release.id, self.images) == (release.id, release.images)

    @property
    def is_at_risk(self) -> bool:
        return bool(self.drift and self.drift.mark is Mark.AT_RISK and self.status is not Status.DELETED)

    @property
    def may_be_copied(self) -> bool:
        return bool(self.drift and self.drift.doubt is Doubt.COPIED and self.status is not Status.DELETED)

    @property
    def moved_tags(self) -> list[str]:
        return sorted(f.details["container"] for f in self.findings if f.kind is FindingKind.TAG_MOVED)


@dataclass(frozen=True)
class Coverage:
    """How far the state index can be trusted."""

    has_sources: bool = False
    unreadable: dict[str, str] = field(default_factory=dict)
    """The reason, by state or source."""
    unread_kinds: dict[str, str] = field(default_factory=dict)
    """By kind of workload, a state that was pushed by a command line from before that kind."""
