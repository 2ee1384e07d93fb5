"""Indexing one state, when it is written, found by a scan, or pushed."""

from dataclasses import replace
from typing import Any

from aws_lambda_powertools import Logger

from asdeployed.aws.clients import Aws
from asdeployed.aws.clock import Clock
from asdeployed.aws.settings import Settings
from asdeployed.decisions.drift import after_earlier
from asdeployed.decisions.renames import DEPARTURES_KEPT, recent_departures, with_predecessors
from asdeployed.model.events import Event
from asdeployed.model.ids import Family, Workload
from asdeployed.model.records import StateDeclaration
from asdeployed.model.requests import Cause, ReconcileRequest
from asdeployed.platforms import is_known, task_definitions
from asdeployed.states.buckets import LIKELY, BucketRefused, Buckets, Download, is_watched, likelihood
from asdeployed.states.index import StateIndex, index_state
from asdeployed.states.resources import Unreadable
from asdeployed.states.state import NeedsMemory, NotAState
from asdeployed.storage.codec import decode
from asdeployed.storage.queue import Queue
from asdeployed.storage.records import Records
from asdeployed.storage.states import PUSHED, StateEntry, States
from asdeployed.storage.table import ITEM_FORMAT, Conflict, Table

TURN_ATTEMPTS = 5
# More than this would keep deploys waiting in the queue. The sweep finds the rest, and paces itself.
REQUESTS_PER_INVOCATION = 15


class CommandAndStackDifferInVersion(Exception):
    """The command line shows only this name."""


def pushed_index(request: dict[str, Any]) -> StateIndex | None:
    """An index in another format could pass for that of an empty state."""
    if request.get("format") != ITEM_FORMAT:
        raise CommandAndStackDifferInVersion
    return None if request["index"] is None else decode(StateIndex, request["index"])


