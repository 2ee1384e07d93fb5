"""Workloads that a plan destroys, and whether another takes the place of one."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from asdeployed.decisions.replacements import Step, repository_of
from asdeployed.model.releases import Images
from asdeployed.model.wording import is_pulumis
from asdeployed.platforms import PLATFORMS
from asdeployed_cli.check.evidence import Evidence
from asdeployed_cli.check.findings import Kind, Level, PlanFinding, error, note, warning
from asdeployed_cli.check.rules import code, images, settings, traffic
from asdeployed_cli.check.rules.advice import RENAMED
from asdeployed_cli.output import printable
from asdeployed_cli.plans.intents import Intent

DESTROYS = note(Kind.DESTROYS, "The plan destroys this workload.")
NOT_MOVED = warning(
    Kind.NOT_MOVED,
    "The plan destroys this workload and creates it again at another address. To keep it running, add:",
)
MAY_BE_RENAMED = error(
    Kind.MAY_REVERT, f"If the new workload takes this one's place, what is deployed is lost. {RENAMED}"
)


class Side(NamedTuple):
    """A workload that is destroyed, or one that is created."""

    intent: Intent
    images: Images
    """Those that it runs, or would."""
    first_images: Set[str]
    """Among these are the ones that it started on, or would."""


@dataclass(frozen=True)
class Succession:
    old: Intent
    new: Intent
    is_sure: bool
    """Whether the plan itself links the two."""
    old_images: Set[str]

    @property
    def intent(self) -> Intent:
        """As if the old workload were given what the new one gets."""
        old = self.old
        return replace(
            self.new,
            workload=old.workload,
            last=old.last,
            stored=old.stored,
            is_renamed=True,
            predecessor=old.change if old.change.after.type == self.new.change.after.type else None,
        )


def not_moved(old: Intent, new: Intent) -> PlanFinding:
    if is_pulumis(old.address):
        return replace(NOT_MOVED, message=f"{NOT_MOVED.message}\naliases: [{json.dumps(old.address)}]")
    block = f"moved {{\n  from = {printable(old.address)}\n  to   = {printable(new.address)}\n}}"
    return replace(NOT_MOVED, message=f"{NOT_MOVED.message}\n{block}")


def successions(gone: Sequence[Side], new: Sequence[Side]) -> Iterator[Succession]:
    """The strongest links are tried first, and a workload is paired once."""
    unpaired_old, unpaired_new = dict(enumerate(gone)), dict(enumerate(new))
    for links in (_identity, _images, _repositories, _first_images, _platform):
        waiting: dict[Hashable, list[int]] = defaultdict(list)
        for number, side in reversed(unpaired_old.items()):
            for link in links(side):
                waiting[link].append(number)
        for new_number, side in list(unpaired_new.items()):
            for numbers in (waiting[link] for link in links(side)):
                while numbers and numbers[-1] not in unpaired_old:
                    numbers.pop()
                if numbers:
                    old = unpaired_old.pop(numbers.pop())
                    del unpaired_new[new_number]
                    yield Succession(old.intent, side.intent, links is _identity, old.first_images)
                    break


def judge(succession: Succession, evidence: Evidence) -> Iterator[PlanFinding]:
    """`evidence` is for the succession's own intent."""
    intent = succession.intent
    for found in (each for rule in (images, traffic, code) for each in rule.judge(intent, evidence)):
        if found.kind not in (Kind.REVERTS, Kind.OLDER_IMAGE, Kind.MAY_REVERT, Kind.IMAGE_UNKNOWN):
            continue
        is_image = found.container and found.running and found.planned
        step = images.step_of(evidence, found.running or "", found.planned or "") if is_image else None
        has_run = found.planned in succession.old_images or evidence.past.has_run(
            found.container or "", found.planned or ""
        )
        if step is Step.FORWARD and not (succession.is_sure or has_run):
            continue
        if found.kind is Kind.IMAGE_UNKNOWN and found.level is Level.WARNING:
            continue
        if succession.is_sure or step is Step.BACK or has_run:
            yield found if found.level is Level.ERROR else found.with_advice(RENAMED)
        elif found.level is Level.ERROR:
            yield replace(
                MAY_BE_RENAMED, container=found.container, running=found.running, planned=found.planned
            )
    if succession.is_sure or evidence.planned == evidence.running_images != {}:
        lost = (each for rule in (images, settings) for each in rule.judge(intent, evidence))
        yield from (each for each in lost if each.level is Level.ERROR and _is_beside_image(each))


def _is_beside_image(found: PlanFinding) -> bool:
    return bool(found.fields) or found.kind is Kind.REMOVES_CONTAINER


def _identity(side: Side) -> list[Hashable]:
    intent = side.intent
    publisher = PLATFORMS[intent.workload.kind].publisher_of(intent.workload) if intent.workload else None
    family = ("family", intent.family) if intent.family and not intent.is_registration else None
    code = next((each.code for each in (intent.after, intent.last) if each), None)
    return [link for link in (intent.address, family, publisher, code and code.package) if link]


def _images(side: Side) -> list[Hashable]:
    return [frozenset(side.images.values())] if side.images else []


def _repositories(side: Side) -> list[Hashable]:
    return list(map(repository_of, side.images.values()))


def _first_images(side: Side) -> list[Hashable]:
    return [*sorted(side.first_images)]


def _platform(side: Side) -> list[Hashable]:
    return [(side.intent.change.after.type, bool(side.images))]
