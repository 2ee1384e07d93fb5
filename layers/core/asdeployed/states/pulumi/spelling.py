"""From Pulumi's types and properties to the Terraform provider's, in which the platforms are declared."""

import re
from collections.abc import Mapping
from typing import Any

from asdeployed.model.documents import dig
from asdeployed.platforms.base import UNKNOWN

SERVICE = "aws:ecs/service:Service"
TASK_DEFINITION = "aws:ecs/taskDefinition:TaskDefinition"
FUNCTION = "aws:lambda/function:Function"
APP_RUNNER = "aws:apprunner/service:Service"
DEPLOYMENT_GROUP = "aws:codedeploy/deploymentGroup:DeploymentGroup"
PARAMETER = "aws:ssm/parameter:Parameter"
INVOCATION = "aws:lambda/invocation:Invocation"

NOT_KNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
"""What Pulumi puts for a value that a preview does not have."""
_SIGNATURE, _SECRET = "4dabf18193072939515e22adb298388d", "1b47061264138c4ac30d75fd1eb44270"

# A test holds these three to the provider's schema and to Pulumi's SDK.
_TYPES = {
    "aws_bedrock_agentcore": "aws_bedrockagentcore",
    "aws_cloudcontrol": "aws_cloudcontrolapi",
    "aws_elasticbeanstalk": "aws_elastic_beanstalk",
}
MAPS = {
    *("tags", "tagsAll", "triggers", "variables", "labels", "driverOpts", "properties", "parameters"),
    *("runtimeEnvironmentVariables", "runtimeEnvironmentSecrets", "additionalVersionWeights", "options"),
}
_SINGULAR = {
    *("actions", "capacityProviderStrategies", "conditions", "defaultActions", "environments"),
    *("lifecycleHooks", "loadBalancers", "orderedPlacementStrategies", "secretOptions", "secrets"),
    *("services", "targetGroups", "volumes"),
}


def is_secret(value: object) -> bool:
    """As a state holds one, or as a preview masks it."""
    return value == "[secret]" or dig(value, _SIGNATURE) == _SECRET


def name_in(urn: str) -> str:
    return urn.split("::", 3)[-1]


def resource_type(token: str) -> str:
    """That of another plugin stays as it is."""
    if not (found := re.fullmatch(r"aws:(\w+)/\w+:(\w+)", token)):
        return token
    name = f"aws_{found[1]}{_snake(found[2])}"
    return next((name.replace(old, new, 1) for old, new in _TYPES.items() if name.startswith(old)), name)


def argument_name(name: str) -> str:
    return _snake(re.sub("ies$", "y", name).removesuffix("s") if name in _SINGULAR else name)


def arguments(
    properties: Mapping[str, Any], *, as_blocks: bool = False, secret: object = UNKNOWN
) -> dict[str, Any]:
    """With `as_blocks`, each object is in a list, as a plan has it. `secret` stands for each of those."""

    def respelled(value: object, name: str, is_listed: bool = False) -> object:
        if is_secret(value):
            return secret
        if isinstance(value, list):
            return [respelled(each, "", is_listed=True) for each in value]
        if not isinstance(value, dict):
            return UNKNOWN if value == NOT_KNOWN else value
        if name in MAPS:
            return {key: respelled(each, "") for key, each in value.items() if key != "__defaults"}
        inner = arguments(value, as_blocks=as_blocks, secret=secret)
        return [inner] if as_blocks and not is_listed else inner

    return {
        argument_name(name): respelled(each, name) for name, each in properties.items() if name[:2] != "__"
    }


def attributes(
    token: str, properties: Mapping[str, Any], identifier: str, secret: object = UNKNOWN
) -> dict[str, Any]:
    """`identifier` is the resource's id, if it exists."""
    found = arguments(properties, as_blocks=True, secret=secret)
    if token == FUNCTION and "name" in found:
        found["function_name"] = found.pop("name")
    # One secret hides every property that is made from it, and never the id.
    names = _names_in(token, identifier) if identifier else {}
    found |= {name: value for name, value in names.items() if found.get(name) in (secret, None)}
    return found | {"id": identifier} if identifier else found


def _names_in(token: str, identifier: str) -> dict[str, str]:
    parts = identifier.split("/")
    if token == SERVICE and len(parts) == 3:
        return {"cluster": parts[1], "name": parts[2]}
    if token == APP_RUNNER and len(parts) == 3:
        return {"service_name": parts[1]}
    return {FUNCTION: {"function_name": identifier}, TASK_DEFINITION: {"family": identifier}}.get(token, {})


def _snake(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)
