"""Between Pulumi's properties and the Terraform provider's values, by the provider's schema."""

import re
from typing import Any

from .provider import UNKNOWN, Block

NOT_KNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
Values = dict[str, Any]


def property_name(block: Block, name: str) -> str:
    """Pulumi makes a list of blocks plural."""
    if name == "function_name" and "image_uri" in block["attributes"]:
        return "name"
    camel = re.sub("_(.)", lambda letter: letter[1].upper(), name)
    if name not in block["blocks"] or block["blocks"][name]["is_one"] or camel.endswith("s"):
        return camel
    return f"{re.sub('y$', 'ie', camel)}s"


def to_provider(block: Block, properties: Values) -> Values:
    values = {}
    for name, attribute in block["attributes"].items():
        values[name] = _typed(properties.get(property_name(block, name)), attribute["type"])
    for name, inner in block["blocks"].items():
        given = properties.get(property_name(block, name))
        listed = [] if given in (None, NOT_KNOWN) else [given] if inner["is_one"] else given
        items = [to_provider(inner, each) for each in listed]
        values[name] = (
            UNKNOWN if given == NOT_KNOWN else next(iter(items), None) if inner["is_bare"] else items
        )
    return values


def to_pulumi(block: Block, values: Values) -> Values:
    properties = {name: _plain(values[name]) for name in (*block["attributes"], *block["blocks"])}
    for name, inner in block["blocks"].items():
        if isinstance(values[name], dict | list):
            items = [
                to_pulumi(inner, each) for each in ([values[name]] if inner["is_bare"] else values[name])
            ]
            properties[name] = next(iter(items), None) if inner["is_one"] else items
    return {property_name(block, name): value for name, value in properties.items()}


def proposed(block: Block, prior: Values | None, configured: Values) -> Values:
    """As Terraform proposes it: what is computed and not configured keeps its value."""
    if prior is None:
        return configured
    attributes = block["attributes"].items()
    values = configured | {
        n: prior[n] for n, each in attributes if each["is_computed"] and configured[n] is None
    }
    for name, inner in block["blocks"].items():
        if inner["is_one"] and isinstance(configured[name], list) and configured[name] and prior[name]:
            values[name] = [proposed(inner, prior[name][0], configured[name][0])]
    return values


def is_alike(one: object, other: object) -> bool:
    """The provider gives a set in any order, and nothing as null or as empty."""
    if isinstance(one, dict) and isinstance(other, dict):
        return all(is_alike(one.get(name), other.get(name)) for name in one | other)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(any(is_alike(each, its) for its in other) for each in one)
    return one == other or not (one or other)


def _typed(value: Any, kind: Any) -> Any:
    if value == NOT_KNOWN:
        return UNKNOWN
    if isinstance(value, list):
        return [_typed(each, kind[1]) for each in value]
    if isinstance(value, dict):
        members = kind[1] if kind[0] == "object" else dict.fromkeys(value, kind[1])
        return {name: _typed(value.get(name), each) for name, each in members.items()}
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return str(value) if kind == "string" and value is not None else value


def _plain(value: object) -> object:
    if value is UNKNOWN:
        return NOT_KNOWN
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else value
