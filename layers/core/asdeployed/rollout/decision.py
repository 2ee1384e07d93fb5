"""Whether to start a deployment, follow one, wait, or do nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from asdeployed.model.arns import name_of
from asdeployed.model.times import MINUTE
from asdeployed.platforms.ecs.service_events import ROLLOUT_DESCRIPTION
from asdeployed.rollout.placement import Placement
from asdeployed.rollout.request import Request, RolloutRefused

OPEN = ("Created", "Queued", "InProgress", "Baking", "Ready")


@dataclass(frozen=True)
class Deployment:
    id: str
    status: str
    description: str = ""
    ended_at: float = 0


@dataclass(frozen=True)
class TaskSet:
    task_definition: str
    placement: Placement
    deployment_id: str = ""
    """Empty for the task set with which the service was created."""


@dataclass(frozen=True)
class Follow:
    deployment_id: str


@dataclass(frozen=True)
class WaitFor:
    deployment_id: str


class Start:
    pass


class Unchanged:
    pass


def description(request: Request) -> str:
    """CreateDeployment has no idempotency token, so a deployment's description stands in for one."""
    return f"{_same_change(request)}{request.attempt} {request.tool}".rstrip()


def _same_change(request: Request) -> str:
    return f"{ROLLOUT_DESCRIPTION}{request.change} "


def decide(
    request: Request, deployments: Sequence[Deployment], primary: TaskSet, now: float
) -> Follow | WaitFor | Start | Unchanged:
    """`primary` must have been read after `deployments`, so that it shows what any finished one did."""
    for deployment in deployments:
        is_retry = deployment.description == description(request)
        if is_retry or (
            deployment.status in OPEN and deployment.description.startswith(_same_change(request))
        ):
            return Follow(deployment.id)

    # The part before the revision holds the account, the region and the family.
    if request.task_definition.rpartition(":")[0] != primary.task_definition.rpartition(":")[0]:
        raise RolloutRefused(
            f"{request.task_definition} is not of the family that the service runs, "
            f"{primary.task_definition.rpartition(':')[0]}. Correct the family or the deployment group."
        )
    keeps_revision = request.task_definition in (request.live_task_definition, primary.task_definition)
    if keeps_revision and request.placement.is_met_by(primary.placement):
        return Unchanged()

    for deployment in deployments:
        # CodeDeploy opens a rollback a moment after the failure, and until then the failed set is primary.
        may_roll_back = (
            deployment.id == primary.deployment_id
            and deployment.status != "Succeeded"
            and now - deployment.ended_at < MINUTE
        )
        if deployment.status in OPEN or may_roll_back:
            return WaitFor(deployment.id)

    if primary.task_definition != request.live_task_definition:
        planned = name_of(request.live_task_definition or "no service")
        raise RolloutRefused(
            f"The plan found {planned}, but {name_of(primary.task_definition)} has been deployed since, "
            "and this rollout could undo that. Plan again."
        )
    return Start()
