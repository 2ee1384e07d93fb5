"""Keeps `pulumi up` from undoing what a pipeline has deployed. The asdeployed stack makes every decision."""

import asyncio
import gc
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypedDict, Unpack

import pulumi

from .keeper import PROTECTED, Keeper
from .last_state import LastState

__all__ = ["Options", "ResourceOptions", "keep_deployed_images"]


class Options(TypedDict, total=False):
    """As the inputs of the Terraform modules."""

    on_conflict: Literal["stop", "ship", "keep"]
    pinned_containers: list[str]
    remove_undeclared: bool
    deploy_owned_containers: list[str]
    deploy_owned_environment: list[str]
    deploy_owned_fields: list[str]
    deploy_owned_labels: list[str]
    deploy_owned_secrets: list[str]
    hooks: Mapping[str, str]
    wait_seconds: int


class ResourceOptions(Options, total=False):
    """These only make sense for one resource."""

    image_overrides: Mapping[str, str]
    previous_workload: str
    cluster: str
    service: str
    application: str
    deployment_group: str


def keep_deployed_images(
    *,
    prefix: str = "/asdeployed",
    resources: Mapping[str, ResourceOptions] | None = None,
    unprotected: Sequence[str] = (),
    **options: Unpack[Options],
) -> None:
    """Call this once, before the program makes any resource.

    `resources` has options by a resource's name. Those named in `unprotected` are left alone.
    """
    state, resources = LastState.export(), resources or {}
    for name in _made_already():
        pulumi.log.warn(f"{name}: It is not protected, since it was made before this call. Move the call up.")
    for name in sorted(resources.keys() - state.names):
        pulumi.log.warn(f"{name}: It has options, and the stack has no such resource yet. Check the name.")
    # A registration holds a thread until it is transformed, and the transform needs one more for its calls.
    asyncio.get_event_loop().set_default_executor(ThreadPoolExecutor(max_workers=sys.maxsize))
    keeper = Keeper(state, prefix, options, resources, set(unprotected))
    pulumi.runtime.register_resource_transform(keeper.transform)


def _made_already() -> list[str]:
    """An import above the call is enough for that, and the SDK keeps no list of them."""
    made = (each for each in gc.get_objects() if issubclass(type(each), pulumi.Resource))
    return sorted(
        each.pulumi_resource_name
        for each in made
        if getattr(each, "_type", "").startswith((*PROTECTED, "awsx:ecs:"))
    )
