"""Stands in for awsx's `FargateService`: a remote component, with its tree and its hashed family."""

import json
import sys
from hashlib import sha1
from typing import Any

import pulumi
import pulumi.provider

_ITS_OWN = ("taskDefinitionArgs", "continueBeforeSteadyState")


def _containers(container: dict[str, Any]) -> str:
    whole = json.loads(json.dumps(container), parse_float=lambda number: int(float(number)))
    return json.dumps([whole], sort_keys=True)


class Plugin(pulumi.provider.Provider):
    def construct(
        self, name: str, resource_type: str, inputs: Any, options: pulumi.ResourceOptions | None = None
    ) -> pulumi.provider.ConstructResult:
        def under(parent: pulumi.Resource) -> pulumi.ResourceOptions:
            return pulumi.ResourceOptions(parent=parent, version="7.0.0")

        def hashed(text: str) -> str:
            return f"{name}-{sha1((pulumi.get_stack() + text).encode()).hexdigest()[:8]}"

        outer = pulumi.ComponentResource(resource_type, name, None, options)
        inner = pulumi.ComponentResource("awsx:ecs:FargateTaskDefinition", name, None, under(outer))
        containers = pulumi.Output.from_input(inputs["taskDefinitionArgs"])["container"].apply(_containers)
        task = {
            "cpu": "256",
            "memory": "512",
            "networkMode": "awsvpc",
            "requiresCompatibilities": ["FARGATE"],
        }
        outputs = {"containerDefinitions": containers, "family": containers.apply(hashed), "arn": None}
        definition: Any = pulumi.CustomResource(
            "aws:ecs/taskDefinition:TaskDefinition", name, task | outputs, under(inner)
        )
        given = {key: value for key, value in inputs.items() if key not in _ITS_OWN}
        properties = {"desiredCount": 1, **given, "launchType": "FARGATE", "taskDefinition": definition.arn}
        service = pulumi.CustomResource("aws:ecs/service:Service", name, properties, under(outer))
        return pulumi.provider.ConstructResult(outer.urn, {"service": service})


if __name__ == "__main__":
    pulumi.provider.main(Plugin("3.999.0"), sys.argv[1:])
