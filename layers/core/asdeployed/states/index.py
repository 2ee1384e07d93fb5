"""All that is kept of a state: addresses, identities, images and lineage."""

from collections.abc import Set
from dataclasses import dataclass, replace

from asdeployed.model.arns import AccountRegion, family_of, revision_of
from asdeployed.model.documents import strings_at, text_at
from asdeployed.model.ids import Family, Workload
from asdeployed.model.records import StateDeclaration
from asdeployed.platforms import PLATFORMS, RESOURCE_TYPES
from asdeployed.platforms.base import UNKNOWN, DeclaredImages
from asdeployed.platforms.ecs import SERVICE
from asdeployed.states.declarations import Definitions, declared_by, images_of, is_definition
from asdeployed.states.reads import Reads
from asdeployed.states.resources import Resource
from asdeployed.states.state import parse_state

SILENCE_TAG = ("asdeployed:drift", "ignore")
HIDDEN = "a secret hides its images"


@dataclass(frozen=True)
class StateIndex:
    lineage: str = ""
    serial: int = 0
    declarations: tuple[StateDeclaration, ...] = ()
    kinds: tuple[str, ...] = ()
    """The kinds of workload that were looked for."""


def index_state(
    data: bytes, location: str, prefix: str, account_region: AccountRegion, most_bytes: int | None = None
) -> StateIndex:
    """Raises Unreadable. Resources in another account or region are left out."""
    state = parse_state(data, most_bytes)
    reads = Reads(state.resources, prefix)
    definitions = Definitions(
        each for each in state.resources if account_region.holds(text_at(each.attributes, "arn"))
    )
    workloads: dict[Workload, StateDeclaration] = {}
    in_use: set[str] = set()
    for resource in state.resources:
        declared = None if is_definition(resource) else declared_by(resource)
        is_a_workload = declared and (declared.runs_images or declared.traffic or _is_hidden(resource))
        if declared and is_a_workload and account_region.holds(declared.arn):
            in_use.add(family_of(declared.task_definition or ""))
            workloads.setdefault(
                declared.workload, _of_workload(location, resource, declared, definitions, reads)
            )
    for family, resources in definitions.families.items():
        newest = _newest(resources)
        if declared := declared_by(newest):
            workloads[declared.workload] = replace(
                _of_workload(location, newest, declared, definitions, reads),
                task_definition=declared.arn,
                is_shared=family in in_use or bool(reads.marked_beside(newest) - {str(declared.workload)}),
            )
    own = set(map(str, workloads))
    families = [
        _of_family(location, Family(name), _newest(resources), reads, own)
        for name, resources in definitions.families.items()
    ]
    return StateIndex(state.lineage, state.serial, (*workloads.values(), *families), tuple(PLATFORMS))


def _of_workload(
    location: str, resource: Resource, declared: DeclaredImages, definitions: Definitions, reads: Reads
) -> StateDeclaration:
    named = declared.task_definition
    holder, images = resource, declared.images
    if named and (own := definitions.behind(resource, named)):
        holder = _newest(own)
        images = images_of(holder)
    is_bare = bool(named) and revision_of(named or "") is None
    if holder.protection and not (holder is resource or resource.type == SERVICE.name or is_bare):
        # It is given the revision in the state, and not the one that our package would choose.
        holder = replace(holder, protection=None)
    if _is_hidden(holder):
        images = holder.protection.memory.declared if holder.protection else {}
    artifacts = declared.traffic.artifacts if declared.traffic else images
    follows = reads.followed(str(declared.workload), holder, artifacts)
    return StateDeclaration(
        subject=declared.workload,
        state=location,
        address=holder.address,
        images=images,
        follows=follows or (_follows_newest(holder, reads) if is_bare else ()),
        # A bare family pins nothing.
        task_definition=None if is_bare else named or None,
        family=family_of(named) if named and holder is resource else None,
        silenced=_is_silenced(resource) or _is_silenced(holder),
        traffic=declared.traffic,
        is_refreshed=_is_refreshed(holder),
        revision=_plain_revision(holder, reads),
        unproven=reads.unproven(str(declared.workload), holder, images),
        memory=reads.memory_key(str(declared.workload)),
        unreadable=HIDDEN if _is_hidden(holder) and not images else "",
    )


def _of_family(
    location: str, family: Family, definition: Resource, reads: Reads, own: Set[str]
) -> StateDeclaration:
    """For a workload that another state manages."""
    images = images_of(definition)
    others = sorted(reads.read_by(definition) - own)
    follows = {workload: reads.followed(workload, definition, images) for workload in others}
    return StateDeclaration(
        subject=family,
        state=location,
        address=definition.address,
        images=images,
        follows=_follows_newest(definition, reads),
        follows_for={workload: containers for workload, containers in follows.items() if containers},
        silenced=_is_silenced(definition),
        is_refreshed=_is_refreshed(definition),
        revision=_plain_revision(definition, reads),
        unproven=tuple(
            sorted({name for each in others for name in reads.unproven(each, definition, images)})
        ),
        unreadable=HIDDEN if _is_hidden(definition) else "",
    )


def _is_hidden(resource: Resource) -> bool:
    """Pulumi encrypts the whole of a value that has a secret in it."""
    kind, declared = RESOURCE_TYPES[resource.type], declared_by(resource)
    images = declared.images.values() if declared else ()
    return UNKNOWN in (*map(resource.attributes.get, (kind.argument, kind.block)), *images)


def _is_refreshed(holder: Resource) -> bool:
    if is_definition(holder):
        return holder.attributes.get("track_latest") is True
    return RESOURCE_TYPES[holder.type].keeps_revisions is None


def _plain_revision(holder: Resource, reads: Reads) -> int:
    """Our module hands out other revisions than the one that it holds."""
    is_plain = is_definition(holder) and not (holder.protection or reads.marked_beside(holder))
    return revision_of(text_at(holder.attributes, "arn")) or 0 if is_plain else 0


def _follows_newest(holder: Resource, reads: Reads) -> tuple[str, ...]:
    """What a definition takes from its family's newest revision, which a bare family runs."""
    own = declared_by(holder) if is_definition(holder) else None
    return reads.followed(str(own.workload), holder, own.images) if own else ()


def _newest(definitions: list[Resource]) -> Resource:
    return max(definitions, key=lambda definition: revision_of(text_at(definition.attributes, "arn")) or 0)


def _is_silenced(resource: Resource) -> bool:
    tags = strings_at(resource.attributes, "tags_all") | strings_at(resource.attributes, "tags")
    return SILENCE_TAG in tags.items()
