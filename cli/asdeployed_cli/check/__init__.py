"""`asdeployed check`: a plan, held against what is live now."""

from collections.abc import Sequence
from dataclasses import replace

from asdeployed.model.records import PULUMI
from asdeployed.model.wording import for_pulumi
from asdeployed.states.resources import bears_on_images
from asdeployed_cli.check import allowing, report, unread
from asdeployed_cli.check.access import Access
from asdeployed_cli.check.accounts import changes_by_place
from asdeployed_cli.check.companions import Companions
from asdeployed_cli.check.findings import Level, PlanFinding
from asdeployed_cli.check.gatherer import Gatherer
from asdeployed_cli.check.judging import Part, Region
from asdeployed_cli.check.refreshing import refreshed
from asdeployed_cli.connection import Connection
from asdeployed_cli.failures import Failure
from asdeployed_cli.places import Places
from asdeployed_cli.plans.files import USAGE, plan_in
from asdeployed_cli.plans.model import Plan
from asdeployed_cli.plans.terraform.data_sources import DataSources
from asdeployed_cli.saved_files import read_bytes


def run(
    places: Places, path: str, allow: Sequence[str], strict: bool, as_json: bool, as_markdown: bool
) -> int:
    if as_json and as_markdown:
        raise Failure("Pass --json or --markdown, not both.")
    if len(set(places.regions)) > 1:
        raise Failure("A plan says which region each workload is in. Give one --region, as the default.")
    result = check(places.every(), plan_in(read_bytes(path, USAGE)), allow, strict)
    (report.show_json if as_json else report.show_markdown if as_markdown else report.show_text)(result)
    return 0 if result.passed else 1


def check(connections: Sequence[Connection], plan: Plan, allow: Sequence[str], strict: bool) -> report.Report:
    data_sources = DataSources(plan.reads)
    changes = [*plan.changes, *(each for each in plan.others if each.after.type.startswith("aws_"))]
    places = [
        (there, [refreshed(there, each) for each in its])
        for there, its in changes_by_place(connections, changes)
    ]
    parts = [
        Part.of([each for each in its if bears_on_images(each.after.type)], data_sources) for _, its in places
    ]
    intents = [intent for part in parts for intent in part.intents]
    destroyed = [intent for part in parts for intent in part.destroyed]
    every = [*intents, *destroyed]
    with_images = [each for each in intents if each.runs_images]
    planned = [{each.workload for each in tier if each.workload} for tier in (with_images, every)]
    may_skip, run_by_name = allowing.allowed_whole(allow, planned), unread.families_run_by_name(plan)

    of_workloads = {intent.address for intent in every}
    of_companions: set[str] = set()
    findings: list[PlanFinding] = []
    for (there, its), part in zip(places, parts, strict=True):
        gatherer, access = Gatherer(there, data_sources), Access(there, may_skip)
        companions = Companions(there, gatherer, access, data_sources, its, of_workloads)
        findings += [*Region(there, gatherer, part, run_by_name, access).findings(), *companions.findings()]
        of_companions |= companions.addresses
    findings += unread.not_checked(plan, of_workloads, data_sources)

    if plan.tool == PULUMI:
        findings = [replace(each, message=for_pulumi(each.message)) for each in findings]
    findings = allowing.with_allowed(findings, allow, planned)
    findings.sort(key=lambda each: (each.allowed, list(Level).index(each.level), str(each.workload)))
    used = {family for intent in intents if not intent.is_registration for family in intent.families}
    return report.Report(
        workloads=sum(not (intent.is_registration and intent.family in used) for intent in intents),
        changes=of_companions
        | {intent.address for intent in every if intent.change.actions not in (("no-op",), ("forget",))},
        findings=findings,
        strict=strict,
    )
