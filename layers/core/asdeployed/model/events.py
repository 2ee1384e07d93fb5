"""An EventBridge event. Its detail may hold secrets, so it is never logged or stored."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from asdeployed.model.documents import dig, text_at
from asdeployed.model.records import PULUMI, TERRAFORM, Attribution
from asdeployed.model.times import parse_time

MASKED = "HIDDEN_DUE_TO_SECURITY_REASONS"
# By a word in its user agent. Pulumi's plugin wraps Terraform's provider, and may name both.
_TOOLS = {"pulumi": PULUMI, "terraform": TERRAFORM, "opentofu": TERRAFORM}


class NotUnderstood(Exception):
    """No retry would help. The message is one of our own, never part of the event."""


@dataclass(frozen=True)
class EventSource:
    """The events of one AWS service that we listen to. A test holds the template's rules to these."""

    source: str
    detail_types: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()
    """Through CloudTrail. A name that ends in `*` is a prefix."""

    def covers(self, event: "Event") -> bool:
        """Which of a service's own events arrive is left to the rules."""
        if event.source != self.source:
            return False
        if event.call:
            return any(fnmatchcase(event.call, call) for call in self.calls)
        return bool(self.detail_types)


@dataclass(frozen=True)
class Event:
    raw: object = field(repr=False)

    @property
    def id(self) -> str:
        return text_at(self.raw, "id")

    @property
    def source(self) -> str:
        return text_at(self.raw, "source")

    @property
    def resource(self) -> str:
        return text_at(self.raw, "resources", 0)

    @property
    def time(self) -> float | None:
        return parse_time(self.text("eventTime") or text_at(self.raw, "time"))

    @property
    def call(self) -> str:
        """The API call's name, for an event that came through CloudTrail."""
        through_cloudtrail = text_at(self.raw, "detail-type") == "AWS API Call via CloudTrail"
        return self.text("eventName") if through_cloudtrail else ""

    def text(self, *path: str | int) -> str:
        value = text_at(self.raw, "detail", *path)
        return "" if value == MASKED else value

    def request(self, *path: str | int) -> str:
        return self.text("requestParameters", *path)

    def response(self, *path: str | int) -> str:
        return self.text("responseElements", *path)

    def detail(self, *path: str | int) -> object:
        return dig(self.raw, "detail", *path)

    def caller(self, subject: str) -> Attribution | None:
        actor = self.text("userIdentity", "arn") or self.text("userIdentity", "invokedBy")
        if not self.call or not actor or self.time is None:
            return None
        agent = self.text("userAgent").lower()
        tool = next((name for word, name in _TOOLS.items() if word in agent), "")
        return Attribution(actor[:2048], self.time, tool, subject[:2048])
