"""Pulumi does not refresh by default, so a preview can miss that an update drops a deploy's variables."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from asdeployed.model.arns import parse_arn
from asdeployed.model.documents import dig
from asdeployed.platforms import RESOURCE_TYPES
from asdeployed.platforms.base import ArgumentPath
from asdeployed.states.declarations import declared_by
from asdeployed_cli.connection import Connection
from asdeployed_cli.plans.model import Change


def refreshed(connection: Connection, change: Change) -> Change:
    """With the live variables in `before`, if the update sends its own. Revisions show those of a task."""
    declared = None if change.is_refreshed else declared_by(change.before)
    if not (declared and change.after.attributes and (path := RESOURCE_TYPES[change.after.type].variables)):
        return change
    arn, is_sent = parse_arn(declared.arn), change.is_created or path[0] in change.updated_attributes
    if not (is_sent and arn and arn.account == connection.account_region.account):
        return change
    live = connection.platforms[declared.workload.kind].variables_of(declared.workload, declared.arn)
    if live is None:
        return change
    return replace(
        change, before=replace(change.before, attributes=_with(change.before.attributes, path, live))
    )


def _with(value: Any, path: ArgumentPath, new: Mapping[str, str]) -> Any:
    if not path:
        return dict(new)
    inner = _with(dig(value, path[0]), path[1:], new)
    return [inner] if path[0] == 0 else {**(value if isinstance(value, Mapping) else {}), path[0]: inner}
