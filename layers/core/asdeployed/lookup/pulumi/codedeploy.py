"""Under CodeDeploy, ECS refuses most changes to a service. The `rollout` function ships them."""

import json
from dataclasses import replace
from typing import Any
from uuid import uuid4

from asdeployed.aws.request_parsing import parse_request
from asdeployed.lookup.placement import has_placement
from asdeployed.lookup.pulumi.asked import Asked, Given, is_known
from asdeployed.lookup.questions import HasPlacement
from asdeployed.model.arns import name_of
from asdeployed.model.documents import dig, text_at
from asdeployed.model.ids import Workload
from asdeployed.model.notes import Refused
from asdeployed.model.records import PULUMI
from asdeployed.rollout.request import REQUEST_FORMAT
from asdeployed.states.pulumi.spelling import DEPLOYMENT_GROUP, INVOCATION, NOT_KNOWN, arguments

_PLACEMENT = ("capacityProviderStrategies", "loadBalancers", "networkConfiguration", "platformVersion")


def controls(asked: Asked) -> bool:
    """A service that changes its controller, or is new, is created with all that it should have."""
    sides = asked.inputs, asked.last.get("outputs")
    return all(text_at(each, "deploymentController", "type") == "CODE_DEPLOY" for each in sides)


def with_rollout(asked: Asked, given: Given, workload: Workload, revision: str, live: str | None) -> Given:
    """`given` has the revision to ship, on which a replacement starts."""
    rollout = asked.companion(INVOCATION)
    # While there is nothing to ship it is declared as it was, which calls nothing.
    inputs: dict[str, Any] = {
        name: rollout.inputs[name] for name in ("functionName", "input") if name in rollout.inputs
    }
    if request := _request(asked, workload, revision, live):
        if not asked.question.rollout_function:
            raise Refused(
                "no_rollout",
                f"{workload} is under CodeDeploy, and the asdeployed stack has no rollout function to ship "
                "its change. Update the stack with EnableRollout=true.",
            )
        inputs = {"functionName": asked.question.rollout_function, "input": request}
    return replace(
        given,
        ignore_changes=asked.ignoring(["taskDefinition", *_PLACEMENT], ()),
        companion=replace(rollout, inputs=inputs) if inputs else None,
    )


def _request(asked: Asked, workload: Workload, revision: str, live: str | None) -> str | None:
    """None if there is nothing to ship."""
    written = {name: asked.inputs[name] for name in _PLACEMENT if asked.inputs.get(name)}
    if revision == NOT_KNOWN or not is_known(written):
        # So that a preview refuses what the update would.
        _group(asked, workload)
        return NOT_KNOWN
    placement = _placement(written)
    cluster, service = workload.names
    question = parse_request(HasPlacement, {"cluster": cluster, "service": service, "placement": placement})
    if live is None or (revision == live and has_placement(asked.aws, question).get("has_placement", True)):
        return None
    request = {
        "format": REQUEST_FORMAT,
        "tool": PULUMI,
        "token": str(uuid4()),
        "task_definition": revision,
        "live_task_definition": live,
        "hooks": asked.options.hooks,
        "wait_seconds": asked.options.wait_seconds,
    }
    return json.dumps(request | _group(asked, workload) | placement)


def _placement(written: dict[str, Any]) -> dict[str, Any]:
    placement = arguments(written)
    if balancer := dig(placement, "load_balancer", 0):
        placement["load_balancer"] = {
            name: balancer.get(name) for name in ("container_name", "container_port")
        }
    return placement


def _group(asked: Asked, workload: Workload) -> dict[str, str]:
    options = asked.options
    if options.application and options.deployment_group:
        return {"application": options.application, "deployment_group": options.deployment_group}
    here = asked.observer.platforms[workload.kind].account_region
    for group in (each.get("outputs") for each in asked.related(DEPLOYMENT_GROUP)):
        names = tuple(name_of(text_at(group, "ecsService", name)) for name in ("clusterName", "serviceName"))
        if names == workload.names and here.holds(text_at(group, "arn")):
            return {
                "application": text_at(group, "appName"),
                "deployment_group": text_at(group, "deploymentGroupName"),
            }
    raise Refused(
        "no_group",
        f"{workload} is under CodeDeploy and has a change to ship, and this stack has no deployment group "
        f"for it. Give {asked.question.name} the options `application` and `deployment_group`.",
    )
