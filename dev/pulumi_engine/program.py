"""A Pulumi program that makes the resources in `program.json`. node/program.js does the same."""

import json
import re
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

import pulumi

made: dict[str, Any] = {}


def snake(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def resolved(value: Any) -> Any:
    match value:
        case {"$secret": inner}:
            return pulumi.Output.secret(inner)
        case {"$json": inner}:
            return pulumi.Output.json_dumps(resolved(inner))
        case {"$of": [resource, *path]}:
            return reduce(getattr, map(snake, path), made[resource])
        case {"$after": [resource, inner]}:
            return made[resource].id.apply(lambda _: inner)
        case dict():
            return {name: resolved(each) for name, each in value.items()}
        case list():
            return list(map(resolved, value))
    return value


def make(key: str, resource: dict[str, Any]) -> None:
    package, *modules, kind = resource["class"].replace(".lambda.", ".lambda_.").split(".")
    module = import_module(".".join([f"pulumi_{package}", *modules]))
    options = {snake(name): resolved(each) for name, each in resource.get("opts", {}).items()}
    options["aliases"] = [
        each if isinstance(each, str) else pulumi.Alias(**each) for each in options.get("aliases", [])
    ]
    arguments = {snake(name): resolved(each) for name, each in resource["args"].items()}
    made[key] = getattr(module, kind)(
        resource.get("name", key), **arguments, opts=pulumi.ResourceOptions(**options)
    )


def keep(options: dict[str, Any]) -> None:
    from asdeployed_pulumi import keep_deployed_images

    keep_deployed_images(**options)


if __name__ == "__main__":
    for key, step in json.loads(Path("program.json").read_text()).items():
        keep(step) if key == "keep" else make(key, step)
