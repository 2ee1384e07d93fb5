"""An ECS service: whether it stays on its revision, or which one it gets."""

from dataclasses import dataclass, replace
from math import inf

from asdeployed.aws.request_parsing import BadRequest, parse_request
from asdeployed.decisions.recheck import Verdict
from asdeployed.decisions.replacements import replaced_images
from asdeployed.decisions.sources import CannotTell, Deployed
from asdeployed.lookup.deployed import is_as_planned
from asdeployed.lookup.pulumi import codedeploy
from asdeployed.lookup.pulumi.asked import Asked, Edit, Given, workload_of
from asdeployed.lookup.pulumi.task_definitions import Decided, Use
from asdeployed.lookup.questions import IsAsPlanned
from asdeployed.model.arns import family_of, name_of, revision_of
from asdeployed.model.documents import text_at
from asdeployed.model.ids import Workload
from asdeployed.model.notes import Refused
from asdeployed.model.releases import describe_images
from asdeployed.platforms import task_definitions
from asdeployed.platforms.ecs import Ecs
from asdeployed.states.pulumi.spelling import NOT_KNOWN
from asdeployed.storage.codec import decode
from asdeployed.task_definitions.comparison import CONTAINERS, differences

REVISION = "taskDefinition"
_OF_A_ROLLOUT = {"application", "deployment_group", "hooks", "wait_seconds"}


@dataclass(frozen=True)
class Choice:
    revision: str
    """NOT_KNOWN in a preview that registers it."""
    live: str | None = None
    warning: str = ""


def decide(asked: Asked) -> Given:
    if REVISION not in asked.inputs:
        return Given()
    workload = workload_of(asked.last) or _named(asked)
    definition = _definition(asked, workload)
    if definition is None:
        warning = "It is not protected, since its task definition is not one that this program protects."
        if REVISION in asked.question.ignoring:
            return Given(warnings=[warning])
        choice = _from_elsewhere(asked, workload)
        choice = replace(choice, warning=warning + choice.warning)
    elif workload and (use := definition.uses.get(str(workload))):
        choice = _as_decided(asked, workload, definition, use)
    else:
        choice = _newly_given(asked, workload, definition)

    if definition:
        asked = _with_options_of(asked, definition)
    if choice.live not in (None, choice.revision):
        asked.require_not_ignored((REVISION,))
    given = Given(
        edits=[] if choice.revision == NOT_KNOWN else [Edit((REVISION,), _so_that_it_is_sent(asked, choice))],
        ignore_changes=asked.ignoring([REVISION] if choice.revision == choice.live else [], (REVISION,)),
        warnings=[choice.warning] if choice.warning else [],
    )
    if workload and codedeploy.controls(asked):
        return codedeploy.with_rollout(asked, given, workload, choice.revision, choice.live)
    return given


def _with_options_of(asked: Asked, definition: Decided) -> Asked:
    own = asked.question.own_options
    if asked.question.name != definition.name and (unused := sorted(own.keys() - _OF_A_ROLLOUT)):
        raise BadRequest(
            f"{unused[0]} has no effect on a service. Give it to its task definition, {definition.name}."
        )
    return replace(asked, question=replace(asked.question, own_options=definition.options | own))


def _named(asked: Asked) -> Workload | None:
    cluster = asked.known("cluster") if "cluster" in asked.inputs else "default"
    return Ecs.workload(name_of(cluster), asked.known("name")) if cluster and asked.known("name") else None


def _definition(asked: Asked, workload: Workload | None) -> Decided | None:
    """It may also wait for others, such as a migration's."""
    definitions = [decode(Decided, each) for each in asked.question.definitions]
    if given := asked.known(REVISION):
        return next(
            (e for e in definitions if family_of(given) in (e.family, family_of(e.last_revision))), None
        )
    return max(definitions, key=lambda each: str(workload) in each.uses, default=None)


def _as_decided(asked: Asked, workload: Workload, definition: Decided, use: Use) -> Choice:
    live = use.revision if use.recheck and use.recheck["was_live"] else None
    if use.recheck and not asked.question.is_preview:
        question = parse_request(IsAsPlanned, {k: v for k, v in use.recheck.items() if k != "question"})
        if is_as_planned(asked.observer, question)["answer"] is Verdict.DEPLOYED:
            raise Refused(
                "deployed",
                f"{workload} was deployed during this update, which could undo that. Run it again.",
            )
    if use.is_as_configured and use.revision:
        return Choice(use.revision, live)
    return _registered(asked, definition, live)


