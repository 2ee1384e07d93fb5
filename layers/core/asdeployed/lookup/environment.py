"""The deployed values of the variables that deploys own. They go only into the reply."""

from collections.abc import Mapping

from asdeployed.decisions.sources import CannotTell, Deployed
from asdeployed.platforms import task_definitions
from asdeployed.platforms.apprunner import AppRunner
from asdeployed.platforms.base import MAIN, Platform
from asdeployed.platforms.lambda_functions import LambdaFunctions
from asdeployed.task_definitions.comparison import CONTAINERS


def environment_of(
    platforms: Mapping[str, Platform], deployed: Deployed | None, names: frozenset[str]
) -> dict[str, dict[str, str]]:
    """By container."""
    if not names or deployed is None:
        return {}
    return {
        container: {name: value for name, value in variables.items() if name in names}
        for container, variables in _variables(platforms[deployed.workload.kind], deployed).items()
    }


def _variables(platform: Platform, deployed: Deployed) -> Mapping[str, Mapping[str, str]]:
    if revision := deployed.release.task_definition:
        return {
            container["name"]: {e["name"]: e.get("value", "") for e in container.get("environment", [])}
            for container in task_definitions.read_deployed(platform.aws, revision)[CONTAINERS]
        }
    if deployed.workload.kind not in (LambdaFunctions.kind, AppRunner.kind):
        raise CannotTell(
            "deploy_owned_environment works only for a task definition, a Lambda function or an App Runner "
            "service. Name the variables in the resource's ignore_changes instead."
        )
    if not deployed.is_live:
        return {}
    if (variables := platform.variables_of(deployed.workload, deployed.arn)) is None:
        raise CannotTell(
            "The stack may not decrypt the function's variables. Let the lookup function's role use the "
            "function's key, or name the variables in the resource's ignore_changes instead."
        )
    return {MAIN: variables}
