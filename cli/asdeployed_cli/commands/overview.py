"""`asdeployed status` over several places, as one list or as a comparison."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from asdeployed.model.records import Record, Status
from asdeployed_cli import naming, output
from asdeployed_cli.commands import status
from asdeployed_cli.commands.comparison import Row, Standing, line_up
from asdeployed_cli.commands.readings import Reading, read_all
from asdeployed_cli.failures import Failure
from asdeployed_cli.places import Places

PARTLY_READ = 2


@dataclass(frozen=True)
class Form:
    compares: bool
    as_json: bool
    as_markdown: bool

    def __post_init__(self) -> None:
        if self.as_markdown and (self.as_json or not self.compares):
            raise Failure("--markdown goes with --compare, and not with --json.")


def run(places: Places, selector: str | None, filters: status.Filters, form: Form, exit_code: bool) -> int:
    def is_wanted(record: Record) -> bool:
        return filters.admit(record) and (selector is None or _matches(record, selector))

    if form.compares and not places.are_several:
        raise Failure(
            "--compare needs several places. Repeat --profile or --region, or give a pattern of profiles."
        )
    connections = places.every()
    readings = read_all(connections, with_owners=not form.compares)
    if form.compares:
        shown = _compare(readings, is_wanted, form)
    else:
        shown = _list(readings, is_wanted, form, connections[0].clock.now())
    for reading in readings:
        doubts = (
            [f"This may be out of date. {reading.doubt} Run `asdeployed doctor`."] if reading.doubt else []
        )
        for warning in (*reading.warnings, *doubts):
            output.warn(f"{reading.name}: {warning}")
        if reading.error:
            output.tell(output.line(output.coloured("error"), f": {reading.name}: {reading.error}"))
    if any(each.error for each in readings):
        return PARTLY_READ
    has_problem = any(each.doubt for each in readings) or any(map(status.needs_attention, shown))
    return 1 if exit_code and has_problem else 0


def _matches(record: Record, selector: str) -> bool:
    workload = record.workload
    return (
        fnmatchcase(str(workload), selector)
        or selector == workload.names[-1]
        or naming.identify(selector) == workload
    )


def _show_json(readings: Sequence[Reading], **fields: object) -> None:
    places = [
        each.where | {"current": not (each.doubt or each.error), "error": each.error} for each in readings
    ]
    output.show_json(current=all(each["current"] for each in places), places=places, **fields)


def _list(
    readings: Sequence[Reading], is_wanted: Callable[[Record], bool], form: Form, now: float
) -> list[Record]:
    found = [
        (place, each, place.ownership[each.workload])
        for place in readings
        for each in place.records
        if is_wanted(each)
    ]
    if form.as_json:
        differing = {place.name: status.differing_in(place.records) for place in readings}
        workloads = [
            place.where | status.json_of(record, ownership, None, differing[place.name][record.workload])
            for place, record, ownership in found
        ]
        _show_json(readings, workloads=workloads)
    elif found:
        headings = ["PLACE", *status.headings_for(ownership for *_, ownership in found)]
        rows = [
            [place.name, *status.row_of(record, ownership, now)][: len(headings)]
            for place, record, ownership in found
        ]
        output.show(output.table(rows, headings, folding={1, 2, 6, 8}))
    else:
        output.tell("No workload matches in the places that were read.")
    return [record for _, record, _ in found]


def _compare(readings: Sequence[Reading], is_wanted: Callable[[Record], bool], form: Form) -> list[Record]:
    """A row is shown whole if any of its workloads is wanted."""
    rows = line_up([each.records for each in readings])
    rows = [row for row in rows if any(is_wanted(each.record) for each in row.entries.values())]
    rows.sort(key=lambda row: (_is_in_step(row, readings), row.title))
    if form.as_json:
        _show_json(readings, applications=[_as_json(row, readings) for row in rows])
    elif form.as_markdown:
        output.write(_as_markdown(rows, readings))
    elif rows:
        cells = [[row.title, *(_as_text(*each) for each in _cells(row, readings))] for row in rows]
        headings = ["APPLICATION", *(output.printable(each.name) for each in readings)]
        output.show(output.table(cells, headings, folding=set(range(len(headings)))))
    else:
        output.tell("No workload matches in the places that were read.")
    return [each.record for row in rows for each in row.entries.values()]


def _is_in_step(row: Row, readings: Sequence[Reading]) -> bool:
    return all(version and not words for version, words in _cells(row, readings))


def _cells(row: Row, readings: Sequence[Reading]) -> list[tuple[str, list[str]]]:
    """For each place, the version, and words for whatever should stand out."""
    standings, cells = row.standings(), []
    for place, reading in enumerate(readings):
        if (entry := row.entries.get(place)) is None:
            cells.append(("", ["unread"] if reading.error else []))
            continue
        record, standing = entry.record, standings[place]
        words: list[str] = [] if standing in (None, Standing.SAME) else [str(standing)]
        words += [] if record.status is Status.DEPLOYED else [record.status]
        words += ["at_risk"] if record.is_at_risk else ["unknown"] if record.may_be_copied else []
        words += [each.kind for each in record.findings]
        version = entry.version if entry.repository == row.repository else entry.image
        version = re.sub(
            "(?<=sha256:[0-9a-f]{12})[0-9a-f]+", "", version or str(record.release.traffic or "latest")
        )
        cells.append((version, list(dict.fromkeys(words))))
    return cells


def _as_text(version: str, words: list[str]) -> output.Cell:
    parts = [part for word in words for part in (" ", output.coloured(word))]
    return output.line(version or "-", *parts)


def _as_markdown(rows: Sequence[Row], readings: Sequence[Reading]) -> str:
    def code(text: str) -> str:
        # A bar ends a table's cell even inside a code span, and a backslash before it would undo ours.
        return output.code(text.replace("\\", "/").replace("|", "\N{BROKEN BAR}"))

    def cell(version: str, words: list[str]) -> str:
        return " ".join([code(version) if version else "-", *(f"**{word}**" for word in words)])

    lines = [["Application", *(code(each.name) for each in readings)], ["---"] * (len(readings) + 1)]
    lines += [[code(row.title), *(cell(*each) for each in _cells(row, readings))] for row in rows]
    troubles = [(each, each.error or each.doubt or "") for each in readings if each.error or each.doubt]
    notes = [
        f"\n{code(each.name)} {'was not read' if each.error else 'may be out of date'}: {code(why)}\n"
        for each, why in troubles
    ]
    return "".join([*(f"| {' | '.join(line)} |\n" for line in lines), *notes])


def _as_json(row: Row, readings: Sequence[Reading]) -> dict[str, object]:
    standings = row.standings()
    workloads = [
        readings[place].where
        | {
            "workload": str(entry.record.workload),
            "standing": standings[place],
            "status": entry.record.status,
            "images": entry.record.images,
            "digests": entry.record.digests,
            "drift": status.drift_of(entry.record).mark,
            "findings": [each.kind for each in entry.record.findings],
        }
        for place, entry in row.entries.items()
    ]
    return {"repository": row.repository or None, "workloads": workloads}
