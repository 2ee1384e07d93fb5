"""Lining up one application across places, whose clusters and names may carry their environment."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import StrEnum, auto
from math import inf

from asdeployed.decisions.replacements import Step, step_between
from asdeployed.model.images import parse_ecr_image
from asdeployed.model.records import Record, Status


class Standing(StrEnum):
    SAME = auto()
    AHEAD = auto()
    BEHIND = auto()
    DIFFERS = auto()
    """Nothing orders the images, or only another container's differs."""


@dataclass(frozen=True)
class Entry:
    record: Record
    container: str
    """The application's own, as against a sidecar. Empty where there is no image."""

    @property
    def image(self) -> str:
        return without_registry(self.record.images.get(self.container, ""))

    @property
    def repository(self) -> str:
        return _repository(self.image)

    @property
    def version(self) -> str:
        return self.image.removeprefix(self.repository).removeprefix(":")


@dataclass
class Row:
    entries: dict[int, Entry]
    """By the number of the place."""
    title: str = ""

    @property
    def repository(self) -> str:
        return next(iter(self.entries.values())).repository

    def standings(self) -> dict[int, Standing | None]:
        """None where there is nothing to compare."""
        entries = [each for each in self.entries.values() if each.container]
        return {
            place: _standing(entry, entries) if entry.container and len(entries) > 1 else None
            for place, entry in self.entries.items()
        }


def line_up(places: Sequence[Sequence[Record]]) -> list[Row]:
    live = [[each for each in records if each.status is not Status.DELETED] for records in places]
    users = Counter(
        name for records in live for each in records for name in set(map(_repository, each.images.values()))
    )
    rows: list[Row] = []
    alike: dict[object, list[int]] = {}
    for place, records in enumerate(live):
        entries = [Entry(each, _own_container(each, users)) for each in records]
        pairs = {
            (n, row) for n, entry in enumerate(entries) for key in _keys(entry) for row in alike.get(key, [])
        }
        placed: dict[int, int] = {}
        for n, row in sorted(pairs, key=lambda pair: (-_likeness(entries[pair[0]], rows[pair[1]]), pair)):
            if n not in placed and place not in rows[row].entries:
                rows[row].entries[place], placed[n] = entries[n], row
        for n, entry in enumerate(entries):
            if n not in placed:
                placed[n] = len(rows)
                rows.append(Row({place: entry}))
            for key in _keys(entry):
                alike.setdefault(key, []).append(placed[n])
    sharing = Counter(row.repository for row in rows)
    return [replace(row, title=_title(row, is_alone=sharing[row.repository] == 1)) for row in rows]


def _title(row: Row, is_alone: bool) -> str:
    """Its repository, unless that does not tell it from the other rows."""
    return (
        row.repository
        if row.repository and is_alone
        else str(next(iter(row.entries.values())).record.workload)
    )


def without_registry(image: str) -> str:
    """Each account has a registry of its own."""
    host, _, rest = image.partition("/")
    return rest if rest and "." in host else image


def _repository(image: str) -> str:
    return without_registry(image).partition("@")[0].partition(":")[0]


def _own_container(record: Record, users: Counter[str]) -> str:
    """A sidecar's image is public, or is used by more workloads."""

    def signs(name: str) -> tuple[bool, int, str]:
        image = record.images[name]
        return parse_ecr_image(image) is None, users[_repository(image)], name

    return min(record.images, key=signs, default="")


def _keys(entry: Entry) -> list[object]:
    """The same id also counts, as for one that is still on its bootstrap image."""
    workload = entry.record.workload
    return [workload, (workload.kind, entry.repository)] if entry.container else [workload]


def _likeness(entry: Entry, row: Row) -> float:
    """Tells a repository's web service from its worker."""
    other = next(iter(row.entries.values()))
    names = entry.record.workload.names[-1], other.record.workload.names[-1]
    is_same = entry.record.workload == other.record.workload
    return 2 * (entry.repository == other.repository) + is_same + SequenceMatcher(None, *names).ratio()


def _standing(entry: Entry, entries: list[Entry]) -> Standing:
    others = [each for each in entries if not _runs_the_same(entry, each, entry.container, each.container)]
    if not others:
        return Standing.SAME if all(_has_same_sidecars(entry, each) for each in entries) else Standing.DIFFERS
    steps = {_step(entry, each, entries) for each in others}
    if Step.FORWARD in steps:
        return Standing.BEHIND
    return Standing.AHEAD if steps == {Step.BACK} else Standing.DIFFERS


def _runs_the_same(one: Entry, other: Entry, container: str, its: str) -> bool:
    """A tag may mean other contents in another registry."""
    digests = one.record.digests.get(container), other.record.digests.get(its)
    if all(digests):
        return digests[0] == digests[1]
    return without_registry(one.record.images[container]) == without_registry(other.record.images[its])


def _has_same_sidecars(one: Entry, other: Entry) -> bool:
    names, its = (each.record.images.keys() - {each.container} for each in (one, other))
    return names == its and all(_runs_the_same(one, other, name, name) for name in names)


def _step(entry: Entry, to: Entry, entries: list[Entry]) -> Step:
    """By their versions, or else by when each was first deployed anywhere."""
    if entry.repository != to.repository or entry.image == to.image:
        return Step.UNKNOWN
    if (step := step_between(entry.image, to.image, (None, None))) in (Step.FORWARD, Step.BACK):
        return step
    first, second = (_first_deployed(each.image, entries) for each in (entry, to))
    if inf in (first, second) or first == second:
        return Step.UNKNOWN
    return Step.FORWARD if first < second else Step.BACK


def _first_deployed(image: str, entries: list[Entry]) -> float:
    times = (
        deploy.started_at
        for entry in entries
        for deploy in entry.record.deploys
        if without_registry(deploy.release.images.get(entry.container, "")) == image
    )
    return min(times, default=inf)
