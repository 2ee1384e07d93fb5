"""What must hold: at every write, and once the faults have stopped.

All assume that an App Runner operation outlasts a stale read of 9 seconds. Some assume more:

- ONE_SWEEP_HEALS: the sweep begins after the faults, the queue drains, and the scan of the states takes
  under a minute. A rollback may pass for a deploy. If a tag moves during a rollout while both ECS and ECR
  are stale, `moved_tags` can be wrong until the next deploy.
- Those in NEED_BOUNDED_STALENESS, and what the two KEEPS_LAST_IMAGES say of age: no read is more than 9
  seconds stale. The product allows for 10. A deploy that nothing saw before a deletion may be missed.
- HEARTBEAT_IS_HONEST: where no App Runner service or job definition is recorded yet, a denial is taken to
  mean that the account lacks that platform. Two sweeps that overlap and begin within a minute count as
  one, as when a deploy of the stack starts a sweep beside the scheduled one.
- EVENTS_SUFFICE: no later read was stale, no parameter was edited, and no `reconcile` ran on after its
  time-out.
- LOOKUP_GIVES_LIVE_IMAGES and LOOKUP_FINDS_WHAT_EXISTS: the call is taken to start earlier by the age of its
  stalest read.
- NO_FINDING_LOST: a finding may be sent twice, and one that comes and goes between two reads is not sent.
"""

import json
from collections import Counter
from enum import Enum

from asdeployed.aws.errors import AWS_ERRORS
from asdeployed.model.records import Deploy, Finding, FindingKind, Outcome, Record, Status
from asdeployed.model.releases import StaleRead
from asdeployed.model.times import MINUTE, parse_time
from asdeployed.platforms.base import NotOffered
from asdeployed.reconcile.announce import NotAnnounced, headline
from asdeployed.storage.queue import NotQueued
from asdeployed.storage.records import record_in
from asdeployed.storage.table import Conflict, value_of
from aws.in_process.account import Account
from aws.in_process.injection import FaultKind
from aws.services.api import Json
from aws.services.images import Reference

from .clutter import is_near_its_end
from .histories import STALENESS_BOUND
from .played_workload import PlayedWorkload, traffic_in

HEARTBEAT_LASTS = 15 * MINUTE
_EXPECTED_ERRORS = (*AWS_ERRORS, Conflict, NotAnnounced, NotOffered, NotQueued, StaleRead)


class Invariant(Enum):
    ONLY_DEPLOYED_IMAGES = "a parameter never names an image that its workload was not deployed with"
    ONE_SWEEP_HEALS = "once the faults stop, one sweep leaves every parameter and mark right"
    NO_FALSE_DELETION = "a fault is never recorded as a deletion"
    NO_DUPLICATE_HISTORY = "history has no duplicate"
    NO_FALSE_ROLLBACK = "a fault is never recorded as a rollback"
    NO_FINDING_LOST = "no finding is lost"
    HEARTBEAT_IS_HONEST = (
        "the scope of a workload that stays wrong for two sweeps is named, or the heartbeat goes stale"
    )
    TROUBLE_STAYS_LOCAL = "a fault in one scope costs no other scope its trust"
    EVENTS_SUFFICE = "a deploy whose events arrive is recorded with no sweep, or leaves a dead letter"
    COMES_TO_REST = "after that, a sweep writes nothing but a heartbeat that counts no workload"
    NO_CRASH = "a function fails only with an error that it knows"
    RECORD_KEEPS_LAST_IMAGES = "a deleted workload's record has deployed images, no older than it had before"
    LOOKUP_GIVES_LIVE_IMAGES = "`present` comes with images that were live while `lookup` read"
    LOOKUP_FINDS_WHAT_EXISTS = "`absent` is never said of a workload that existed throughout"
    LOOKUP_FAILS_CLOSED = "a read that fails never gives `absent`"
    LOOKUP_KEEPS_LAST_IMAGES = "`absent` comes with deployed images, no older than any that were seen"
    RECHECK_SEES_A_DEPLOY = (
        "the check at apply time passes only while the plan's images are the deployed ones"
    )
    LOOKUP_ANSWERS = "once the faults stop, `lookup` never answers `unknown`"


NEED_BOUNDED_STALENESS = {
    Invariant.NO_FALSE_DELETION,
    Invariant.NO_DUPLICATE_HISTORY,
    Invariant.NO_FALSE_ROLLBACK,
}


