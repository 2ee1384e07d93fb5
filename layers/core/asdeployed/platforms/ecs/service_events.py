"""Which ECS services an event from ECS or CodeDeploy is about."""

from dataclasses import replace

from botocore.exceptions import ClientError

from asdeployed.aws.clients import Aws
from asdeployed.aws.errors import error_code
from asdeployed.model.arns import name_of, parse_arn
from asdeployed.model.documents import list_at, text_at
from asdeployed.model.events import Event, EventSource, NotUnderstood
from asdeployed.model.records import PULUMI, TERRAFORM, Attribution
from asdeployed.platforms.ecs import services

SOURCES = (
    EventSource(
        "aws.ecs",
        detail_types=("ECS Deployment State Change", "ECS Service Action"),
        calls=(
            "CreateService",
            "UpdateService",
            "DeleteService",
            "UpdateServicePrimaryTaskSet",
            "DeleteTaskSet",
            "CreateExpressGatewayService",
            "UpdateExpressGatewayService",
            "DeleteExpressGatewayService",
        ),
    ),
    EventSource(
        "aws.codedeploy",
        detail_types=("CodeDeploy Deployment State-change Notification",),
        calls=("CreateDeployment",),
    ),
)
ROLLOUT_DESCRIPTION = "asdeployed rollout "
"""How the description starts of each deployment that Terraform starts through our function."""
GROUP_IS_GONE = {"ApplicationDoesNotExistException", "DeploymentGroupDoesNotExistException"}


def services_in(aws: Aws, event: Event) -> list[list[str]]:
    """The names of each service's cluster and of itself."""
    return (
        _deployment_group_services(aws, event) if event.source == "aws.codedeploy" else _services(aws, event)
    )


def _services(aws: Aws, event: Event) -> list[list[str]]:
    """CloudTrail may leave out the request or the response, so either has to do."""
    service = (
        event.response("service", "serviceArn")
        or event.response("taskSet", "serviceArn")
        or event.request("service")
        or event.request("serviceName")
        or event.request("serviceArn")
        or event.resource
    )
    cluster = (
        event.response("service", "clusterArn")
        or event.response("taskSet", "clusterArn")
        or event.request("cluster")
        or event.text("clusterArn")
    )
    if not service:
        raise NotUnderstood("it names no service")
    arn = parse_arn(service)
    if arn is None:
        return [[name_of(cluster or "default"), service]]
    kind, *names = arn.resource.split("/")
    if kind != "service":
        raise NotUnderstood("its resource is not a service")
    if len(names) == 1 and not cluster:
        # An ARN from before 2021 does not name the cluster, and several may have that service.
        found = [name for name in services.clusters(aws) if any(services.describe(aws, name, names))]
        return [[name, *names] for name in found]
    return [names if len(names) > 1 else [name_of(cluster), *names]]


def deployer(event: Event) -> Attribution | None:
    if event.source == "aws.codedeploy":
        caller = event.caller(event.response("deploymentId"))
        description = event.request("description")
        tool = PULUMI if description.endswith(PULUMI) else TERRAFORM
        return (
            replace(caller, tool=tool) if caller and description.startswith(ROLLOUT_DESCRIPTION) else caller
        )
    request = event.detail("requestParameters")
    only_scales = isinstance(request, dict) and not (
        request.get("taskDefinition") or request.get("forceNewDeployment") or "desiredCount" not in request
    )
    if event.call.startswith("Delete") or only_scales:
        return None
    if event.call.endswith("TaskSet"):
        # CodeDeploy makes these calls itself. Its deployer is whoever created the deployment.
        by_service = event.text("userIdentity", "invokedBy") or event.response("taskSet", "externalId")
        return None if by_service else event.caller(event.response("taskSet", "id"))
    service = event.detail("responseElements", "service")
    releases = list_at(service, "deployments") or list_at(service, "taskSets")
    primary = next((release for release in releases if text_at(release, "status") == "PRIMARY"), None)
    return event.caller(text_at(primary, "id"))


def _deployment_group_services(aws: Aws, event: Event) -> list[list[str]]:
    application = event.text("application") or event.request("applicationName")
    group = event.text("deploymentGroup") or event.request("deploymentGroupName")
    if not application or not group:
        raise NotUnderstood("it names no deployment group")
    try:
        reply = aws.codedeploy.get_deployment_group(applicationName=application, deploymentGroupName=group)
    except ClientError as error:
        if error_code(error) in GROUP_IS_GONE:
            return []
        raise
    return [
        [name_of(service["clusterName"]), name_of(service["serviceName"])]
        for service in reply["deploymentGroupInfo"].get("ecsServices", [])
    ]
