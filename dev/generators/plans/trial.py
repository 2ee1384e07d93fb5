"""Takes the cases of one root through their histories, asks `check` about one real plan, and applies it."""

import json
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from subprocess import CompletedProcess
from typing import TypeVar

from aws.sandbox.client import Sandbox, policy
from aws.sandbox.terraform import Terraform
from aws.services.api import Json

from . import on_ecs, on_images, on_lambda, on_routes
from .cases import Case
from .workloads import TAGS, Workload

CLASSES: dict[str, type[Workload]] = {
    "ecs": on_ecs.Service,
    "schedule": on_ecs.Schedule,
    "bare-schedule": on_ecs.BareSchedule,
    "rule": on_ecs.RuleTarget,
    "family": on_ecs.Family,
    "express": on_images.Express,
    "apprunner": on_images.AppRunner,
    "batch": on_images.JobDefinition,
    "function": on_lambda.Function,
    "zip": on_lambda.Zip,
    "layer": on_lambda.Layer,
    "alias": on_lambda.Alias,
    "route": on_routes.Route,
}
# A method of the workload, and a tag. An empty one is that with which the case starts.
HISTORIES = {
    "none": [],
    "deploy": [("deploy", "v2")],
    "two_deploys": [("deploy", "v2"), ("deploy", "v3")],
    "rollback": [("deploy", "v2"), ("deploy", "v3"), ("roll_back", "v2")],
    "rollback_to_start": [("deploy", "v2"), ("roll_back", "")],
    # Terraform has first deployed v2.
    "rollback_below": [("roll_back", "v1")],
    "deploy_below": [("deploy", "v1")],
    "console_edit": [("deploy", "")],
    "failed_deploy": [("deploy", "v2"), ("deploy", "bad")],
    "stray": [("deploy", "v2"), ("register", "v3")],
    "only_stray": [("register", "v2")],
    "canary": [("start_canary", "v2")],
}
NO_STACK = ("--prefix", "/nothing-here")
WITH_STACK, WITHOUT_STACK, WITH_NEITHER = "With the stack", "Without it", "Nor the event history"
PARALLELISM = "-parallelism=60"

T = TypeVar("T")
CommandLine = Callable[..., CompletedProcess[str]]


@dataclass(frozen=True)
class Result:
    case: Case
    name: str
    has_other_code: bool
    """What runs changed, though the configuration asked for no other code."""
    has_lost_extra: bool
    findings: Mapping[str, Sequence[Json]]
    """By the evidence that `check` had."""
    mark: str
    """Before the apply."""
    is_reported: bool
    """Whether the stack raised `reverted`."""

    @property
    def is_undone(self) -> bool:
        return self.has_other_code or self.has_lost_extra

    @property
    def is_recorded(self) -> bool:
        """The stack records no zip function, and no listener."""
        return bool(self.mark) and self.case.platform != "route"

    @property
    def is_falsely_calm(self) -> bool:
        """Whether the mark hid what a state could have shown. None shows a change that is yet to be made."""
        case = self.case
        is_shown = case.interlude == "none" and "rename" not in case.change and case.change != "mistype"
        is_deployed = case.history not in ("only_stray", "rollback_to_start")
        return (
            self.is_recorded
            and self.has_other_code
            and is_shown
            and is_deployed
            and self.mark in ("in_sync", "absorbed")
        )

    def level(self, evidence: str) -> str:
        levels = {finding["level"] for finding in self.findings[evidence]}
        return next((level for level in ("error", "warning") if level in levels), "silent")