def _registered(asked: Asked, definition: Decided, live: str | None) -> Choice:
    """The revision that the program gives. With --target, it can be an old one from the state."""
    given = asked.known(REVISION)
    # Until the update, a family's name still means its old revision.
    if not (given and definition.containers) or (asked.question.is_preview and revision_of(given) is None):
        return Choice(NOT_KNOWN, live)
    if (revision := task_definitions.read_if_any(asked.aws, given)) is None:
        raise CannotTell(f"ECS has no task definition {name_of(given)}. Run `pulumi refresh`.")
    arn, wanted = revision["taskDefinitionArn"], {**revision, CONTAINERS: definition.containers}
    if live and arn == definition.last_revision and differences(wanted, revision, task_definitions.model()):
        why = f"Its task definition, {definition.name}, was left out of this update, so it stays as it is."
        return Choice(live, live, f"{why} With --target, name it and the resources of ours beside them.")
    if replaced := replaced_images(definition.images, {e["name"]: e["image"] for e in revision[CONTAINERS]}):
        raise Refused(
            "stale_revision",
            f"It would get {name_of(arn)}, which has {describe_images(replaced)}. Update its task "
            f"definition, {definition.name}, together with it, and give it that one's `arn`.",
        )
    return Choice(arn, live)


def _newly_given(asked: Asked, workload: Workload | None, definition: Decided) -> Choice:
    """The task definition was decided without this service, which is new, or had another."""
    before = _observed(asked, workload, definition) or _predecessor(asked, definition)
    running = before.release.images if before else {}
    replaced = {
        k: v for k, v in replaced_images(running, definition.images).items() if k not in definition.meant
    }
    if before and replaced:
        cluster, service = before.workload.names
        raise Refused(
            "other_images",
            f"{before.workload} {'runs' if before.is_live else 'last ran'} {describe_images(running)}, and "
            f"the task definition {definition.name} has {describe_images(replaced)}. To carry its images "
            "over, give "
            f'{definition.name} the options cluster = "{cluster}" and service = "{service}" for one apply.',
        )
    live = before.release.task_definition if before and before.is_live and asked.last else None
    # While a task definition has nothing to ship, its own revision is an old one.
    settled = (each.revision for each in definition.uses.values() if each.is_as_configured)
    revision = next(filter(None, settled), None)
    return Choice(revision, live) if revision else _registered(asked, definition, live)


def _observed(asked: Asked, workload: Workload | None, definition: Decided) -> Deployed | None:
    try:
        return asked.observer.observe(workload).deployed if workload else None
    except CannotTell:
        if definition.images.keys() - definition.meant:
            raise
        return None


def _predecessor(asked: Asked, definition: Decided) -> Deployed | None:
    """The family's newest revision may be one that its last service was rolled back from."""
    use = definition.uses.get(f"ecs-family/{definition.family}")
    if asked.last or not (use and use.revision):
        return None
    records = (each.record for each in asked.observer.records.load_all(f"{Ecs.kind}/").values())
    ran_it = [e for e in records if e and family_of(e.release.task_definition or "") == definition.family]
    newest = max(ran_it, key=lambda each: each.deploys[-1].recorded_at, default=None)
    return asked.observer.observe(newest.workload).deployed if newest else None


def _from_elsewhere(asked: Asked, workload: Workload | None) -> Choice:
    """With no memory of it, nothing tells a release from a revert, so neither is let through."""
    given = asked.known(REVISION)
    deployed = asked.observer.observe(workload).deployed if workload and asked.last else None
    live = deployed.release.task_definition if deployed and deployed.is_live else None
    if not (deployed and live and given):
        return Choice(given or NOT_KNOWN, live)
    # A refresh overwrites the last input, and then only its number shows that it is nothing new.
    is_older = family_of(given) == family_of(live) and (revision_of(given) or inf) < (revision_of(live) or 0)
    if is_older or (given == text_at(asked.last, "inputs", REVISION) and revision_of(given)):
        return Choice(live, live, f" It stays on {name_of(live)}.")
    arn, images = task_definitions.describe(asked.aws, given)
    if replaced := replaced_images(deployed.release.images, images):
        raise Refused(
            "other_images",
            f"{workload} runs {describe_images(deployed.release.images)}, and would get "
            f"{describe_images(replaced)} from a task definition that this program does not protect. "
            "Declare that one here, or if you mean it, name the service in `unprotected`.",
        )
    return Choice(arn, live)


def _so_that_it_is_sent(asked: Asked, choice: Choice) -> str:
    """A state that was not refreshed may hold the revision already. Its other spelling is still a change."""
    is_held = choice.revision == text_at(asked.last, "outputs", REVISION)
    return (
        name_of(choice.revision)
        if is_held and choice.live not in (None, choice.revision)
        else choice.revision
    )
