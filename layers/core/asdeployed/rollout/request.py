"""What the rollout function is asked. docs/reference.md describes the JSON."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Annotated

from asdeployed.aws.request_parsing import BadRequest, Must, parse_request
from asdeployed.model.documents import dig
from asdeployed.model.records import PULUMI
from asdeployed.rollout.placement import Capacity, Network, Placement, Target

REQUEST_FORMAT = 1
DEFAULT_WAIT = 600
LONGEST_WAIT = 840
HOOKS = ("BeforeInstall", "AfterInstall", "AfterAllowTestTraffic", "BeforeAllowTraffic", "AfterAllowTraffic")

_REVISION = r"arn:[a-z-]+:ecs:[a-z0-9-]+:[0-9]{12}:task-definition/[\w-]{1,255}:[0-9]+"
_CHANGE = (
    "task_definition",
    "live_task_definition",
    "network_configuration",
    "platform_version",
    "capacity_provider_strategy",
    "load_balancer",
    "hooks",
)

Text = Annotated[
    str, Must("one line of text", lambda v: isinstance(v, str) and v.isprintable() and 0 < len(v) <= 1024)
]
Number = Annotated[int, Must("a whole number, 0 or more", lambda v: type(v) is int and v >= 0)]
Flag = Annotated[bool, Must("true or false", lambda v: isinstance(v, bool))]
Ids = Annotated[frozenset[Text], Must("a list of ids", lambda v: isinstance(v, list))]
Subnets = Annotated[frozenset[Text], Must("a list of at least one id", lambda v: isinstance(v, list) and v)]
Revision = Annotated[
    str,
    Must(
        "the ARN of a task definition, with its revision", lambda v: re.fullmatch(_REVISION, str(v), re.ASCII)
    ),
]
Wait = Annotated[
    int,
    Must(
        f"a whole number, at most {LONGEST_WAIT} since Lambda stops after 15 minutes",
        lambda v: type(v) is int and 0 <= v <= LONGEST_WAIT,
    ),
]
Tool = Annotated[str, Must(f'"{PULUMI}", or left out', lambda v: v == PULUMI)]
Hooks = Annotated[
    dict[str, Text],
    Must(
        f"a map from some of {', '.join(HOOKS)} to Lambda functions",
        lambda v: isinstance(v, dict) and set(v) <= set(HOOKS),
    ),
]


class RolloutRefused(Exception):
    """The function will not or cannot go on. The message names the cause and the cure."""


@dataclass(frozen=True)
class Request:
    application: str
    group: str
    task_definition: str
    live_task_definition: str | None
    placement: Placement
    hooks: Mapping[str, str] | None
    wait_seconds: int
    change: str
    """The same for every request to make this change."""
    attempt: str
    """The same only for retries of one invocation."""
    tool: str = ""


@dataclass(frozen=True)
class _Network:
    subnets: Subnets
    security_groups: Ids = frozenset()
    assign_public_ip: Flag = False


@dataclass(frozen=True)
class _Capacity:
    capacity_provider: Text
    weight: Number = 0
    base: Number = 0


@dataclass(frozen=True)
class _LoadBalancer:
    container_name: Text
    container_port: Number


Strategy = Annotated[
    list[_Capacity], Must("a list of at least one provider, or left out", lambda v: isinstance(v, list) and v)
]


@dataclass(frozen=True, kw_only=True)
class PlacementArguments:
    network_configuration: _Network | None = None
    platform_version: Text | None = None
    capacity_provider_strategy: Strategy | None = None
    load_balancer: _LoadBalancer | None = None

    def read(self) -> Placement:
        vpc, balancer = self.network_configuration, self.load_balancer
        strategy = self.capacity_provider_strategy or []
        return Placement(
            network=Network(vpc.subnets, vpc.security_groups, vpc.assign_public_ip) if vpc else None,
            platform_version=self.platform_version,
            capacity=frozenset(Capacity(c.capacity_provider, c.weight, c.base) for c in strategy) or None,
            target=Target(balancer.container_name, balancer.container_port) if balancer else None,
        )


@dataclass(frozen=True)
class _Document(PlacementArguments):
    format: int
    application: Text
    deployment_group: Text
    token: Text
    task_definition: Revision
    live_task_definition: Revision | None = None
    hooks: Hooks | None = None
    wait_seconds: Wait = DEFAULT_WAIT
    tool: Tool = ""


def read_request(document: object) -> Request:
    if dig(document, "format") != REQUEST_FORMAT:
        raise RolloutRefused(f"The request must be a JSON object with `format` {REQUEST_FORMAT}.")
    try:
        given = parse_request(_Document, document)
    except BadRequest as error:
        raise RolloutRefused(str(error)) from None
    return Request(
        application=given.application,
        group=given.deployment_group,
        task_definition=given.task_definition,
        live_task_definition=given.live_task_definition,
        placement=given.read(),
        hooks=given.hooks and {event: given.hooks[event] for event in HOOKS if event in given.hooks},
        wait_seconds=given.wait_seconds,
        change=_digest([dig(document, name) for name in _CHANGE]),
        attempt=_digest(given.token),
        tool=given.tool,
    )


def _digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