class Trial:
    def __init__(self, sandbox: Sandbox, terraform: Terraform, name: str, cases: Sequence[Case]) -> None:
        self._sandbox, self._terraform, self._name = sandbox, terraform, name
        self._workloads = [
            CLASSES[case.platform](case, f"{name}-{number:03}", name, sandbox, terraform.directory)
            for number, case in enumerate(cases)
        ]

    def run(self, asdeployed: CommandLine) -> list[Result]:
        with ExitStack() as switches:
            for workload in (each for each in self._workloads if not each.case.has_trail):
                for name in (workload.mark, f"{workload.mark}-new"):
                    switches.enter_context(self._sandbox.switched("no_trail", name))
            self._create(asdeployed)
            self._play_histories(asdeployed)
            self._play_interludes(asdeployed)
            marks, before = self._statuses(asdeployed), self._each(lambda each: each.running())
            extras = self._each(lambda each: each.extras() & {each.case.extra})
            self._plan_changes()
            findings = self._check_with_each_evidence(asdeployed)
            self._terraform.run("apply", PARALLELISM, "saved")
            self._sweep(asdeployed)
            after, statuses = self._each(lambda each: each.running()), self._statuses(asdeployed)
            lost = self._each(lambda each: extras[each] - each.extras())
        return [
            Result(
                case=each.case,
                name=each.mark,
                has_other_code=after[each] != before[each] and not each.case.asks_for_other_code,
                # What was set with no deploy is drift, which Terraform is there to repair.
                has_lost_extra=bool(lost[each]) and each.case.history != "console_edit",
                findings={evidence: found[each] for evidence, found in findings.items()},
                mark=marks.get(each.id(each.mark), {}).get("drift", {}).get("mark", ""),
                is_reported=any(
                    finding["kind"] == "reverted"
                    for finding in statuses.get(each.id(each.name), {}).get("findings", [])
                ),
            )
            for each in self._workloads
        ]

    def _create(self, asdeployed: CommandLine) -> None:
        self._sandbox.client("ecs").create_cluster(clusterName=self._name)
        for tag in TAGS:
            for workload in self._workloads:
                workload.prepare(tag)
            time.sleep(1)  # ECR's push times may be whole seconds.
        self._write()
        self._terraform.init_in_s3(self._sandbox.state_bucket, self._name).apply(PARALLELISM)
        self._each(lambda each: each.after_first_apply())
        self._sweep(asdeployed)
        if upgraded := [each for each in self._workloads if each.case.history == "rollback_below"]:
            for each in upgraded:
                each.tag = "v2"
            self._write()
            self._terraform.apply(
                PARALLELISM, *(f"-target={at}" for each in upgraded for at in each.addresses)
            )
            self._sweep(asdeployed, upgraded)

    def _play_histories(self, asdeployed: CommandLine) -> None:
        def play(step: int, workload: Workload) -> None:
            for method, tag in HISTORIES[workload.case.history][step : step + 1]:
                getattr(workload, method)(tag or workload.case.start)

        for step in range(max(map(len, HISTORIES.values()))):
            self._each(partial(play, step))
            self._sweep(
                asdeployed, [each for each in self._workloads if len(HISTORIES[each.case.history]) > step]
            )

    def _play_interludes(self, asdeployed: CommandLine) -> None:
        refreshed, applied = [], []
        for each in self._workloads:
            match each.case.interlude:
                case "refresh_only":
                    refreshed += each.addresses
                case "routine_apply":
                    each.setting = "routine"
                    applied += each.addresses
                case "upgrade":
                    each.tag = "v2"
                    applied += each.addresses
                case "definition_first":
                    each.tag = "v2"
                    applied += each.addresses[:1]
        self._write()
        for flags, addresses in ((["-refresh-only"], refreshed), ([], applied)):
            if addresses:
                self._terraform.apply(PARALLELISM, *flags, *(f"-target={address}" for address in addresses))
        self._sweep(asdeployed, [each for each in self._workloads if each.case.interlude != "none"])

    def _plan_changes(self) -> None:
        for each in self._workloads:
            _change(each)
        self._write()
        replaced = [f"-replace={each.address}" for each in self._workloads if each.case.change == "replace"]
        self._terraform.run("get")
        self._terraform.plan("-out=saved", *replaced)
        (self._terraform.directory / "plan.json").write_text(json.dumps(self._terraform.show("saved")))

    def _check_with_each_evidence(self, asdeployed: CommandLine) -> dict[str, dict[Workload, list[Json]]]:
        sandbox, role = self._sandbox, f"{self._name}-checks"
        keys = sandbox.credentials(role, sandbox.outputs()["ReadOnlyPolicyArn"])
        reading = partial(asdeployed, env=sandbox.env | keys)
        findings = {WITH_STACK: self._check(reading)}
        # With no lookup to ask, a role needs this too, as docs/check.md lists.
        reads_functions = policy(Action="lambda:GetFunction", Resource="*")
        sandbox.client("iam").put_role_policy(
            RoleName=role, PolicyName="functions", PolicyDocument=reads_functions
        )
        findings[WITHOUT_STACK] = self._check(reading, *NO_STACK)
        with sandbox.switched("event_history_denied", role):
            return findings | {WITH_NEITHER: self._check(reading, *NO_STACK)}

    def _check(self, asdeployed: CommandLine, *options: str) -> dict[Workload, list[Json]]:
        report = asdeployed("check", self._terraform.directory / "plan.json", "--json", *options, ok=(0, 1))
        findings = json.loads(report.stdout)["findings"]
        return {
            each: [one for one in findings if each.mark in f"{one['workload']} {one['address']}"]
            for each in self._workloads
        }

    def _sweep(self, asdeployed: CommandLine, workloads: Iterable[Workload] | None = None) -> None:
        """What the next sweep would do. Without a trail, little else would be recorded."""
        self._sandbox.wait_until_quiet(self._name)
        if ids := [each.id(each.name) for each in (self._workloads if workloads is None else workloads)]:
            asdeployed("sync", *ids, "--timeout", "600", ok=(0, 1))

    def _statuses(self, asdeployed: CommandLine) -> dict[str, Json]:
        shown = json.loads(asdeployed("status", "--json").stdout)["workloads"]
        return {each["workload"]: each for each in shown}

    def _write(self) -> None:
        texts = ['terraform {\n  backend "s3" {}\n}', *(each.hcl() for each in self._workloads)]
        (self._terraform.directory / "main.tf").write_text("\n".join(texts) + "\n")

    def _each(self, act: Callable[[Workload], T]) -> dict[Workload, T]:
        with ThreadPoolExecutor(8) as pool:
            return dict(zip(self._workloads, pool.map(act, self._workloads), strict=True))


def _change(workload: Workload) -> None:
    change = workload.case.change
    if change in ("setting", "unknown_setting"):
        workload.setting, workload.is_unknown = "changed", change == "unknown_setting"
    if change in ("rename", "rename_and_move"):
        workload.name += "-new"
        workload.label += "-new" if change == "rename_and_move" else ""
    later = TAGS[TAGS.index(workload.tag) + 1]
    tags = {"raise": later, "lower": "v1", "catch_up": "v2", "write_older": "v2", "ship": "v4"}
    workload.tag = tags.get(change, workload.tag)
    workload.on_conflict = "ship" if change == "ship" else workload.on_conflict
    workload.architecture = "arm64" if change == "architecture" else workload.architecture
    workload.is_ignoring &= change not in ("stop_ignoring", "write_older")
    workload.is_mistyped = change == "mistype"
