"""What our packages leave in a Pulumi stack: a memory that is named after each resource that they protect.

A resource cannot depend on it, since the engine registers nothing while a transform runs.
"""

import json
from collections.abc import Mapping, Set

from asdeployed.model.documents import list_at, text_at
from asdeployed.states.markers import parsed_json
from asdeployed.states.pulumi.spelling import APP_RUNNER, FUNCTION, SERVICE, TASK_DEFINITION, name_in
from asdeployed.states.resources import Protection
from asdeployed.storage.layout import MAX_VALUE_BYTES
from asdeployed.storage.memories import parse_memory

_OURS = "asdeployed-"
_STARTS = {
    APP_RUNNER: f"{_OURS}memory-apprunner-",
    FUNCTION: f"{_OURS}memory-function-",
    TASK_DEFINITION: f"{_OURS}memory-task-",
    SERVICE: f"{_OURS}rollout-",
}
_LONGEST_DESCRIPTION = 1024


def companion_name(token: str, name: str) -> str:
    """That of a resource's memory, or of a service's rollout. Empty for a type that has neither."""
    return _STARTS[token] + name if token in _STARTS else ""


def is_ours(urn: str) -> bool:
    return name_in(urn).startswith(tuple(_STARTS.values()))


def protection_of(urn: str, memories: Mapping[str, Protection]) -> Protection | None:
    """`memories` are by their own names."""
    token = "".join(urn.split("::")[2:3]).rpartition("$")[2]
    return memories.get(companion_name(token, name_in(urn)))


def description(fixed: Set[str], variables: Set[str]) -> str:
    """Of the memory's parameter. Without the variables, `check` only doubts more."""
    text = json.dumps({"fixed": sorted(fixed), "variables": sorted(variables)})
    return text if len(text) <= _LONGEST_DESCRIPTION else json.dumps({"fixed": sorted(fixed)})


def protection_in(inputs: object) -> Protection | None:
    """Given those of a memory's parameter."""
    described = parsed_json(text_at(inputs, "description"))
    fixed, variables = (frozenset(map(str, list_at(described, name))) for name in ("fixed", "variables"))
    text = text_at(inputs, "insecureValue")
    memory = parse_memory(text) if len(text) <= MAX_VALUE_BYTES else None
    return Protection(fixed, variables, memory) if memory else None
