"""Reading and editing a resource's inputs, any part of which may be secret or not yet known."""

from collections.abc import Sequence
from typing import Any

import pulumi
from pulumi.runtime.rpc import UNKNOWN, is_rpc_secret, unwrap_rpc_secret


async def plain(value: Any) -> Any:
    """As JSON, with Pulumi's own marker for what a preview does not have."""
    value = unwrap_rpc_secret(value)
    if isinstance(value, pulumi.Output):
        return await plain(await value.future()) if await value.is_known() else UNKNOWN
    if isinstance(value, dict):
        return {name: await plain(each) for name, each in value.items()}
    if isinstance(value, list):
        return [await plain(each) for each in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, str | int | float) else None


async def edited(value: Any, path: Sequence[str], new: object, is_secret: bool) -> Any:
    """What was secret stays so."""
    was_secret = is_rpc_secret(value) or (isinstance(value, pulumi.Output) and await value.is_secret())
    if path and await plain(value) == UNKNOWN:
        return value
    if path:
        value = (await value.future() if isinstance(value, pulumi.Output) else unwrap_rpc_secret(value)) or {}
        new = value | {path[0]: await edited(value.get(path[0]), path[1:], new, is_secret)}
    return pulumi.Output.secret(new) if was_secret or (is_secret and not path) else new
