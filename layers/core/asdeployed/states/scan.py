"""Listing the state sources, and having each state that has changed indexed."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from aws_lambda_powertools import Logger

from asdeployed.aws.clients import Aws
from asdeployed.aws.errors import AWS_ERRORS, error_code
from asdeployed.aws.settings import Settings
from asdeployed.platforms import PLATFORMS
from asdeployed.states.buckets import LIKELY, BucketRefused, Buckets, is_watched, likelihood
from asdeployed.states.indexer import Indexer
from asdeployed.storage.states import PUSHED, States, source_location
from asdeployed.storage.strays import Strays, stray_id
from asdeployed.storage.table import Conflict, Table

SECONDS_FOR_ONE_STATE = 45
# The seconds that a brief scan spends on objects whose names do not show them to be states.
BRIEFLY = 10


class Scan:
    def __init__(
        self, settings: Settings, aws: Aws, indexer: Indexer, log: Logger, seconds_left: Callable[[], float]
    ) -> None:
        self._sources = settings.state_sources
        self._indexer = indexer
        self._log = log
        self._seconds_left = seconds_left
        self._table = Table(aws, settings.table)
        self._states = States(self._table)
        self._buckets = Buckets(aws, settings)
        self._entries = {e.location: e for e in self._states.entries() if not e.location.startswith(PUSHED)}
        self._etags: dict[str, str] = {}
        self._refusals: dict[str, str] = {}
        self._strays: set[str] = set()
        self._reserve: float = SECONDS_FOR_ONE_STATE

    def run(self, is_brief: bool) -> bool:
        """False if it left objects unread for lack of time. A sweep waits only for a brief scan."""
        notes, stored = self._states.notes(), Strays(self._table)
        for source in self._sources:
            self._list(source)
        known = stored.load()
        listed = {stray_id(*each) for each in self._etags.items()}
        self._strays = set(known) if self._refusals else known & listed

        due = sorted(filter(self._is_due, self._etags.keys() | self._entries.keys()), key=self._order)
        missed = []
        for location in due:
            if is_brief and self._likelihood(location) < LIKELY:
                is_brief, self._reserve = False, max(self._reserve, self._seconds_left() - BRIEFLY)
            if not (self._has_time() and self._try_index(location)):
                missed.append(location)
        self._drop_entries_of_strays()
        stored.save(known, self._strays)
        self._note_sources(notes, missed)
        return not missed or self._has_time()

    def _has_time(self) -> bool:
        return self._seconds_left() >= self._reserve

    def _list(self, source: str) -> None:
        try:
            self._etags.update(self._buckets.etags(source))
            return
        except BucketRefused as error:
            self._refusals[source] = str(error)
        except AWS_ERRORS as error:
            self._refusals[source] = f"S3 did not answer ({error_code(error)})"
        self._log.warning("state unreadable", state=source_location(source), reason=self._refusals[source])

    def _is_due(self, location: str) -> bool:
        entry = self._entries.get(location)
        if entry is None:
            return (
                likelihood(location) == LIKELY
                or stray_id(location, self._etags[location]) not in self._strays
            )
        listed = tuple(source for source in self._sources if source not in self._refusals)
        if is_watched(location, self._sources) and not is_watched(location, listed):
            return entry.is_state
        # One that was read before an upgrade may hold kinds of workload that were not looked for.
        if entry.is_state and not entry.unreadable and PLATFORMS.keys() - set(entry.kinds):
            return True
        return not entry.finished or entry.etag != self._etags.get(location)

    def _order(self, location: str) -> tuple[bool, int, str]:
        """A state that an earlier attempt did not survive goes last, so that it stops no other."""
        entry = self._entries.get(location)
        return bool(entry and not entry.finished), -self._likelihood(location), location

    def _likelihood(self, location: str) -> int:
        entry = self._entries.get(location)
        return LIKELY if entry and entry.is_state else likelihood(location)

    def _try_index(self, location: str) -> bool:
        try:
            if location not in self._entries and self._buckets.is_stray(location):
                self._strays.add(stray_id(location, self._etags[location]))
            else:
                self._indexer.index(location)
        except Exception as error:
            # No traceback: this may have been raised over a secret.
            self._log.warning("state unreadable", state=location, reason=error_code(error))
            return False
        return True

    def _drop_entries_of_strays(self) -> None:
        """Every scan would read them."""
        for location, entry in self._entries.items():
            is_stray = entry.finished and not (entry.is_state or entry.unreadable)
            if is_stray and entry.etag == self._etags.get(location) and self._has_time():
                self._strays.add(stray_id(location, entry.etag))
                with suppress(Conflict):
                    self._states.finish(entry, is_gone=True)

    def _note_sources(self, notes: dict[str, str], missed: Iterable[str]) -> None:
        wanted: dict[str, str | None] = {location: None for location in notes if location.endswith("/")}
        for source in self._sources:
            is_partial = any(is_watched(location, (source,)) for location in missed)
            unfinished = "its scan has not finished" if is_partial else ""
            wanted[source_location(source)] = self._refusals.get(source, unfinished)
        for location, note in wanted.items():
            if notes.get(location) != note:
                self._states.note_source(location, note)
