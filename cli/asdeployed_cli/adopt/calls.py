"""The inputs of a call of our modules that follow from the code around it, whoever wrote the call."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from asdeployed.model.releases import Release
from asdeployed_cli.adopt.estate import Held
from asdeployed_cli.adopt.modules import COMPAT, IMAGES, twin_of
from asdeployed_cli.adopt.outcomes import Outcome, Result
from asdeployed_cli.adopt.recipes.waiting import waiting_for
from asdeployed_cli.adopt.sites import Site, site_at
from asdeployed_cli.adopt.survey import Survey
from asdeployed_cli.hcl import references
from asdeployed_cli.hcl.bodies import Body
from asdeployed_cli.hcl.expressions import elements
from asdeployed_cli.hcl.folders import CannotEdit
from asdeployed_cli.hcl.graph import Graph, Node, Scope
from asdeployed_cli.hcl.references import Reference

KEEP = {"on_conflict": '"keep"'}
MANY = 5
"""From this many workloads in a root, one is often deployed while the root is being applied."""
_HOLD_IMAGES = ("apprunner", "batch", "ecs-family", "lambda")
"""For other kinds, terraform/images/recheck.tf stops the whole apply whatever it is told."""
_HASH_OUTPUT = "lambda_function_source_code_hash"
# Each of these gives whatever was last pushed or deployed.
_FOLLOWING_READS = ("aws_ecr_images", "aws_ecs_container_definition", "aws_ecs_task_definition")
_FOLLOWS_PUSHES = 'Its image comes from a read that follows pushes, so it has on_conflict = "keep".'


def complete(survey: Survey, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Adds what each call lacks. A call is edited before the next is looked at, so none closes a cycle."""
    graph = survey.graph
    by_block: dict[Site, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        if outcome.call and outcome.takes_inputs and graph.folder(outcome.call.scope):
            by_block[site_at(graph, outcome.call)].append(outcome)
    ours = {each.call for each in outcomes if each.call}
    notes: dict[Held, tuple[str, ...]] = {}
    sizes = Counter(each.planned.root for each in survey.running)
    for own in by_block.values():
        is_new = all(each.result is Result.PROPOSED and not _has_our_module(each.held) for each in own)
        is_crowded = is_new and any(sizes[each.held.planned.root] >= MANY for each in own)
        notes |= dict.fromkeys((each.held for each in own), tuple(_complete(survey, own, ours, is_crowded)))
    return [each.noting(*notes.get(each.held, ())) for each in outcomes]


def _can_stop_changes_only(twin: str, outcomes: Sequence[Outcome]) -> bool:
    if twin.startswith(COMPAT):
        return False
    return not twin.endswith(IMAGES) or any(each.held.workload.kind in _HOLD_IMAGES for each in outcomes)


def _has_our_module(held: Held) -> bool:
    return any(each.workload == str(held.workload) for each in held.planned.data_sources.our_modules.values())


def add(graph: Graph, call: Node, inputs: Mapping[str, str]) -> set[str]:
    """Those that the call does not have. Returns their names."""
    folder, block = graph.folder(call.scope), graph.block(call)
    new = {name: value for name, value in inputs.items() if block and not block.get(name)}
    if folder and block and new:
        folder.replace(call.header, block.with_values(new))
    return set(new)


def _complete(
    survey: Survey, outcomes: Sequence[Outcome], ours: set[Node], is_crowded: bool
) -> Iterator[str]:
    graph = survey.graph
    calls = sorted({each.call for each in outcomes if each.call})
    scope, block = calls[0].scope, graph.block(calls[0])
    if block is None:
        return
    workloads, holders = _blocks_of(survey, outcomes, scope)
    waiting = waiting_for(graph, calls, workloads, ours | holders)
    follows = [_follows_pushes(graph, each.scope, block) for each in calls]
    inputs = {**(KEEP if all(follows) else {}), **({"after": waiting.after} if waiting.after else {})}
    if is_crowded and _can_stop_changes_only(twin_of(block), outcomes):
        # A deploy of one workload then does not stop the changes to the others.
        inputs["recheck"] = '"changes"'
    running = survey.running[outcomes[0].held]
    is_zip = isinstance(running, Release) and not running.images
    if is_zip and (package := _package_hash(graph, scope, block)):
        inputs["source_code_hash"] = package
    if "on_conflict" in add(graph, calls[0], inputs):
        yield _FOLLOWS_PUSHES
    elif any(follows) and not block.get("on_conflict"):
        yield (
            f"Some calls of its module read an image that follows pushes. Give {calls[0].address} "
            'on_conflict = "keep" for those, or a push may stop the plan.'
        )
    if waiting.too_late:
        yield (
            f"The check at apply time comes before {', '.join(waiting.too_late)}, which uses our module's "
            "outputs, so a deploy during that step can be undone."
        )


def _blocks_of(survey: Survey, outcomes: Sequence[Outcome], scope: Scope) -> tuple[set[Node], set[Node]]:
    """Those beside the call: of the workloads, and of their task definitions."""
    workloads, holders = set(), set()
    for held in (each.held for each in outcomes):
        with suppress(CannotEdit):
            if (own := survey.locate(held, holder=False)).node.scope == scope:
                workloads.add(own.node)
            holders.add(survey.locate(held).node)
    return workloads, holders


def _follows_pushes(graph: Graph, scope: Scope, call: Body) -> bool:
    given = call.get("bootstrap_images") or call.get("container_definitions") or "null"
    sources = (each for image in _images_in(given) for each in graph.sources(scope, image))
    return any(_gives_the_newest(graph.block(node), reference) for node, reference in sources)


def _gives_the_newest(read: Body | None, reference: Reference) -> bool:
    """A read of the digest of one tag does not: that is a way for Terraform to deploy."""
    match read.header[:2] if read else None:
        case ("data", "aws_ecr_image") if read:
            return read.get("most_recent") not in (None, "false") and not read.get("image_tag")
        case ("data", "aws_ecr_repository"):
            return ".most_recent_image_tags" in reference
        case ("data", kind):
            return kind in _FOLLOWING_READS
    return False


def _images_in(given: str) -> list[str]:
    """The whole, unless it is a list of containers that is written out."""
    containers = [Body.of_object(each) for each in elements(given) or ()]
    return [(each and each.get("image")) or given for each in containers] or [given]


def _package_hash(graph: Graph, scope: Scope, call: Body) -> str | None:
    """Of the function whose version the alias is given."""
    for *owner, last in references.in_expression(call.get("bootstrap_version") or "null"):
        node = graph.node_of(scope, owner) if owner[1:] else None
        block = node and graph.block(node)
        if not (node and block):
            continue
        if node.header[1] == "aws_lambda_function" and last == ".version" and block.get("source_code_hash"):
            return "".join([*owner, ".source_code_hash"])
        if owner[0] == "module" and graph.block(Node((*scope, owner[1][1:]), ("output", _HASH_OUTPUT))):
            return "".join([*owner, f".{_HASH_OUTPUT}"])
    return None
