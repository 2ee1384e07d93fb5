"""Whose each deployed image is, and which names the ECS module keeps for a release."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from asdeployed.aws.errors import AWS_ERRORS
from asdeployed.decisions.owners import Owner, owners_of
from asdeployed.model.ids import Workload
from asdeployed.model.memory import Memory
from asdeployed.model.records import Record, Status
from asdeployed.platforms import PLATFORMS, task_definitions
from asdeployed.storage.memories import Memories
from asdeployed.task_definitions.names import kept_names
from asdeployed_cli import output
from asdeployed_cli.connection import Connection
from asdeployed_cli.failures import explain

ECS_CALLS_PER_SECOND = PLATFORMS["ecs"].rates["ecs"].command_line


@dataclass(frozen=True)
class Ownership:
    owners: dict[str, Owner | None]
    kept: list[str] | None
    """None where that could not be read."""


def read_ownership(
    connection: Connection, records: Sequence[Record], warn: Callable[[str], None] = output.warn
) -> dict[Workload, Ownership]:
    """What cannot be read is warned of, and left unknown."""
    memories: dict[str, list[Memory]] = defaultdict(list)
    kept: dict[Workload, list[str]] = {}
    try:
        for memory in Memories(connection.parameters, connection.prefix).all() if records else ():
            memories[memory.workload].append(memory)
        kept = _kept(connection, records, memories)
    except AWS_ERRORS as error:
        warn(f"What the modules remember and keep could not be read. {explain(error)}")
    return {
        each.workload: Ownership(owners_of(each, memories[str(each.workload)]), kept.get(each.workload))
        for each in records
    }


def _kept(
    connection: Connection, records: Sequence[Record], memories: dict[str, list[Memory]]
) -> dict[Workload, list[str]]:
    aws = connection.aws.paced(connection.clock, {"ecs": ECS_CALLS_PER_SECOND})
    kept: dict[Workload, list[str]] = {record.workload: [] for record in records}
    naming = [
        (record, revision, memory)
        for record in records
        if record.status is not Status.DELETED and (revision := record.release.task_definition)
        for memory in memories[str(record.workload)]
        if memory.names is not None
    ]
    for record, revision, memory in output.with_progress(naming, "Reading task definitions", len(naming)):
        if definition := task_definitions.read_if_any(aws, revision):
            kept[record.workload] = sorted({*kept[record.workload], *kept_names(memory, definition)})
    return kept
