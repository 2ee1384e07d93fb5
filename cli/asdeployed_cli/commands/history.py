"""`asdeployed history`: what was deployed, when, by whom, and how it ended."""

from asdeployed.model.arns import parse_arn
from asdeployed.model.ids import Workload
from asdeployed.model.records import TERRAFORM, Deploy
from asdeployed.model.times import format_time
from asdeployed.storage.layout import traffic_fields
from asdeployed_cli import naming, output
from asdeployed_cli.commands.discovery import record_of
from asdeployed_cli.connection import Connection


def run(connection: Connection, name: str, limit: int | None, as_json: bool) -> int:
    workload, deploys = _deploys(connection, name)
    deploys = sorted(deploys, key=lambda deploy: (deploy.recorded_at, deploy.number), reverse=True)[:limit]
    if as_json:
        output.show_json(workload=str(workload), deploys=list(map(_as_json, deploys)))
    else:
        headings = ("STARTED", "OUTCOME", "IMAGE", "REVISION", "BY")
        output.show(output.table(map(_row, deploys), headings, folding={2, 3, 4}))
    return 0


def _deploys(connection: Connection, name: str) -> tuple[Workload, list[Deploy]]:
    try:
        record = record_of(connection, name)
    except naming.NoSuchWorkload:
        # The history of a workload that was forgotten stays until it expires.
        if (workload := naming.identify(name)) and (deploys := connection.records.history(workload)):
            return workload, deploys
        raise
    # The record keeps its last deploys after their history has expired.
    deploys = [*connection.records.history(record.workload), *record.deploys]
    return record.workload, list({(deploy.recorded_at, deploy.number): deploy for deploy in deploys}.values())


def _row(deploy: Deploy) -> list[output.Cell]:
    return [
        format_time(deploy.started_at),
        output.coloured(deploy.outcome),
        output.release(deploy.release),
        deploy.release.revision or "-",
        _deployer(deploy),
    ]


def _deployer(deploy: Deploy) -> str:
    if deploy.by is None:
        return "-"
    arn = parse_arn(deploy.by.actor)
    name = arn.resource.removeprefix("assumed-role/") if arn else deploy.by.actor
    return f"{name} ({deploy.by.tool.title()})" if deploy.by.tool else name


def _as_json(deploy: Deploy) -> dict[str, object]:
    return {
        "started_at": format_time(deploy.started_at),
        "ended_at": format_time(deploy.ended_at) if deploy.ended_at else None,
        "outcome": deploy.outcome,
        "images": deploy.release.images,
        "digests": deploy.digests,
        "task_definition": deploy.release.task_definition,
        **traffic_fields(deploy.release),
        "deployed_by": deploy.by.actor if deploy.by else None,
        "tool": (deploy.by and deploy.by.tool) or None,
        "by_terraform": deploy.by.tool == TERRAFORM if deploy.by else None,
    }
