"""A Lambda function or an App Runner service."""

from dataclasses import dataclass
from typing import Any

from asdeployed.lookup.pulumi import images
from asdeployed.lookup.pulumi.asked import Asked, Edit, Given, is_known, workload_of
from asdeployed.model.documents import dig, text_at
from asdeployed.model.notes import Refused
from asdeployed.platforms.base import MAIN
from asdeployed.states.pulumi.spelling import APP_RUNNER, FUNCTION, NOT_KNOWN, is_secret


@dataclass(frozen=True)
class Kind:
    platform: str
    named_by: str
    image: tuple[str, ...]
    variables: tuple[str, ...]
    sent_with: tuple[str, ...]
    """A change of one of these sends the image too."""


_REPOSITORY = ("sourceConfiguration", "imageRepository")
KINDS = {
    FUNCTION: Kind(
        "lambda",
        "name",
        ("imageUri",),
        ("environment", "variables"),
        ("architectures", "codeSha256", "sourceCodeHash"),
    ),
    APP_RUNNER: Kind(
        "apprunner",
        "serviceName",
        (*_REPOSITORY, "imageIdentifier"),
        (*_REPOSITORY, "imageConfiguration", "runtimeEnvironmentVariables"),
        ("sourceConfiguration",),
    ),
}


def decide(asked: Asked) -> Given:
    kind, options = KINDS[asked.question.type], asked.options
    declared, path = text_at(asked.inputs, *kind.image), ".".join(kind.image)
    if not declared and is_known(asked.inputs.get(kind.image[0])):
        return Given()
    former = str(workload_of(asked.last) or "") if dig(asked.last, "outputs", kind.image[0]) else ""
    name = asked.known(kind.named_by)
    workload = f"{kind.platform}/{name}" if name else former or options.previous_workload or images.NOT_NAMED
    fixed = images.fixed_of(asked, {MAIN: declared})
    if declared in ("", NOT_KNOWN):
        memory = images.memory_for(asked, workload, None, fixed)
        return Given(ignore_changes=asked.ignoring([], (path,)), companion=memory)

    previous = former if former not in ("", workload) else None
    found = images.find(asked, workload, {MAIN: declared}, previous)
    image, variables = found["use"][MAIN], found["environment"].get(MAIN, {})
    edits = [Edit(kind.image, image), *(Edit((*kind.variables, k), v, True) for k, v in variables.items())]
    ignored, warnings = [], found["warnings"]
    if found["answer"] == "present" and former == workload:
        if found["images"].get(MAIN) != image:
            asked.require_not_ignored(kind.image)
            _require_seen(asked, kind, workload, image)
            if any(
                is_secret(dig(asked.last, "outputs", *kind.image[:n])) for n in range(1, len(kind.image) + 1)
            ):
                warnings.append(
                    "A secret hides which image the state holds. If this update leaves the resource "
                    f"unchanged, it has not got {image}: run `pulumi refresh`, and then `pulumi up`."
                )
        elif _are_unchanged(asked, kind.sent_with, edits):
            is_whole = variables and _are_unchanged(asked, kind.variables[:1], edits)
            ignored = [path, kind.variables[0]] if is_whole else [path]
    return Given(
        edits,
        asked.ignoring(ignored, (path,)),
        companion=images.memory_for(asked, workload, found["memory"], fixed),
        warnings=warnings,
    )


def _require_seen(asked: Asked, kind: Kind, workload: str, image: str) -> None:
    """A preview goes on, since --refresh may be about to cure it."""
    if dig(asked.last, "outputs", *kind.image) == image and not asked.question.is_preview:
        raise Refused(
            "stale_state",
            f"{workload} should get {image}, which the state says that it has, so Pulumi would send nothing. "
            "Run `pulumi refresh`, and then `pulumi up`.",
        )


def _are_unchanged(asked: Asked, names: tuple[str, ...], edits: list[Edit]) -> bool:
    """Apart from what we edit. A value that the state keeps secret may have changed."""
    edited = {each.path for each in edits}
    before, now = (_written(side, (), edited) for side in (asked.last.get("inputs", {}), asked.inputs))
    return all(before.get(path) == now.get(path) for path in before | now if path[0] in names)


def _written(
    value: Any, path: tuple[str, ...], edited: set[tuple[str, ...]]
) -> dict[tuple[str, ...], object]:
    """By path, the values that the program gave, without the provider's defaults."""
    if path in edited:
        return {}
    if not isinstance(value, dict):
        return {path: value}
    given = value.keys() - {"__defaults", *value.get("__defaults", ())}
    return {at: each for name in given for at, each in _written(value[name], (*path, name), edited).items()}