class InvariantChecker:
    """Violations are collected, since the handlers would catch anything that was raised."""

    def __init__(self, account: Account, workloads: list[PlayedWorkload], stalest_read: float) -> None:
        self._account = account
        self._workloads = {played.id: played for played in workloads}
        self._stalest_read = stalest_read
        self._records: dict[str, Record] = {}
        self._deletions: Counter[str] = Counter()
        self._findings: dict[str, tuple[Record, Finding]] = {}
        self._sweeps: list[tuple[float, float]] = []
        """When each began, and when its heartbeat was written."""
        self.violations: dict[Invariant, str] = {}
        account.ssm.on_change = self._parameter_changed
        account.dynamodb.on_put = self._item_put

    def require(self, invariant: Invariant, holds: object, evidence: object) -> None:
        is_waived = invariant in NEED_BOUNDED_STALENESS and self._stalest_read > STALENESS_BOUND
        if not holds and not is_waived:
            self.violations.setdefault(invariant, f"at {self._account.loop.moment():%T}: {evidence}")

    def require_last_images(
        self, invariant: Invariant, played: PlayedWorkload, shown: Json, known_from: int
    ) -> None:
        """For a workload that is gone. A very stale read can take us back to any earlier images."""
        start = known_from if self._stalest_read <= STALENESS_BOUND else 0
        holds = played.find(shown, start) if shown["images"] else not known_from
        self.require(invariant, holds, f"{shown}, after {played.truths[known_from]} was known")

    def check_events_sufficed(self, installed_at: float, has_trail: bool) -> None:
        """SSM has no conditional write, so only a sweep undoes a write that follows a time-out."""
        account = self._account
        ran_on = any(each.ran_on for each in account.runner.invocations if each.function == "reconcile")
        if ran_on or account.sqs.dead_letters or account.runner.dead_events:
            return
        for played in self._workloads.values():
            has_events = has_trail or played.workload.has_direct_event()
            was_told = has_events and played.moved_at > max(installed_at, account.injector.misled_at)
            is_due = was_told and not played.is_tampered_with and self._is_accountable(played)
            self.require(Invariant.EVENTS_SUFFICE, not (is_due and played.wrong_since), played.record())

    def check_parameters(self) -> None:
        for played in self._workloads.values():
            parameters = self._account.parameters(played.id)
            found: Json = {name.removeprefix(f"{played.id}/"): value for name, value in parameters.items()}
            record = played.record()
            found |= {"record": record} if record else {}
            wanted = self._wanted(played, record)
            self.require(Invariant.ONE_SWEEP_HEALS, found == wanted, f"{found}, and not {wanted}")
            if record and (played.truth is None or played.truth.is_open):
                invariant = Invariant.RECORD_KEEPS_LAST_IMAGES
                self.require_last_images(invariant, played, record, played.recorded_from)
            pushed = self._account.parameter(f"ecr/{played.workload.name}/last-push")
            newest = self._account.ecr.last_push(played.workload.name)
            self.require(Invariant.ONE_SWEEP_HEALS, pushed == newest, f"last-push {pushed}, and not {newest}")

    def check_history(self) -> None:
        for played in self._workloads.values():
            items = self._account.dynamodb.items.under(f"history#{played.id}\0")
            entries = [value_of(Deploy, item) for _, item in items]
            names = [str(entry.number) for entry in entries]
            names += [f"{entry.release.id} {entry.release.images}" for entry in entries if entry.release.id]
            images = Counter(
                str(sorted(entry.release.images.items())) for entry in entries if entry.release.images
            )
            deployed = Counter(str(sorted(each.items())) for each in played.deploys)
            is_unique = len(set(names)) == len(names) and len(entries) <= len(played.deploys)
            self.require(Invariant.NO_DUPLICATE_HISTORY, is_unique and images <= deployed, entries)

    def check_findings(self) -> None:
        """Whatever was stored has been announced, and whatever is still so has been stored."""
        account = self._account
        sent = {
            each["id"] for detail in account.eventbridge.details for each in detail.get("findings", [detail])
        }
        for record, finding in self._findings.values():
            stands = finding.id in {each.id for each in self._records[str(record.workload)].findings}
            is_told = any(
                headline(record.workload, finding) in each["Message"] for each in account.sns.published
            )
            # One that waits, for the summary or for a redeploy, is not news if it has gone by then.
            is_news = stands or not (finding.in_summary or finding.held_until)
            self.require(Invariant.NO_FINDING_LOST, not is_news or (is_told and finding.id in sent), finding)
        for played in self._workloads.values():
            standing = self._records[played.id].findings if played.id in self._records else ()
            missing = self._due(played) - {finding.kind for finding in standing}
            self.require(Invariant.NO_FINDING_LOST, not missing, f"{played.id} has no {missing}")

    def check_trust(self, broken: set[str], began_at: float) -> None:
        """While only those scopes have faults."""
        heartbeat = self._account.heartbeat()
        is_local = self._account.swept_from() >= int(began_at) and set(heartbeat["behind_scopes"]) == broken
        self.require(Invariant.TROUBLE_STAYS_LOCAL, is_local, f"{heartbeat}, with faults only in {broken}")

    def check_errors(self) -> None:
        logged = [line.error for line in self._account.telemetry.lines if line.error]
        for error in [*self._account.runner.errors, *logged]:
            self.require(Invariant.NO_CRASH, isinstance(error, _EXPECTED_ERRORS), repr(error))

    def _is_accountable(self, played: PlayedWorkload) -> bool:
        """Until a workload is recorded, a denial cannot be told from an account without its platform."""
        is_recorded = played.record().get("status", "deleted") != "deleted"
        is_denied = FaultKind.DENIED in self._account.injector.struck
        return is_recorded or not (is_denied and played.id.startswith(("apprunner/", "batch/")))

    def _wanted(self, played: PlayedWorkload, record: Json) -> Json:
        truth = played.truth
        if truth is None or truth.is_open:
            # Nothing need be known of it. The images of what is are judged by `require_last_images`.
            if played.id not in self._records:
                return {}
            status = "deploying" if truth else "deleted"
            is_recreated = truth and record.get("status") == "deleted"
            shown: Json = {
                "images": record.get("images", {}),
                "task_definition": record.get("task_definition"),
            }
            shown |= traffic_in(record)
            shown |= {"status": "deleted" if is_recreated else status}
            shown |= {"moved_tags": record.get("moved_tags") if truth else []}
        else:
            shown = {"images": truth.images, "task_definition": truth.task_definition} | truth.traffic
            shown |= {
                "status": self._status(played, record),
                "moved_tags": self._moved_tags(played, record),
            }
        images: Json = shown["images"]
        return {f"images/{name}": image for name, image in images.items()} | {
            "record": {"format": 1, "workload": played.id} | shown,
            "drift": self._mark(played, traffic_in(shown) or images),
        }

    def _status(self, played: PlayedWorkload, record: Json) -> object:
        """A rollback that was over before we looked may pass for a deploy."""
        status = played.truth.status if played.truth else None
        either = ("deployed", "rolled_back")
        is_in_doubt = played.rolled_back_at or self._stalest_read > STALENESS_BOUND
        if is_in_doubt and status in either and record.get("status") in either:
            return record["status"]
        return status

    def _moved_tags(self, played: PlayedWorkload, record: Json) -> object:
        truth, container = played.truth, played.workload.container
        if not played.workload.pulls_tags_again:
            return []
        # Where ECS gives no digest yet, ECR's is taken. If that is stale too, the wrong one is kept.
        if {"ecs", "ecr"} <= self._account.injector.stale_services:
            return record.get("moved_tags")
        if truth is None or container not in truth.digests or truth.status not in ("deployed", "rolled_back"):
            return record.get("moved_tags")
        image = Reference.parse(truth.images[container])
        tagged = self._account.ecr.digest(image.repository, image.tag)
        return [container] if tagged and tagged != truth.digests[container] else []

    def _mark(self, played: PlayedWorkload, deployed: Json) -> str:
        if played.state is None:
            return (
                "unknown" if any(each.is_state_broken for each in self._workloads.values()) else "unmanaged"
            )
        held, follows = played.state
        # Whether the stack can rule these out depends on which of CloudTrail's events reached it.
        is_in_doubt = played.may_be_refreshed if held == deployed else played.has_terraform_deployed
        if is_in_doubt and not follows and self._account.parameter(f"{played.id}/drift") == "unknown":
            return "unknown"
        return "in_sync" if held == deployed else "absorbed" if follows else "at_risk"

    def _due(self, played: PlayedWorkload) -> set[FindingKind]:
        truth, record = played.truth, played.record()
        if truth is None or truth.is_open:
            return set()
        digest = truth.digests.get(played.workload.container) if truth.status == "deployed" else None
        due = {
            FindingKind.AT_RISK: self._mark(played, truth.held) == "at_risk",
            FindingKind.ROLLED_BACK: record.get("status") == "rolled_back",
            FindingKind.IMAGE_EXPIRING: digest
            and is_near_its_end(self._account, played.workload.name, digest),
            FindingKind.IMAGE_MISSING: digest and not self._account.ecr.find(played.workload.name, digest),
        }
        return {kind for kind, is_due in due.items() if is_due}

    def _parameter_changed(self, name: str, value: str | None) -> None:
        name = name.removeprefix(f"{self._account.prefix}/")
        if name == "meta/heartbeat":
            return self._heartbeat_written(json.loads(value or "{}"))
        played = next((s for s in self._workloads.values() if name.startswith(f"{s.id}/")), None)
        if played is None or name.endswith("/drift"):
            return None
        played.judge_record()
        if value is None:
            return self.require(Invariant.NO_FALSE_DELETION, False, f"{name} was deleted")
        if name.endswith("/record"):
            record = json.loads(value)
            images = record["images"]
            is_true = record["status"] != "deleted" or played.deletions
            self.require(Invariant.NO_FALSE_DELETION, is_true, value)
            # A writer that ran on after its time-out may be behind the table, and tells nothing new.
            if (writer := self._account.network.caller) and writer.ended_at is None:
                played.recorded_from = played.find(record, played.recorded_from) or played.recorded_from
        else:
            images = {name.rpartition("/")[2]: value}
        was_deployed = any(truth and images.items() <= truth.images.items() for truth in played.truths)
        return self.require(Invariant.ONLY_DEPLOYED_IMAGES, images and was_deployed, f"{name} = {value}")

    def _heartbeat_written(self, heartbeat: Json) -> None:
        swept_from, stale_after = (parse_time(heartbeat[key]) or 0 for key in ("swept_from", "stale_after"))
        apart = (at for at, ended in self._sweeps if ended <= swept_from or at <= swept_from - MINUTE)
        earlier = max((at for at in apart if at < swept_from), default=0)
        now = self._account.loop.now()
        self._sweeps.append((swept_from, now))
        wrong = [
            played.id
            for played in self._workloads.values()
            if played.wrong_since
            and played.wrong_since < earlier - self._stalest_read
            and self._is_accountable(played)
        ]
        scopes = tuple(f"{scope}/" for scope in heartbeat["behind_scopes"]) if heartbeat["behind"] else ()
        is_honest = all(f"{each}/".startswith(scopes) for each in wrong) or stale_after <= now
        self.require(Invariant.HEARTBEAT_IS_HONEST, is_honest, f"{heartbeat} leaves out {wrong}")
        self.require(Invariant.HEARTBEAT_IS_HONEST, stale_after <= now + HEARTBEAT_LASTS, heartbeat)

    def _item_put(self, item: Json) -> None:
        if item["pk"]["S"] != "subjects" or not item["sk"]["S"].endswith("#record"):
            return
        record = record_in(item)
        # The function behind an alias is recorded too.
        if (played := self._workloads.get(str(record.workload))) is None:
            return
        before, self._records[played.id] = self._records.get(played.id), record
        self._findings |= {finding.id: (record, finding) for finding in (*record.findings, *record.outbox)}

        if record.status is Status.DELETED and not (before and before.status is Status.DELETED):
            self._deletions[played.id] += 1
            caller = self._account.network.caller
            read_since = caller.started_at - STALENESS_BOUND if caller else 0
            was_absent = played.truth is None or played.absent_at >= read_since
            is_true = was_absent and self._deletions[played.id] <= played.deletions
            self.require(Invariant.NO_FALSE_DELETION, is_true, record)
        for deploy in record.deploys:
            # An undated deploy starts when it is read, which a stale read puts after its rollback.
            started_at = deploy.release.started_at or deploy.started_at - self._stalest_read
            is_true = deploy.outcome is not Outcome.ROLLED_BACK or started_at <= played.rolled_back_at + 1
            self.require(Invariant.NO_FALSE_ROLLBACK, is_true, deploy)
