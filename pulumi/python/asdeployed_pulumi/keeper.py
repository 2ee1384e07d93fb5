"""The transform: it describes a resource to `lookup`, and does as the reply says."""

import json
import re
from collections.abc import Mapping, Set
from typing import Any, cast

import pulumi
from pulumi.runtime.rpc import UNKNOWN

from .last_state import DEPLOYMENT_GROUP, SAME_NAME, SERVICE, LastState, name_in, stack_name
from .lookup import Lookup
from .values import edited, plain

TASK_DEFINITION = "aws:ecs/taskDefinition:TaskDefinition"
FUNCTION = "aws:lambda/function:Function"
PROTECTED = (TASK_DEFINITION, SERVICE, FUNCTION, "aws:apprunner/service:Service")
_LISTENER = re.compile(r"aws:a?lb/listener(Rule)?:")
_HAS_IMAGE = re.compile(
    r'"(image(Uri|Identifier)?|taskDefinition(Arn)?|(container|ecs|node)Properties|functionVersion)": "[^"]'
)


class Keeper:
    def __init__(
        self,
        state: LastState,
        prefix: str,
        options: Mapping[str, object],
        resources: Mapping[str, Mapping[str, object]],
        unprotected: Set[str],
    ) -> None:
        self._state, self._lookup = state, Lookup(prefix)
        self._options, self._resources, self._unprotected = options, resources, unprotected
        self._definitions: dict[str, object] = {}
        self._ahead: dict[str, Any] = {}
        self._companions: set[str] = set()

    async def transform(self, args: pulumi.ResourceTransformArgs) -> pulumi.ResourceTransformResult | None:
        self._state.note_aliases(args)
        if not args.custom or args.name in self._unprotected or args.name in self._companions:
            return None
        inputs = await plain(args.props)
        is_switched = _LISTENER.match(args.type_) and self._state.of_type(DEPLOYMENT_GROUP)
        if is_switched or (args.type_ in PROTECTED and (args.type_ != FUNCTION or "imageUri" in inputs)):
            try:
                return await self._protect(args, inputs)
            except pulumi.RunError as error:
                # The SDK would bury it in a traceback.
                pulumi.log.error(f"{args.name}: {error}")
                raise pulumi.RunError(f"asdeployed stopped at {args.name}.") from None
        if _HAS_IMAGE.search(json.dumps(inputs)):
            pulumi.log.warn(
                f"{args.name}: It is not protected, since asdeployed does not keep the deploys of "
                f"{args.type_}. If nothing else deploys to it, name it in `unprotected`."
            )
        return None

    async def _protect(
        self, args: pulumi.ResourceTransformArgs, inputs: dict[str, Any]
    ) -> pulumi.ResourceTransformResult | None:
        region = {"region": inputs["region"]} if inputs.get("region") else {}
        if UNKNOWN in region.values():
            return None
        opts = args.opts
        question = await self._question(args, inputs)
        is_plain = not (
            opts.ignore_changes or "deploymentController" in inputs or args.name in self._resources
        )
        ahead = self._ahead.get(f"{question['last'].get('urn')} {inputs.get('taskDefinition')}")
        reply = ahead if ahead and is_plain else await self._lookup.ask(opts, region, question)
        if reply is None:
            return None
        for warning in reply["warnings"]:
            pulumi.log.warn(f"{args.name}: {warning}")
        self._ahead |= reply["ahead"]
        if reply["definition"]:
            self._definitions[args.name] = reply["definition"]
        if reply["companion"]:
            self._declare(reply["companion"], opts, region)

        props = args.props
        for edit in reply["edits"]:
            props = await edited(props, edit["path"], edit["value"], edit["is_secret"])
        if reply["ignore_changes"] is not None:
            opts.ignore_changes = reply["ignore_changes"]
        opts.replace_on_changes = [*(opts.replace_on_changes or []), *reply["replace_on_changes"]]
        return pulumi.ResourceTransformResult(props, opts)

    async def _question(self, args: pulumi.ResourceTransformArgs, inputs: dict[str, Any]) -> dict[str, Any]:
        last = self._state.find(args) or {}
        related = self._state.ours(args.name, last)
        if args.type_ == TASK_DEFINITION:
            related += self._state.services_near(last, inputs.get("family"))
        elif _LISTENER.match(args.type_) or "deploymentController" in inputs:
            related += self._state.of_type(DEPLOYMENT_GROUP)
        # The engine gives a transform a plain list.
        waits_for = cast("list[pulumi.Resource]", args.opts.depends_on or [])
        urns = [await each.urn.future() or "" for each in waits_for]
        names = sorted({name_in(urn) for urn in urns if f"{TASK_DEFINITION}::" in urn})
        return {
            "type": args.type_,
            "name": args.name,
            "stack": stack_name(),
            "is_preview": pulumi.runtime.is_dry_run(),
            "inputs": inputs,
            "ignoring": args.opts.ignore_changes or [],
            "options": self._options,
            "unprotected": sorted(self._unprotected),
            "own_options": self._resources.get(args.name, {}),
            "last": last,
            "related": related,
            "definitions": [self._definitions[name] for name in names if name in self._definitions],
        }

    def _declare(
        self, companion: dict[str, Any], opts: pulumi.ResourceOptions, region: dict[str, str]
    ) -> None:
        """Nothing may wait for it here: the engine registers it only after this transform."""
        if companion["name"] in self._companions:
            raise pulumi.RunError(SAME_NAME)
        self._companions.add(companion["name"])
        aliases = [pulumi.Alias(name=each) for each in companion["aliases"]]
        through = pulumi.ResourceOptions(provider=opts.provider, version=opts.version, aliases=aliases)
        pulumi.CustomResource(companion["type"], companion["name"], companion["inputs"] | region, through)
