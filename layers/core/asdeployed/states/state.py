"""From a state's text to its resources. States hold secrets, so no error here quotes one."""

import json
import sys
from dataclasses import replace
from typing import Any

from asdeployed.model.documents import dig, list_at, text_at, why_not_json
from asdeployed.states.addresses import resource_at
from asdeployed.states.compression import uncompressed
from asdeployed.states.pulumi import checkpoint
from asdeployed.states.resources import State, Unreadable, bears_on_images

MEGABYTE = 1024 * 1024
MAX_BYTES = 100 * MEGABYTE
# Bounds the memory that parsing takes. A real state of the largest size has under half as many.
MAX_CONTAINERS = 8_000_000
# Parsing takes up to six times a state's size, on top of the function's own memory.
_OWN_MEGABYTES, _FOR_EACH_BYTE = 128, 8
PARAMETER = "aws_ssm_parameter"
READ_TYPES = (PARAMETER, "aws_ssm_parameters_by_path", "aws_lambda_invocation", "aws_arn")


class NotAState(Unreadable):
    """Some other file."""


class NeedsMemory(Unreadable):
    """With more, it could be read as it is."""


def most_bytes(memory_megabytes: int) -> int:
    """Of a state that a function with so much memory can read."""
    return min(MAX_BYTES, (memory_megabytes - _OWN_MEGABYTES) * MEGABYTE // _FOR_EACH_BYTE)


def too_large(most: int, size: int = 0) -> Unreadable:
    if most < MAX_BYTES and size <= MAX_BYTES:
        return NeedsMemory(
            f"it is larger than the {most // MEGABYTE} MB that the stack has memory for. Raise the stack's "
            "IndexStateMemory to 1024"
        )
    return Unreadable("it is larger than 100 MB. Split the configuration")


def parse_state(data: bytes, most: int | None = None) -> State:
    """`most` lowers the limit on its size."""
    most = most or MAX_BYTES
    data = uncompressed(data, most + 1)
    if len(data) > most:
        raise too_large(most, len(data))
    if (parts := data.count(b"{") + data.count(b"[")) > MAX_CONTAINERS:
        raise Unreadable("it has too many parts to read. Split the configuration")
    if parts > MAX_CONTAINERS * most / MAX_BYTES:
        raise too_large(most)
    try:
        document = json.loads(data, object_hook=_shrink)
    except (ValueError, RecursionError) as error:
        raise Unreadable(why_not_json(error)) from None

    if checkpoint.is_checkpoint(document):
        return checkpoint.read_checkpoint(document)
    if dig(document, "encrypted_data") is not None:
        raise Unreadable("OpenTofu encrypted it. Send it with `tofu state pull | asdeployed state push`")
    version, serial = dig(document, "version"), dig(document, "serial")
    if not isinstance(version, int) or not isinstance(serial, int):
        raise NotAState("it is not a state. `terraform state pull` or `pulumi stack export` prints one")
    if version != 4:
        raise Unreadable(f"it has state version {version}, and only 4 (Terraform 0.12 and later) is read")
    blocks = dig(document, "resources")
    if not isinstance(blocks, list) or not all(isinstance(block, tuple) for block in blocks):
        raise Unreadable("its list of resources is damaged. Restore it from an earlier version")
    return State(text_at(document, "lineage")[:64], serial, [each for block in blocks for each in block])


def _shrink(value: dict[str, Any]) -> object:
    """Called on each object as it is parsed, so a resource's bulk is freed before the next is read."""
    if checkpoint.is_entry(value):
        return checkpoint.entry_of(value)
    if "instances" not in value or value.get("mode") not in ("managed", "data"):
        return value
    kind, is_data = text_at(value, "type"), value["mode"] == "data"
    is_read = kind in READ_TYPES if is_data else bears_on_images(kind) or kind == PARAMETER
    module = text_at(value, "module")
    block = ".".join(filter(None, [module, "data" if is_data else "", kind, text_at(value, "name")]))
    resources = []
    for instance in list_at(value, "instances"):
        # A deposed object is on its way out, and no apply will deploy it.
        if not isinstance(instance, dict) or instance.get("deposed"):
            continue
        attributes, key = instance.get("attributes"), instance.get("index_key")
        # Early releases of Terraform 0.12 called the list `depends_on`.
        dependencies = list_at(instance, "dependencies") or list_at(instance, "depends_on")
        address = f"{block}[{json.dumps(key, ensure_ascii=False)}]" if isinstance(key, str | int) else block
        kept = attributes if is_read and isinstance(attributes, dict) else {}
        resources.append(
            replace(
                resource_at(address, module, kind, kept, is_data),
                dependencies=tuple(sys.intern(each) for each in dependencies if isinstance(each, str)),
            )
        )
    return tuple(resources)
