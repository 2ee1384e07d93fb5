"""What `check` can say. docs/check.md describes each kind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from asdeployed.model.ids import Workload


class Level(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Kind(StrEnum):
    REVERTS = "reverts"
    IMAGE_MISSING = "image_missing"
    IMAGE_EXPIRING = "image_expiring"
    TAG_MOVED = "tag_moved"
    DEREGISTERS = "deregisters"
    IMAGE_UNKNOWN = "image_unknown"
    OLDER_IMAGE = "older_image"
    MAY_REVERT = "may_revert"
    UNRELEASED = "unreleased"
    BURIES_REVISION = "buries_revision"
    REMOVES_CONTAINER = "removes_container"
    LOWERS_CAPACITY = "lowers_capacity"
    NOT_MOVED = "not_moved"
    NOT_CHECKED = "not_checked"
    REGISTRY_UNREAD = "registry_unread"
    REPLACEMENT = "replacement"
    DRIFT = "drift"
    DESTROYS = "destroys"


@dataclass(frozen=True)
class PlanFinding:
    kind: Kind
    level: Level
    message: str
    """Its first line has only our own words. Any further lines are code, with the user's addresses."""
    workload: Workload | None = None
    address: str = ""
    container: str | None = None
    running: str | None = None
    planned: str | None = None
    fields: tuple[str, ...] = ()
    allowed: bool = False

    def with_advice(self, advice: str) -> "PlanFinding":
        return replace(self, message=f"{self.message} {advice}".rstrip())

    def for_want_of(self, missing: Sequence[str]) -> "PlanFinding":
        """For one that more evidence might have cleared."""
        return self.with_advice(f"`check` could not read {' or '.join(missing)}." if missing else "")


def error(kind: Kind, message: str) -> PlanFinding:
    return PlanFinding(kind, Level.ERROR, message)


def warning(kind: Kind, message: str) -> PlanFinding:
    return PlanFinding(kind, Level.WARNING, message)


def note(kind: Kind, message: str) -> PlanFinding:
    return PlanFinding(kind, Level.NOTE, message)