class Indexer:
    def __init__(
        self, settings: Settings, aws: Aws, clock: Clock, log: Logger, deduplication_key: str
    ) -> None:
        self._settings = settings
        self._aws = aws
        self._clock = clock
        self._log = log
        table = Table(aws, settings.table)
        self._states = States(table)
        self._records = Records(table)
        self._queue = Queue(aws, settings.queue_url)
        self._buckets = Buckets(aws, settings)
        self._deduplication_key = deduplication_key
        self._requests_left = REQUESTS_PER_INVOCATION

    def on_event(self, event: Event) -> None:
        """Whatever the event says happened, the object is read as it is now, so order does not matter."""
        location = f"s3://{event.text('bucket', 'name')}/{event.text('object', 'key')}"
        if not is_watched(location, self._settings.state_sources):
            return
        if self._states.entry(location) or not self._buckets.is_stray(location):
            self.index(location)

    def index(self, location: str) -> None:
        entry = self._take_turn(location)
        try:
            self._read(entry)
        except Conflict:
            self._log.info("left to a later indexer", state=location)

    def push(self, name: str, index: StateIndex | None) -> str:
        """None removes the state. Returns what was done, which is `older` for one that is refused."""
        entry = self._states.entry(PUSHED + name) or StateEntry(PUSHED + name)
        if index and entry.lineage == index.lineage and index.serial < entry.serial:
            return "older"
        if index is None and entry.turn == 0:
            return "not_found"
        is_same = index and entry.finished and (entry.lineage, entry.serial) == (index.lineage, index.serial)
        written_at = (
            [declaration.written_at for declaration in self._states.declarations_of(entry.location)]
            if is_same
            else []
        )
        entry = self._states.take_turn(entry)
        self._store(entry, index, min(written_at, default=self._clock.now()))
        return "indexed" if index else "removed"

    def _take_turn(self, location: str) -> StateEntry:
        for _ in range(TURN_ATTEMPTS):
            try:
                return self._states.take_turn(self._states.entry(location) or StateEntry(location))
            except Conflict:
                continue
        raise Conflict

    def _read(self, entry: StateEntry) -> None:
        location = entry.location
        try:
            is_ours = is_watched(location, self._settings.state_sources)
            download = self._buckets.download(location, entry.is_state) if is_ours else None
        except BucketRefused as error:
            # With no ETag, each scan tries again.
            return self._store_unreadable(replace(entry, etag=""), str(error))
        if download is None:
            return self._store(entry, None)
        entry = replace(entry, etag=download.etag)
        try:
            return self._store(
                replace(entry, is_state=True), self._parse(location, download), download.written_at
            )
        except NeedsMemory as error:
            return self._store_unreadable(replace(entry, is_state=True, etag=""), str(error))
        except Unreadable as error:
            if isinstance(error, NotAState) and not entry.is_state and likelihood(location) < LIKELY:
                return self._store(entry, StateIndex())
            return self._store_unreadable(replace(entry, is_state=True), str(error))

    def _parse(self, location: str, download: Download) -> StateIndex:
        if download.problem:
            raise download.problem
        return index_state(
            download.data,
            location,
            self._settings.prefix,
            self._settings.account_region,
            self._buckets.most_bytes,
        )

    def _store(self, entry: StateEntry, index: StateIndex | None, written_at: float = 0) -> None:
        declarations = [
            self._with_images(replace(declaration, state=entry.location, written_at=written_at))
            for declaration in (index.declarations if index else ())
            if is_known(declaration.subject)
        ]
        if index:
            entry = replace(
                entry, lineage=index.lineage, serial=index.serial, unreadable="", kinds=index.kinds
            )
        self._replace_declarations(entry, declarations, is_gone=index is None)

    def _store_unreadable(self, entry: StateEntry, reason: str) -> None:
        """Its declarations stay, in doubt. A state that cannot be read is never taken for an empty one."""
        self._log.warning("state unreadable", state=entry.location, reason=reason)
        declarations = [
            replace(declaration, unreadable=reason)
            for declaration in self._states.declarations_of(entry.location)
        ]
        self._replace_declarations(replace(entry, unreadable=reason), declarations)

    def _with_images(self, declaration: StateDeclaration) -> StateDeclaration:
        """A state that only names a revision holds that revision's images."""
        if not (declaration.family and declaration.task_definition):
            return declaration
        described = task_definitions.describe_if_any(self._aws, declaration.task_definition)
        return replace(declaration, images=described[1]) if described else declaration

    def _replace_declarations(
        self, entry: StateEntry, declarations: list[StateDeclaration], is_gone: bool = False
    ) -> None:
        old = {
            declaration.subject: declaration for declaration in self._states.declarations_of(entry.location)
        }
        now = self._clock.now()
        declarations = [after_earlier(each, old.get(each.subject)) for each in declarations]
        departures = recent_departures(entry.departures, old, declarations, now)
        declarations = with_predecessors(declarations, old, departures, now)
        put = [declaration for declaration in declarations if old.get(declaration.subject) != declaration]
        removed = sorted(old.keys() - {declaration.subject for declaration in declarations}, key=str)
        self._states.change_declarations(entry, put, removed)
        self._states.finish(replace(entry, departures=tuple(departures[-DEPARTURES_KEPT:])), is_gone)
        # The time of writing alone changes no mark.
        changed = [
            c for c in put if c.subject not in old or replace(old[c.subject], written_at=c.written_at) != c
        ]
        # A shared family has no record of its own, unless it is named. The sweep sees to that case.
        subjects = [each.subject for each in (*changed, *map(old.__getitem__, removed)) if not each.is_shared]
        self._request_reconciling(subjects, deduplication_key=f"{self._deduplication_key} {entry.location}")

    def _request_reconciling(self, subjects: list[Workload | Family], deduplication_key: str) -> None:
        workloads: set[Workload] = set()
        for subject in subjects[: self._requests_left * 2]:
            workloads.update(self._records.users_of(subject) if isinstance(subject, Family) else [subject])
        tracked = sorted(filter(self._settings.tracks, filter(is_known, workloads)))[: self._requests_left]
        self._requests_left -= len(tracked)
        self._queue.send([ReconcileRequest(workload, Cause.STATE) for workload in tracked], deduplication_key)
