"""Calls to the stack. They go through the resource's own provider, and so need no other credentials."""

import asyncio
import json
from collections.abc import Awaitable
from typing import Any

import pulumi

from .values import plain

LOOKUP_FORMAT = 4


class Lookup:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._stacks: dict[object, Awaitable[dict[str, Any] | None]] = {}

    async def ask(
        self, opts: pulumi.ResourceOptions, region: dict[str, str], question: dict[str, Any]
    ) -> Any:
        """None in a preview that does not have the provider's settings."""
        provider = opts.provider and await opts.provider.urn.future()
        place = provider, opts.version, region.get("region")
        if place not in self._stacks:
            self._stacks[place] = asyncio.ensure_future(self._find_stack(opts, region))
        if (stack := await self._stacks[place]) is None:
            return None
        request = json.dumps(question | {"question": "pulumi", "rollout_function": stack["rollout_function"]})
        called = {"functionName": stack["lookup_function"], "input": request, **region}
        reply = json.loads((await _invoke("aws:lambda/getInvocation:getInvocation", called, opts))["result"])
        if reply.get("answer") != "decided":
            raise pulumi.RunError(reply.get("message") or "The lookup function failed. See its logs.")
        return reply

    async def _find_stack(
        self, opts: pulumi.ResourceOptions, region: dict[str, str]
    ) -> dict[str, Any] | None:
        path = f"{self._prefix}/meta"
        found = await _invoke(
            "aws:ssm/getParametersByPath:getParametersByPath", {"path": path, **region}, opts
        )
        if not found and pulumi.runtime.is_dry_run():
            return None
        texts = dict(zip(found.get("names") or [], found.get("values") or [], strict=True))
        if f"{path}/stack" not in texts:
            raise pulumi.RunError(
                f"No asdeployed stack was found at {path}/stack. Deploy one in this resource's account and "
                "region, or set `prefix` to its Prefix. To go on without it, name the resource in "
                "`unprotected`."
            )
        stack: dict[str, Any] = json.loads(texts[f"{path}/stack"])
        if stack.get("lookup_format", 1) < LOOKUP_FORMAT:
            raise pulumi.RunError(
                f"The asdeployed stack at {self._prefix} is older than this package. Upgrade it."
            )
        return stack


async def _invoke(token: str, arguments: dict[str, str], opts: pulumi.ResourceOptions) -> dict[str, Any]:
    through = pulumi.InvokeOptions(provider=opts.provider, version=opts.version or "")
    return await plain(await pulumi.runtime.invoke_async(token, arguments, through)) or {}
