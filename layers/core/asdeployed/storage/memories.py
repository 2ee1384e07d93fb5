"""The parameters in which the modules remember. Terraform writes them, and the stack only reads them."""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Any

from asdeployed.model.documents import dig
from asdeployed.model.memory import Memory
from asdeployed.model.notes import Refused
from asdeployed.storage.codec import decode, encode
from asdeployed.storage.layout import MAX_VALUE_BYTES
from asdeployed.storage.parameters import Parameters

MEMORY_FORMAT = 1
# terraform/images reads these itself, so they are never packed.
_ALWAYS_PLAIN = ("format", "workload", "declared", "shipping")


def memory_path(prefix: str) -> str:
    """Beside the prefix and not under it, where only the stack may write."""
    return f"{prefix}-memory"


class Memories:
    def __init__(self, parameters: Parameters, prefix: str) -> None:
        self._parameters = parameters
        self.path = memory_path(prefix)

    def load(self, key: str) -> Memory | None:
        """Raises Refused for one that a later version wrote."""
        return memory_in(f"{self.path}/{key}", self._parameters.read(f"{self.path}/{key}") or "")

    def all(self) -> list[Memory]:
        return self._under(self.path)

    def of(self, workload: str, keys: Iterable[str]) -> list[Memory]:
        """A module keeps its first key through a rename, so those are found only among `keys`."""
        folders = sorted({workload, *(key.rpartition("/")[0] for key in keys)} - {""})
        found = (each for folder in folders for each in self._under(f"{self.path}/{folder}"))
        return [each for each in found if each.workload == workload]

    def _under(self, path: str) -> list[Memory]:
        return list(filter(None, map(parse_memory, self._parameters.read_under(path).values())))


def memory_in(parameter: str, text: str) -> Memory | None:
    """Raises Refused for one that a later version wrote."""
    if isinstance(written := dig(_parsed(text), "format"), int) and written > MEMORY_FORMAT:
        raise Refused("newer_memory", f"A later version of the stack wrote {parameter}. Upgrade the stack.")
    return parse_memory(text)


def parse_memory(text: str) -> Memory | None:
    """None for a text that is broken, or in a format that this version does not know."""
    document = _parsed(text)
    if dig(document, "format") != MEMORY_FORMAT:
        return None
    try:
        if "packed" in document:
            document |= json.loads(zlib.decompress(b64decode(document["packed"])))
        return decode(Memory, document)
    except (ValueError, TypeError, zlib.error):
        return None


def memory_text(memory: Memory) -> str:
    """The same memory gives the same text, which is what keeps a plan empty. Raises Refused."""
    fields = {name: value for name, value in encode(memory).items() if value not in (None, {}, "")}
    fields["format"] = MEMORY_FORMAT
    if len(text := _text(fields)) > MAX_VALUE_BYTES:
        plain = {name: fields.pop(name) for name in _ALWAYS_PLAIN if name in fields}
        text = _text(plain | {"packed": b64encode(zlib.compress(_text(fields).encode(), 9)).decode()})
    if len(text) > MAX_VALUE_BYTES:
        raise Refused(
            "too_many_names",
            f"The images and names of {memory.workload} do not fit in the {MAX_VALUE_BYTES:,} bytes of an "
            "SSM parameter. Move variables into environmentFiles, or set remove_undeclared = true, with "
            "which no names are remembered.",
        )
    return text


def _text(fields: dict[str, Any]) -> str:
    # SSM takes two braces for a reference to another parameter.
    return json.dumps(fields, separators=(",", ":"), sort_keys=True).replace("{{", "\\u007b\\u007b")


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
