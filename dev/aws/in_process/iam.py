"""Holds calls to a role. What IAM checks for each follows the Service Authorization Reference."""

import re
from collections.abc import Callable
from fnmatch import translate
from typing import Any

from botocore.exceptions import ClientError

from aws.sandbox.template import ACCOUNT, REGION
from aws.services.api import Json

RENAMED = {
    "lambda:Invoke": "lambda:InvokeFunction",
    "s3:ListObjectsV2": "s3:ListBucket",
    "sqs:SendMessageBatch": "sqs:SendMessage",
}
IN_TRANSACTIONS = {"Put": "PutItem", "Delete": "DeleteItem", "ConditionCheck": "ConditionCheckItem"}


class NotAllowed(BaseException):
    """Not an Exception, so that it ends the run even if the caller would cope with a denial."""


class Role:
    def __init__(self, name: str, statements: list[Json], withheld: tuple[str, ...] = ()) -> None:
        """The role lacks what is `withheld` on purpose, so a call for that is denied as on AWS."""
        self._name, self._withheld = name, withheld
        patterns: dict[str, list[str]] = {}
        for statement in statements:
            for action in listed(statement["Action"]):
                patterns.setdefault(action, []).extend(map(translate, listed(statement["Resource"])))
        self._resources = {action: re.compile("|".join(each)) for action, each in patterns.items()}

    def allows(self, action: str, resource: str) -> bool:
        return action in self._resources and self._resources[action].match(resource) is not None

    def check(self, service: str, operation: str, request: Json) -> None:
        for action, resource in _checks(service, operation, request):
            if action in self._withheld and not self.allows(action, resource):
                raise ClientError({"Error": {"Code": "AccessDeniedException"}}, operation)
            if not self.allows(action, resource):
                raise NotAllowed(f"template.yaml does not allow {self._name} {action} on {resource}")


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _checks(service: str, operation: str, request: Json) -> list[tuple[str, str]]:
    """Each action, with the ARN that it is checked on."""
    if operation == "GetCallerIdentity":
        return []
    if operation == "TransactWriteItems":
        steps = [step for item in request["TransactItems"] for step in item.items()]
        return [
            (f"dynamodb:{IN_TRANSACTIONS[kind]}", _arn(service, f"table/{s['TableName']}"))
            for kind, s in steps
        ]
    action = RENAMED.get(f"{service}:{operation}", f"{service}:{operation}")
    resources = RESOURCES.get(action) or RESOURCES.get(service, lambda request: "*")
    return [(action, _arn(service, resource)) for resource in listed(resources(request))]


def _arn(service: str, resource: str) -> str:
    is_whole = resource == "*" or resource.startswith("arn:")
    return resource if is_whole else f"arn:aws:{service}:{REGION}:{ACCOUNT}:{resource}"


def _rule(request: Json) -> str:
    bus = request.get("EventBusName", "default")
    return f"rule/{request['Rule']}" if bus == "default" else f"rule/{bus}/{request['Rule']}"


def _function(request: Json) -> str:
    names = [request[each] for each in ("FunctionName", "Qualifier") if each in request]
    return ":".join(["function", *names]) if names else "*"


def _deployment_group(request: Json) -> str:
    # A call that names only a deployment is checked on that deployment's group.
    return (
        f"deploymentgroup:{request.get('applicationName', 'any')}/{request.get('deploymentGroupName', 'any')}"
    )


RESOURCES: dict[str, Callable[[Json], str | list[str]]] = {
    "apprunner": lambda r: r.get("ServiceArn", "*"),
    "cloudformation": lambda r: f"stack/{r['StackName']}/id",
    "cloudtrail": lambda r: r.get("Name") or r.get("TrailName", "*"),
    "codedeploy": _deployment_group,
    "codedeploy:GetApplicationRevision": lambda r: f"application:{r['applicationName']}",
    "dynamodb": lambda r: f"table/{r['TableName']}",
    "ecr": lambda r: f"repository/{r.get('repositoryName', '*')}",
    "ecr:DescribePullThroughCacheRules": lambda r: "*",
    "ecs:DescribeServices": lambda r: [f"service/{r['cluster']}/{name}" for name in r["services"]],
    "ecs:DescribeServiceDeployments": lambda r: r["serviceDeploymentArns"],
    "ecs:DescribeServiceRevisions": lambda r: r["serviceRevisionArns"],
    "ecs:DescribeTasks": lambda r: r["tasks"],
    "events:DescribeRule": lambda r: f"rule/{r['Name']}",
    "events:ListTargetsByRule": _rule,
    "events:PutEvents": lambda r: [f"event-bus/{e.get('EventBusName', 'default')}" for e in r["Entries"]],
    "iam": lambda r: r["PolicyArn"],
    "kms": lambda r: r["KeyId"],
    "lambda": _function,
    "s3": lambda r: "/".join(filter(None, [f"arn:aws:s3:::{r['Bucket']}", r.get("Key")])),
    "scheduler:GetSchedule": lambda r: f"schedule/{r['GroupName']}/{r['Name']}",
    "sns": lambda r: r["TopicArn"],
    "sqs": lambda r: r["QueueUrl"].rpartition("/")[2],
    "ssm": lambda r: [f"parameter{name}" for name in r.get("Names") or [r.get("Name") or r["Path"]]],
    "ssm:DescribeParameters": lambda r: "*",
    "ssm:GetServiceSetting": lambda r: f"servicesetting{r['SettingId']}",
    "sts": lambda r: r["RoleArn"],
}
