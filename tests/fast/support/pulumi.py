"""Pulumi's states and previews, made small. The sandbox tests use those of the real engine."""

import json

from tests.fast.support.states import ECS

TASK, SERVICE = "aws:ecs/taskDefinition:TaskDefinition", "aws:ecs/service:Service"
FUNCTION, PARAMETER = "aws:lambda/function:Function", "aws:ssm/parameter:Parameter"
NOT_KNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
ENCRYPTED = {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "ciphertext": "v1:abc"}


def urn(token, name):
    return f"urn:pulumi:prod::shop::{token}::{name}"


def entry(token, name, identifier, inputs, outputs=None, **more):
    held = {"inputs": inputs, "outputs": inputs | (outputs or {})}
    return {"urn": urn(token, name), "custom": True, "type": token, "id": identifier, **held, **more}


def containers(image, **more):
    return json.dumps([{"name": "app", "image": image, "memory": 128, **more}])


def task(image="app:1", family="web", revision=1, **inputs):
    inputs = {"family": family, "containerDefinitions": containers(image), **inputs}
    return entry(TASK, family, family, inputs, {"arn": f"{ECS}:task-definition/{family}:{revision}"})


def service(name="web", family="web", revision=1, **inputs):
    inputs = {
        "name": name,
        "cluster": "prod",
        "taskDefinition": f"{ECS}:task-definition/{family}:{revision}",
        **inputs,
    }
    return entry(SERVICE, name, f"{ECS}:service/prod/{name}", inputs, dependencies=[urn(TASK, family)])


def function(image, live=None):
    arn = ECS.replace(":ecs:", ":lambda:") + ":function:resize"
    outputs = {"arn": arn, "imageUri": live or image}
    return entry(FUNCTION, "resize", "resize", {"name": "resize", "imageUri": image}, outputs)


def memory(name="task-web", fixed=(), declared="app:1"):
    text = json.dumps({"format": 1, "workload": "ecs/prod/web", "declared": {"app": declared}})
    inputs = {"insecureValue": text, "description": json.dumps({"fixed": list(fixed)})}
    return entry(PARAMETER, f"asdeployed-memory-{name}", "parameter", inputs)


def checkpoint(*entries, version=3, at="2030-01-01T00:00:00.123456789Z"):
    latest = {"manifest": {"time": at}, "resources": list(entries)}
    return json.dumps(
        {"version": version, "checkpoint": {"stack": "organization/shop/prod", "latest": latest}}
    )
