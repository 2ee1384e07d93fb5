"""The drift mark: what Terraform's states hold, against what is deployed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from math import inf

from asdeployed.decisions.replacements import Deployer, deployer_of
from asdeployed.decisions.reverts import APPLY_TAKES, STATE_FOLLOWS_WITHIN
from asdeployed.model.arns import name_of, revision_of
from asdeployed.model.records import Coverage, Deploy, Doubt, Drift, Mark, Outcome, Record, StateDeclaration
from asdeployed.model.wording import for_pulumi, is_pulumis

WORST_FIRST = (Mark.AT_RISK, Mark.UNKNOWN, Mark.ABSORBED, Mark.IN_SYNC)
DOUBTS = {
    Doubt.COPIED: (
        "the state holds a pipeline's deploy, which a refresh may have copied in while the configuration "
        "has an older one. `asdeployed check` tells from a plan"
    ),
    Doubt.LEFT_ALONE: (
        "Terraform has run since a deploy and left it in place, so it appears to ignore its task definition. "
        "A refresh alone looks the same, and `asdeployed check` tells from a plan"
    ),
    Doubt.OWN_DEPLOY: "the deploy appears to be Terraform's own, but the state did not follow it at once",
}


def after_earlier(new: StateDeclaration, old: StateDeclaration | None) -> StateDeclaration:
    """With what shows only between two writes of a state."""
    if old is None:
        return replace(new, held_since=new.written_at)
    is_same = all(
        old.artifacts.get(name) == new.artifacts[name] for name in new.artifacts.keys() - new.following
    )
    names_another = bool(new.revision) and revision_of(new.task_definition or "") not in (None, new.revision)
    return replace(
        new,
        held_since=old.held_since if is_same else new.written_at,
        is_left_alone=names_another and (old.is_left_alone or old.task_definition != new.task_definition),
        # An image that has moved with the read is fed by it.
        unproven=tuple(
            name
            for name in new.unproven
            if name not in old.following and old.artifacts.get(name) in (None, new.artifacts[name])
        ),
    )


def join_definitions(
    declaration: StateDeclaration, family: Sequence[StateDeclaration]
) -> list[StateDeclaration]:
    """Where other states hold the task definition that a declaration names, the image is decided there."""
    # A revision that it names came through the other state's output, which stays behind after a deploy.
    is_pinned = declaration.task_definition is not None
    return [
        replace(
            definition,
            subject=declaration.subject,
            follows=()
            if is_pinned
            else definition.follows_for.get(str(declaration.subject), definition.follows),
            task_definition=declaration.task_definition,
            silenced=declaration.silenced or definition.silenced,
            unreadable=declaration.unreadable or definition.unreadable,
        )
        for definition in family
    ] or [declaration]


def judge(
    record: Record, declarations: Sequence[StateDeclaration], coverage: Coverage, now: float
) -> Drift | None:
    """None while there is no state source. Where several resources declare the workload, the worst counts."""
    if declarations:
        drifts = [_judge_declaration(record, declaration, now) for declaration in declarations]
        return min(drifts, key=lambda drift: (WORST_FIRST.index(drift.mark), drift.doubt is not Doubt.COPIED))
    if coverage.unreadable:
        state = min(coverage.unreadable)
        reason = f"no readable state holds it, and this one cannot be read: {coverage.unreadable[state]}"
        return Drift(Mark.UNKNOWN, reason, state)
    if state := coverage.unread_kinds.get(record.workload.kind, ""):
        reason = "an older asdeployed pushed this state, and did not look for this kind. Push it again"
        return Drift(Mark.UNKNOWN, reason, state)
    return Drift(Mark.UNMANAGED) if coverage.has_sources else None


def artifacts_behind(record: Record, declaration: StateDeclaration | Drift) -> list[str]:
    """A container that only one side has is a change of configuration, unless none is shared."""
    deployed, held = record.release.artifacts, declaration.artifacts
    shared = [name for name in deployed if name in held]
    return [name for name in shared if held[name] != deployed[name]] if shared else [*deployed]


def _judge_declaration(record: Record, declaration: StateDeclaration, now: float) -> Drift:
    def marked(mark: Mark, reason: str = "") -> Drift:
        reason = for_pulumi(reason) if is_pulumis(declaration.address) else reason
        return Drift(
            mark, reason, declaration.state, declaration.address, declaration.images, declaration.traffic
        )

    def in_doubt(doubt: Doubt) -> Drift:
        return replace(marked(Mark.UNKNOWN, DOUBTS[doubt]), doubt=doubt)

    if declaration.unreadable:
        return marked(Mark.UNKNOWN, declaration.unreadable)
    holds_revision = name_of(declaration.task_definition or "-") == name_of(
        record.release.task_definition or ""
    )
    if not declaration.artifacts:
        if holds_revision or not declaration.task_definition:
            return marked(Mark.IN_SYNC)
        return marked(Mark.UNKNOWN, "it names a task definition that ECS does not describe")
    behind = artifacts_behind(record, declaration)
    follows = all(name in declaration.following for name in behind)
    # Our task-definition module may hold a newer revision than the one that it hands the service.
    if not behind or (follows and holds_revision):
        doubt = None if declaration.silenced else _doubt_of_agreement(record, declaration)
        return in_doubt(doubt) if doubt else marked(Mark.IN_SYNC)
    what, these = (
        ("version", "this version and its weights") if declaration.traffic else ("image", "these images")
    )
    if follows:
        return marked(Mark.ABSORBED, f"it reads the deployed {what} from our parameters")
    if declaration.silenced:
        return marked(Mark.ABSORBED, "a tag on the resource says that the drift is intended")
    # Only something else can have registered a later revision than Terraform's.
    if declaration.is_left_alone or 0 < declaration.revision < (
        revision_of(declaration.task_definition or "") or 0
    ):
        return in_doubt(Doubt.LEFT_ALONE)
    if _is_terraforms_to_change(record, declaration, set(behind) - declaration.following, now):
        return in_doubt(Doubt.OWN_DEPLOY)
    if set(behind) <= set(declaration.follows):
        why = "it may read our parameters only for a label, and the next apply may then"
        return marked(Mark.AT_RISK, f"{why} put {these} back")
    return marked(Mark.AT_RISK, f"the next apply may put {these} back")


def _is_terraforms_to_change(
    record: Record, declaration: StateDeclaration, behind: set[str], now: float
) -> bool:
    """Terraform deployed what runs, and its state is still to be written or has gone on since."""
    deploy, deployed = record.standing_deploy, record.release.artifacts
    if deploy is None or any(
        deployer_of(record.deploys, name, deployed[name]) is not Deployer.TOOL for name in behind
    ):
        return False
    return now < deploy.started_at + APPLY_TAKES or declaration.held_since > deploy.started_at


def _doubt_of_agreement(record: Record, declaration: StateDeclaration) -> Doubt | None:
    """A state that agrees speaks for the configuration only if Terraform deployed what it holds."""
    held = declaration.artifacts.items() & record.release.artifacts.items()
    held = {(name, artifact) for name, artifact in held if name not in declaration.following}

    def has_them(deploy: Deploy) -> bool:
        return held <= deploy.release.artifacts.items()

    stood = [deploy for deploy in record.deploys if deploy.outcome is not Outcome.ROLLED_BACK]
    own = [deploy for deploy in stood if deploy.by and deploy.by.tool]
    if not (declaration.is_refreshed and held) or (own and has_them(own[-1])):
        return None
    last, carrying = record.drift, list(takewhile(has_them, reversed(stood)))
    was_copied = bool(last and last.doubt is Doubt.COPIED and last.artifacts == declaration.artifacts)
    if len(carrying) in (0, len(stood)):
        # The record does not go back to the deploy that brought them.
        return Doubt.COPIED if was_copied else None
    arrival = carrying[-1]
    if declaration.held_since < int(arrival.started_at):
        return None
    if arrival.by:
        return Doubt.COPIED
    # With no trail, the sign of Terraform's own deploy is a state that follows it at once.
    if declaration.held_since > arrival.started_at + APPLY_TAKES and (was_copied or record.is_at_risk):
        return Doubt.COPIED
    return (
        Doubt.OWN_DEPLOY
        if declaration.held_since > (arrival.ended_at or inf) + STATE_FOLLOWS_WITHIN
        else None
    )
