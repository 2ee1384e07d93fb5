"""`asdeployed status`: what each workload is deployed with, and whether Terraform would revert it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from asdeployed.aws.errors import AWS_ERRORS
from asdeployed.decisions.deploys import note_newest_revision
from asdeployed.model.arns import family_of, name_of
from asdeployed.model.ids import Family, Workload
from asdeployed.model.images import parse_ecr_image
from asdeployed.model.records import Drift, Mark, Record, Status
from asdeployed.model.releases import Images, describe_images
from asdeployed.model.times import format_time
from asdeployed.platforms import PLATFORMS, task_definitions
from asdeployed.platforms.ecr import Registry
from asdeployed.reconcile import announce
from asdeployed.storage.layout import traffic_fields
from asdeployed_cli import output
from asdeployed_cli.commands.discovery import record_of
from asdeployed_cli.commands.heartbeat import problem_with, read_heartbeat
from asdeployed_cli.commands.owners import Ownership, read_ownership
from asdeployed_cli.connection import Connection
from asdeployed_cli.failures import Failure, explain

NO_SOURCE = Drift(Mark.UNKNOWN, "no state is indexed. Set StateSources, or use `asdeployed state push`")


@dataclass(frozen=True)
class Filters:
    statuses: Sequence[str]
    marks: Sequence[str]
    only_findings: bool

    def __post_init__(self) -> None:
        for option, given, valid in (("--status", self.statuses, Status), ("--drift", self.marks, Mark)):
            if not set(given) <= set(valid):
                raise Failure(f"{option} takes one of {', '.join(valid)}.")

    def admit(self, record: Record) -> bool:
        return (
            (not self.statuses or record.status in self.statuses)
            and (not self.marks or drift_of(record).mark in self.marks)
            and (not self.only_findings or needs_attention(record))
        )


@dataclass(frozen=True)
class Waiting:
    """What is ready to be deployed, and has not been."""

    revision: str | None
    pushes: Images


def run(
    connection: Connection, selector: str | None, filters: Filters, exit_code: bool, as_json: bool
) -> int:
    is_one = selector is not None and "*" not in selector
    if selector is not None and is_one:
        records = [record_of(connection, selector)]
    else:
        records = [
            each for each in connection.recorded.values() if fnmatchcase(str(each.workload), selector or "*")
        ]
    records = list(filter(filters.admit, records))
    waiting = _waiting(connection, records[0]) if is_one and records else None
    now = connection.clock.now()
    doubt = problem_with(read_heartbeat(connection), now, records[0].workload if waiting else None)
    differing = differing_in(
        _users_of_family(connection, records[0]) if waiting else connection.recorded.values()
    )
    ownership = read_ownership(connection, records)

    if as_json:
        output.show_json(
            current=not doubt,
            workloads=[
                json_of(each, ownership[each.workload], waiting, differing[each.workload]) for each in records
            ],
        )
    elif waiting:
        _show_one(records[0], ownership[records[0].workload], waiting, differing[records[0].workload], now)
    elif records:
        _show_list(records, ownership, now)
        for family in sorted({_family(each) for each in records if differing[each.workload]}):
            output.tell(f"The workloads of the family {family} run different images.")
    elif connection.recorded:
        output.tell("No workload matches.")
    else:
        output.tell("No workload is recorded. `asdeployed sync` looks for them now.")
    if doubt:
        output.warn(f"This may be out of date. {doubt} Run `asdeployed doctor`.")
    return 1 if exit_code and (doubt or any(map(needs_attention, records))) else 0


def drift_of(record: Record) -> Drift:
    return record.drift or NO_SOURCE


def needs_attention(record: Record) -> bool:
    return (
        bool(record.findings) or record.is_at_risk or record.may_be_copied or record.status is Status.FAILED
    )


def _deployed_at(record: Record) -> float:
    deploy = record.standing_deploy
    return deploy.started_at if deploy else record.release.started_at or record.live_since


def _deployed_by(record: Record) -> str | None:
    deploy = record.standing_deploy
    return deploy.by.actor if deploy and deploy.by else None


def _family(record: Record) -> str:
    return "" if record.status is Status.DELETED else family_of(record.release.task_definition or "")


def _users_of_family(connection: Connection, record: Record) -> list[Record]:
    """The records of the workloads that run its family, itself among them."""
    users = connection.records.users_of(Family(_family(record))) if _family(record) else []
    return [found for user in users if (found := connection.records.load(user).record)]


def differing_in(records: Iterable[Record]) -> dict[Workload, list[Record]]:
    """For each, the others that run its family with other images. One configuration cannot hold both."""
    by_family = defaultdict(list)
    for record in filter(_family, records):
        by_family[_family(record)].append(record)
    differing = defaultdict(list)
    for family in by_family.values():
        for record in family:
            differing[record.workload] = [other for other in family if other.images != record.images]
    return differing


def _waiting(connection: Connection, record: Record) -> Waiting:
    """Read live: with no trail, the table never hears of a registration."""
    if record.status is Status.DELETED:
        return Waiting(None, {})
    pushes = {}
    try:
        if record.release.task_definition:
            newest = task_definitions.newest_revision(connection.aws, record.release.task_definition)
            others = [
                each
                for each in _users_of_family(connection, record)
                if not PLATFORMS[each.workload.kind].follows_family
            ]
            is_anothers = any(
                deploy.release.task_definition == newest for each in others for deploy in each.deploys
            )
            record = note_newest_revision(record, None if is_anothers else newest)
        pushes = dict(_newer_pushes(connection, record))
    except AWS_ERRORS as error:
        output.warn(f"What is waiting to be deployed could not be read. {explain(error)}")
    return Waiting(record.waiting_revision, pushes)


def _newer_pushes(connection: Connection, record: Record) -> Iterator[tuple[str, str]]:
    registry, account_region = (
        Registry(connection.aws, connection.account_region, whole_repositories=True),
        connection.account_region,
    )
    for container, reference in record.images.items():
        image = parse_ecr_image(reference)
        if image is None or (image.account, image.region) != (account_region.account, account_region.region):
            continue
        last = registry.last_push(image.repository, reference)
        if last and (registry.pushed_at(last) or 0) > (registry.pushed_at(reference) or _deployed_at(record)):
            # The host as the workload spells it, which is right in any partition.
            yield container, f"{reference.partition('/')[0]}/{last.partition('/')[2]}"


def _show_list(records: list[Record], ownership: dict[Workload, Ownership], now: float) -> None:
    headings = headings_for(ownership.values())
    rows = [row_of(record, ownership[record.workload], now)[: len(headings)] for record in records]
    output.show(output.table(rows, headings, folding={0, 1, 5, 7}))


def headings_for(ownership: Iterable[Ownership]) -> list[str]:
    headings = ["WORKLOAD", "IMAGE", "STATUS", "DRIFT", "AGE", "FINDINGS", "OWNER"]
    return [*headings, "KEPT"] if any(each.kept for each in ownership) else headings


def row_of(record: Record, ownership: Ownership, now: float) -> list[output.Cell]:
    kinds = dict.fromkeys(finding.kind for finding in record.findings)
    return [
        str(record.workload),
        output.release(record.release),
        output.coloured(record.status),
        output.coloured(drift_of(record).mark),
        output.age(now - _deployed_at(record)),
        output.several(map(output.coloured, kinds)),
        output.several(owner or "-" for owner in ownership.owners.values()),
        output.several(ownership.kept or []),
    ]


def _show_one(
    record: Record, ownership: Ownership, waiting: Waiting, differing: list[Record], now: float
) -> None:
    def by_container(label: str, images: Images) -> list[tuple[str, output.Cell | None]]:
        return [(label, f"{name}={image}") for name, image in sorted(images.items())]

    drift, deployed_at = drift_of(record), _deployed_at(record)
    rows: list[tuple[str, output.Cell | None]] = [
        ("workload", str(record.workload)),
        ("status", output.coloured(record.status)),
        ("serves", str(record.release.traffic or "")),
        *by_container("image", record.images),
        *by_container("owner", {name: owner or "unknown" for name, owner in ownership.owners.items()}),
        *(("kept", name) for name in ownership.kept or []),
        *by_container("digest", record.digests),
        *by_container("last good", record.last_good if record.last_good != record.images else {}),
        ("revision", record.release.revision),
        ("deployed", f"{format_time(deployed_at)} ({output.age(now - deployed_at)} ago)"),
        ("deployed by", _deployed_by(record)),
        ("deleted", format_time(record.deleted_at) if record.deleted_at else None),
        ("drift", output.line(output.coloured(drift.mark), f": {drift.reason}" if drift.reason else "")),
        ("state", drift.state),
        ("address", drift.address),
        *by_container("state holds", drift.images if drift.images != record.images else {}),
        ("state holds", str(drift.traffic or "") if drift.traffic != record.release.traffic else ""),
        *(
            (
                "differs from",
                f"{each.workload}, which runs {each.release.revision} with {describe_images(each.images)}",
            )
            for each in differing
        ),
        ("waiting revision", name_of(waiting.revision or "")),
        *by_container("newer push", waiting.pushes),
    ]
    output.show(output.table([(label, value) for label, value in rows if value], folding={1}))
    for finding in record.findings:
        title = output.line(output.coloured(finding.kind), f": {announce.headline(record.workload, finding)}")
        output.show("", title, *announce.explain(record.workload, finding).split("\n"))


def json_of(
    record: Record, ownership: Ownership, waiting: Waiting | None, differing: list[Record]
) -> dict[str, object]:
    drift = drift_of(record)
    return {
        "workload": str(record.workload),
        "status": record.status,
        "images": record.images,
        "owners": ownership.owners,
        "kept": ownership.kept,
        "digests": record.digests,
        "task_definition": record.release.task_definition,
        **traffic_fields(record.release),
        "deployed_at": format_time(_deployed_at(record)),
        "deployed_by": _deployed_by(record),
        "drift": {
            "mark": drift.mark,
            "reason": drift.reason or None,
            "state": drift.state or None,
            "address": drift.address or None,
            "images": drift.images,
            **traffic_fields(drift),
        },
        "findings": [
            {"id": each.id, "kind": each.kind, "message": announce.explain(record.workload, each)}
            for each in record.findings
        ],
        "differs_from": [str(each.workload) for each in differing],
        **({"waiting_revision": waiting.revision, "newer_pushes": waiting.pushes} if waiting else {}),
    }
