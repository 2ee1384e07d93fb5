"""Starts the blue/green deployment that Terraform cannot, and waits for it as long as it was asked to."""

from collections.abc import Callable
from typing import Any

from aws_lambda_powertools import Logger

from asdeployed.aws.clients import Aws
from asdeployed.aws.clock import Clock
from asdeployed.aws.errors import AWS_ERRORS, error_code, is_transient
from asdeployed.model.documents import text_at
from asdeployed.model.releases import StaleRead
from asdeployed.model.times import DAY
from asdeployed.rollout import appspec
from asdeployed.rollout.decision import Follow, Unchanged, WaitFor, decide, description
from asdeployed.rollout.group import Group
from asdeployed.rollout.request import Request, RolloutRefused, read_request

REPLY_FORMAT = 1
LONGEST_PAUSE = 10
SECONDS_TO_REPLY = 45
SECONDS_FOR_FAULTS = 20
"""How long a transient fault is retried, however short the wait."""

# Someone was quicker, or our own call was sent twice; or our deployment is too new to be read.
TRY_AGAIN = {"DeploymentLimitExceededException", "DeploymentDoesNotExistException"}


class DeploymentFailed(Exception):
    """The deployment was started, and failed or was stopped."""


def roll_out(
    event: object, aws: Aws, clock: Clock, log: Logger, seconds_left: Callable[[], float]
) -> dict[str, Any]:
    """Raises unless all is well, because only an error fails the caller's apply."""
    try:
        return _Rollout(read_request(event), aws, clock, log).run(seconds_left() - SECONDS_TO_REPLY)
    except (RolloutRefused, DeploymentFailed) as error:
        log.warning("could not roll out", reason=str(error))
        # Terraform prints the stack trace, so it is kept short.
        raise error.with_traceback(None) from None


class _Rollout:
    def __init__(self, request: Request, aws: Aws, clock: Clock, log: Logger) -> None:
        self._request = request
        self._aws = aws
        self._clock = clock
        self._log = log
        self._deployment_id: str | None = None

    def run(self, seconds_available: float) -> dict[str, Any]:
        began, pause = self._clock.now(), 1.0
        wait = min(self._request.wait_seconds, seconds_available)
        while True:
            waited = self._clock.now() - began
            try:
                status = self._step(out_of_time=waited >= wait)
            except (*AWS_ERRORS, StaleRead) as error:
                transient = (
                    isinstance(error, StaleRead) or is_transient(error) or error_code(error) in TRY_AGAIN
                )
                if not transient or waited >= max(wait, SECONDS_FOR_FAULTS):
                    raise self._explain(error, transient=transient) from None
                status = None
            if status:
                return {"format": REPLY_FORMAT, "status": status, "deployment_id": self._deployment_id}
            self._clock.sleep(min(pause, max(wait - waited, 1)))
            pause = min(pause * 1.25, LONGEST_PAUSE)

    def _step(self, *, out_of_time: bool) -> str | None:
        """The reply's status, or None to go on waiting."""
        if self._deployment_id:
            status = self._progress(self._deployment_id)
            if status or not out_of_time:
                return status
            if self._request.wait_seconds == 0:
                return "in_progress"
            raise RolloutRefused(
                f"Deployment {self._deployment_id} has not taken the traffic within wait_seconds, and goes "
                "on. Apply again to go on waiting for it: that starts no second deployment."
            )

        request = self._request
        group = Group(self._aws, request.application, request.group)
        deployments = group.deployments(since=self._clock.now() - DAY)
        primary = group.primary()
        match decide(request, deployments, primary, self._clock.now()):
            case Unchanged():
                return "unchanged"
            case WaitFor(other) if out_of_time:
                raise RolloutRefused(
                    f"Deployment {other} is still running in {request.application}/{request.group}, and was "
                    "left alone. When it has ended, with its wait to terminate the old tasks, plan again."
                )
            case WaitFor():
                return None
            case Follow(ours):
                self._deployment_id = ours
            case _:
                hooks = group.hooks(primary) if request.hooks is None else request.hooks
                content = appspec.write(
                    request.task_definition, request.placement.over(primary.placement), hooks
                )
                self._deployment_id = group.deploy(content, description(request))
                self._log.info(
                    "started a deployment",
                    deployment_id=self._deployment_id,
                    task_definition=request.task_definition,
                )
        return self._step(out_of_time=out_of_time)

    def _progress(self, deployment_id: str) -> str | None:
        info = self._aws.codedeploy.get_deployment(deploymentId=deployment_id)["deploymentInfo"]
        if info["status"] in ("Failed", "Stopped"):
            code, message = (text_at(info, "errorInformation", field) for field in ("code", "message"))
            reason = ": ".join(filter(None, [code, message.rstrip(".")])) or "CodeDeploy gave no reason"
            ended = "failed" if info["status"] == "Failed" else "was stopped"
            raise DeploymentFailed(
                f"Deployment {deployment_id} {ended}: {reason}. "
                "While the service lacks the change, each plan offers it again."
            )
        # A deployment stays open while the old tasks are kept, which can be for two days.
        has_traffic = info["status"] == "Succeeded" or info.get("instanceTerminationWaitTimeStarted")
        return "serving" if has_traffic else None

    def _explain(self, error: Exception, *, transient: bool) -> RolloutRefused:
        operation = getattr(error, "operation_name", "a call to AWS")
        started = f" Deployment {self._deployment_id} goes on." if self._deployment_id else ""
        cure = (
            "Apply again: that starts no second deployment."
            if transient
            else "Check that the stack's RolloutGroups covers the deployment group, and the function's role."
        )
        return RolloutRefused(
            f"The rollout function got {error_code(error)} from {operation}.{started} {cure}"
        )
