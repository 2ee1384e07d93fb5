"""Whether the stack's own key lets AWS's services write. One that does not loses alarms in silence."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from asdeployed.model.documents import dig

# CloudFormation itself refuses a key that Logs may not use.
WRITERS = {
    "cloudwatch.amazonaws.com": "alarms cannot reach the topic",
    "events.amazonaws.com": "events that fail cannot be kept",
}
_NEEDED = ("kms:decrypt", "kms:generatedatakey")


def left_out(policy: object) -> Iterator[str]:
    """The services that no statement allows all that they need. Conditions are not evaluated."""
    allowing = [each for each in _listed(dig(policy, "Statement")) if dig(each, "Effect") == "Allow"]
    for service in WRITERS:
        own = [each for each in allowing if service in _listed(dig(each, "Principal", "Service"))]
        patterns = [str(action).lower() for each in own for action in _listed(dig(each, "Action"))]
        if not all(any(fnmatchcase(action, pattern) for pattern in patterns) for action in _NEEDED):
            yield service


def has_limits(policy: object) -> bool:
    """Whether a denial, or a condition on what the services are allowed, could stop them all the same."""
    return any(
        dig(each, "Effect") == "Deny"
        or (
            dig(each, "Condition")
            and any(name in WRITERS for name in _listed(dig(each, "Principal", "Service")))
        )
        for each in _listed(dig(policy, "Statement"))
    )


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
