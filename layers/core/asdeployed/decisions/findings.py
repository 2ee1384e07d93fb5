"""Which findings stand, and which of them are news."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256

from asdeployed.decisions.drift import artifacts_behind, judge
from asdeployed.decisions.lifecycle import Expiry
from asdeployed.decisions.reverts import APPLY_TAKES, STATE_FOLLOWS_WITHIN, undone_by_terraform
from asdeployed.model.images import parse_ecr_image
from asdeployed.model.records import (
    PULUMI,
    TERRAFORM,
    Coverage,
    Deploy,
    Doubt,
    Finding,
    FindingKind,
    Mark,
    Outcome,
    Record,
    StateDeclaration,
    Status,
)
from asdeployed.model.releases import Contents, describe_images
from asdeployed.model.times import MINUTE, format_time
from asdeployed.model.wording import is_pulumis

OUTBOX_LIMIT = 50
# A pipeline that pushes the deployed tag usually deploys it next.
REDEPLOY_FOLLOWS_WITHIN = 4 * MINUTE


@dataclass(frozen=True)
class Evidence:
    declarations: Sequence[StateDeclaration] = ()
    declaring_states: Sequence[str] = ()
    """The states that manage the workload itself, and not only its task definition."""
    coverage: Coverage = field(default_factory=Coverage)
    contents: dict[str, Contents] = field(default_factory=dict)
    """By container, where the registry was asked and answered."""
    predecessor: Record | None = None
    """A workload that Terraform destroyed as it made this one."""


def assess(before: Record | None, record: Record, evidence: Evidence, now: float) -> Record:
    """The record with its drift mark and findings. New findings join its outbox."""
    digests = {name: contents.digest for name, contents in evidence.contents.items() if contents.digest}
    drift = judge(record, evidence.declarations, evidence.coverage, now)
    record = replace(record, digests=digests | record.digests, drift=drift)
    if record.status is Status.DELETED:
        return replace(record, findings=())
    record = _note_overtaken(before, record, evidence)
    found = [each for rule in RULES for each in rule(record, evidence, now)]
    return _with_findings(before, record, found, now)


def with_expiries(
    before: Record | None, record: Record, expiries: Mapping[str, Expiry | None], now: float
) -> Record:
    """The record with what lifecycle policies will do to the images of those containers."""
    found = [
        finding
        for finding in record.findings
        if finding.kind is not FindingKind.IMAGE_EXPIRING or finding.details["container"] not in expiries
    ]
    found += [_expiring(record, name, expiry, now) for name, expiry in expiries.items() if expiry]
    found.sort(key=lambda each: each.details["container"] if each.kind is FindingKind.IMAGE_EXPIRING else "")
    return _with_findings(before, record, found, now)


def _with_findings(before: Record | None, record: Record, found: Sequence[Finding], now: float) -> Record:
    standing = {(finding.kind, finding.key): finding for finding in record.findings}
    findings, news = [], []
    for each in found:
        finding = standing.get((each.kind, each.key))
        is_untold = finding is None or bool(finding.held_until)
        if finding is None:
            identity = f"{record.workload} {record.version} {now} {each.kind} {each.key}"
            in_summary = _was_already_so(before, record, each)
            finding = replace(
                each,
                id=sha256(identity.encode()).hexdigest()[:16],
                raised_at=now,
                in_summary=in_summary,
                held_until=0 if in_summary else each.held_until,
            )
        elif each.kind is FindingKind.IMAGE_EXPIRING:
            # It counts down, and is still one finding.
            finding = replace(finding, details=each.details)
        if is_untold and not finding.in_summary and finding.held_until <= now:
            finding = replace(finding, held_until=0)
            news.append(finding)
        findings.append(finding)
    return replace(record, findings=tuple(findings), outbox=(*record.outbox, *news)[-OUTBOX_LIMIT:])


def _is_first_judged(before: Record | None) -> bool:
    return (
        before is None
        or before.drift is None
        or before.drift.is_unread
        or before.drift.mark is Mark.UNMANAGED
    )


def _is_new_deploy(before: Record | None, record: Record) -> bool:
    return before is None or before.deploys[-1].number != record.deploys[-1].number


def _was_already_so(before: Record | None, record: Record, finding: Finding) -> bool:
    from_states = finding.kind in (FindingKind.AT_RISK, FindingKind.CLAIMED_TWICE)
    if finding.kind is FindingKind.REVERTED:
        return False
    return before is None or (from_states and _is_first_judged(before) and not _is_new_deploy(before, record))


def _note_overtaken(before: Record | None, record: Record, evidence: Evidence) -> Record:
    last, drift = record.deploys[-1], record.drift
    if drift and (drift.mark is Mark.IN_SYNC or (drift.doubt and not artifacts_behind(record, drift))):
        written_at = min((each.written_at for each in evidence.declarations), default=0)
        is_late = bool(last.overtook) and written_at > last.started_at + APPLY_TAKES
        last = replace(last, overtook={}, left_state_behind=last.left_state_behind or is_late)
    elif drift and not drift.is_unread and (_is_new_deploy(before, record) or _is_first_judged(before)):
        last = replace(last, overtook=drift.artifacts)
    return replace(record, deploys=(*record.deploys[:-1], last))


def _standing(record: Record, kind: FindingKind) -> list[Finding]:
    return [finding for finding in record.findings if finding.kind is kind]


def _deployer(deploy: Deploy | None) -> str:
    return deploy.by.actor if deploy and deploy.by else "unknown"


def _rolled_back(record: Record, evidence: Evidence, now: float) -> Iterator[Finding]:
    undone = [deploy for deploy in record.deploys if deploy.outcome is Outcome.ROLLED_BACK]
    if record.status is Status.ROLLED_BACK and undone:
        details = {
            "failed_images": describe_images(undone[-1].release.images) or "not reported",
            "deployed_images": describe_images(record.images),
            "deployed_by": _deployer(undone[-1]),
        }
        yield Finding(FindingKind.ROLLED_BACK, str(undone[-1].number), details)
    elif record.status is Status.DEPLOYING and record.release != record.deploys[-1].release:
        # App Runner is busy, perhaps only pausing. The rollback is not news when it has finished.
        yield from _standing(record, FindingKind.ROLLED_BACK)


def _registry(record: Record, evidence: Evidence, now: float) -> Iterator[Finding]:
    for container, image in sorted(record.images.items()):
        key = f"{container} {image} {record.release.id}"
        details = {"container": container, "image": image, "digest": record.digests.get(container, "unknown")}
        contents = evidence.contents.get(container)
        if contents is None:
            yield from (finding for finding in record.findings if finding.key == key)
            continue
        if contents.missing:
            yield Finding(FindingKind.IMAGE_MISSING, key, details)
        if contents.moved_to:
            details = details | {"new_digest": contents.moved_to}
            yield Finding(FindingKind.TAG_MOVED, key, details, held_until=now + REDEPLOY_FOLLOWS_WITHIN)


def _expiring(record: Record, container: str, expiry: Expiry, now: float) -> Finding:
    image = record.images[container]
    details = {
        "container": container,
        "image": image,
        "digest": expiry.digest or "unknown",
        "rule": "unknown" if expiry.unknown else str(expiry.rule),
        "action": expiry.action or "unknown",
        "due_at": "" if expiry.due_at is None else format_time(expiry.due_at),
        "pushes_left": "" if expiry.pushes_left is None else str(expiry.pushes_left),
        "reason": expiry.describe(),
    }
    # A policy that cannot be interpreted is news once, and not with each deploy.
    key = f"{container} {_repository(image) if expiry.unknown else expiry.digest}"
    held_until = now + REDEPLOY_FOLLOWS_WITHIN if container in record.moved_tags else 0
    return Finding(FindingKind.IMAGE_EXPIRING, key, details, held_until=held_until)


def _still_expiring(record: Record, evidence: Evidence, now: float) -> Iterator[Finding]:
    """`with_expiries` raises and ends these. Here one goes only with its image."""
    for finding in _standing(record, FindingKind.IMAGE_EXPIRING):
        container, was = finding.details["container"], finding.details["image"]
        image = record.images.get(container, "")
        if image == was or (finding.details["rule"] == "unknown" and _repository(image) == _repository(was)):
            yield finding


def _repository(image: str) -> str:
    parsed = parse_ecr_image(image)
    return parsed.repository if parsed else ""


def _at_risk(record: Record, evidence: Evidence, now: float) -> Iterator[Finding]:
    drift = record.drift
    if drift and (drift.is_unread or drift.doubt is Doubt.COPIED):
        yield from _standing(record, FindingKind.AT_RISK)
    if drift is None or drift.mark is not Mark.AT_RISK:
        return
    if _may_be_mid_apply(record, evidence, now):
        yield from _standing(record, FindingKind.AT_RISK)
        return
    details = {
        "state": drift.state,
        "address": drift.address,
        "state_images": drift.describe(),
        "deployed_images": record.release.describe(),
        "deployed_by": _deployer(record.standing_deploy),
    }
    # Each step of a canary is a deploy, and one alert does for them all.
    traffic = record.release.traffic
    key = f"{traffic.version} {sorted(traffic.weights)}" if traffic else details["deployed_images"]
    yield Finding(FindingKind.AT_RISK, key, details)


def _may_be_mid_apply(record: Record, evidence: Evidence, now: float) -> bool:
    last = record.deploys[-1]
    age = now - last.started_at
    if not last.overtook:
        # The state moved and the workload did not.
        return any(
            now < declaration.written_at + STATE_FOLLOWS_WITHIN for declaration in evidence.declarations
        )
    if last.by:
        return bool(last.by.tool) and age < APPLY_TAKES
    return age < (APPLY_TAKES if record.status is Status.DEPLOYING else STATE_FOLLOWS_WITHIN)


def _reverted(record: Record, evidence: Evidence, now: float) -> Iterator[Finding]:
    last = record.deploys[-1]
    if last.release != record.release:
        return
    if standing := [f for f in _standing(record, FindingKind.REVERTED) if f.key == str(last.number)]:
        yield from standing
    elif undone := undone_by_terraform(record, evidence.predecessor, evidence.declarations):
        lost, restore = undone
        details = {
            "restore_images": str(lost.release.traffic or describe_images(restore)),
            "deployed_images": record.release.describe(),
            "deployed_by": _deployer(last),
            "tool": last.by.tool if last.by else _tool_of(evidence),
        }
        yield Finding(FindingKind.REVERTED, str(last.number), details)


def _tool_of(evidence: Evidence) -> str:
    return PULUMI if any(is_pulumis(each.address) for each in evidence.declarations) else TERRAFORM


def _claimed_twice(record: Record, evidence: Evidence, now: float) -> Iterator[Finding]:
    if len(evidence.declaring_states) > 1:
        states = ", ".join(sorted(evidence.declaring_states))
        yield Finding(FindingKind.CLAIMED_TWICE, states, {"states": states})


RULES: tuple[Callable[[Record, Evidence, float], Iterator[Finding]], ...] = (
    _reverted,
    _at_risk,
    _rolled_back,
    _registry,
    _claimed_twice,
    _still_expiring,
)
