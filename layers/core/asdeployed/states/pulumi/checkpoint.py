"""The resources in a checkpoint of Pulumi's own backend, or in the output of `pulumi stack export`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from asdeployed.model.documents import dig, list_at, text_at
from asdeployed.model.times import parse_time
from asdeployed.platforms.base import UNKNOWN
from asdeployed.states.pulumi import marks, spelling
from asdeployed.states.resources import Protection, Resource, State, Unreadable, bears_on_images

# Any update copies what is live into the outputs, and the next one puts these inputs back.
_DEPLOYING = ("taskDefinition", "imageUri", "sourceConfiguration", "functionVersion", "primaryContainer")


@dataclass(frozen=True)
class Entry:
    """What is kept of a resource while the rest is parsed."""

    resource: Resource
    protection: Protection | None = None
    """If it is a memory, what that gives to its resource."""
    is_current: bool = True


def is_entry(value: Mapping[str, Any]) -> bool:
    return "custom" in value and text_at(value, "urn").startswith("urn:pulumi:")


def entry_of(value: Mapping[str, Any]) -> Entry:
    urn, inputs = value["urn"], object_at(value, "inputs")
    ignored = {path.partition(".")[0] for path in map(str, list_at(value, "ignoreChanges"))}
    held = object_at(value, "outputs") | {
        k: inputs[k] for k in _DEPLOYING if k in inputs and k not in ignored
    }
    is_read = bears_on_images(spelling.resource_type(text_at(value, "type")))
    return Entry(
        resource_of(value, held if is_read else {}),
        marks.protection_in(inputs) if marks.is_ours(urn) else None,
        is_current=not any(map(value.get, ("delete", "external", "pendingReplacement"))),
    )


def resource_of(
    state: Mapping[str, Any], properties: Mapping[str, Any], secret: object = UNKNOWN
) -> Resource:
    """`state` is Pulumi's record of a resource."""
    urn, token = text_at(state, "urn"), text_at(state, "type")
    found = spelling.attributes(token, properties, text_at(state, "id"), secret) if properties else {}
    dependencies = tuple(map(str, list_at(state, "dependencies")))
    named = list_at(state, "propertyDependencies", "taskDefinition") or dependencies
    kind = spelling.resource_type(token)
    return Resource(
        urn,
        "",
        kind,
        found,
        block=urn,
        names=(urn,),
        dependencies=dependencies,
        references=tuple(map(str, named)),
    )


def object_at(document: object, *path: str) -> dict[str, Any]:
    value = dig(document, *path)
    return value if isinstance(value, dict) else {}


def is_checkpoint(document: object) -> bool:
    return (
        isinstance(document, dict)
        and "version" in document
        and bool(document.keys() & {"checkpoint", "deployment"})
    )


def read_checkpoint(document: dict[str, Any]) -> State:
    """`document` has an Entry for each resource. Raises Unreadable."""
    if document["version"] not in (3, 4):
        raise Unreadable("it is in a version of Pulumi's format other than 3 or 4. Upgrade the older program")
    deployment = document.get("deployment") or dig(document, "checkpoint", "latest")
    entries = dig(deployment, "resources") or []
    is_whole = isinstance(deployment, dict | None) and isinstance(entries, list)
    if not is_whole or not all(isinstance(each, Entry) for each in entries):
        raise Unreadable("its list of resources is damaged. Restore it from an earlier version")
    current = [each for each in entries if each.is_current]
    memories = {
        spelling.name_in(each.resource.address): each.protection for each in current if each.protection
    }
    resources = [
        replace(each.resource, protection=marks.protection_of(each.resource.address, memories))
        for each in current
    ]
    # A checkpoint has no serial, so the time of its writing orders it.
    written_at = parse_time(text_at(deployment, "manifest", "time")) or 0
    return State(
        _stack_of(entries[0].resource.address) if entries else "", max(int(written_at), 0), resources
    )


def _stack_of(urn: str) -> str:
    """As `project/stack`."""
    return "/".join(reversed(urn.removeprefix("urn:pulumi:").split("::")[:2]))[:200]
