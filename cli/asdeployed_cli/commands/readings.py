"""Reading many places at once. Trouble in one stays there."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace

from asdeployed.model.ids import Workload
from asdeployed.model.records import Record
from asdeployed_cli import output
from asdeployed_cli.commands.heartbeat import problem_with, read_heartbeat
from asdeployed_cli.commands.owners import Ownership, read_ownership
from asdeployed_cli.connection import Connection
from asdeployed_cli.failures import explain

AT_ONCE = 32


@dataclass
class Reading:
    profile: str | None
    account: str | None = None
    region: str | None = None
    records: list[Record] = field(default_factory=list)
    ownership: dict[Workload, Ownership] = field(default_factory=dict)
    doubt: str | None = None
    """Why the records may be out of date."""
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    name: str = ""
    """What tells it from the other places."""

    @property
    def where(self) -> dict[str, str | None]:
        return {"place": self.name, "profile": self.profile, "account": self.account, "region": self.region}


def read_all(connections: Sequence[Connection], with_owners: bool) -> list[Reading]:
    """In the order given. A place that two profiles lead to counts once."""
    with ThreadPoolExecutor(AT_ONCE) as pool:
        pending = [pool.submit(_read, each, with_owners) for each in connections]
        for _ in output.with_progress(as_completed(pending), "Reading places", len(pending), every=10):
            pass
    readings: dict[object, Reading] = {}
    for reading in (each.result() for each in pending):
        readings.setdefault(id(reading) if reading.error else (reading.account, reading.region), reading)
    has_regions = len({each.region for each in readings.values()} - {None}) > 1
    return [replace(each, name=_name(each, has_regions)) for each in readings.values()]


def _name(reading: Reading, has_regions: bool) -> str:
    if reading.profile and not has_regions:
        return reading.profile
    return "/".join(filter(None, [reading.profile, reading.region])) or "default"


def _read(connection: Connection, with_owners: bool) -> Reading:
    reading = Reading(connection.profile, region=connection.given_region)
    try:
        reading.region = connection.region
        reading.account = connection.account_region.account
        records = list(connection.recorded.values())
        reading.doubt = problem_with(read_heartbeat(connection), connection.clock.now())
        reading.ownership = (
            read_ownership(connection, records, reading.warnings.append) if with_owners else {}
        )
        reading.records = records
    except Exception as error:
        reading.error = explain(error) or f"{type(error).__name__}. Please report this."
    return reading
