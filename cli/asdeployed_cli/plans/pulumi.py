"""From the output of `pulumi preview --json` to the model of a plan."""

from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

from asdeployed.model.documents import dig, list_at, text_at
from asdeployed.model.records import PULUMI
from asdeployed.platforms.base import UNKNOWN
from asdeployed.states.pulumi import marks, spelling
from asdeployed.states.pulumi.checkpoint import object_at, resource_of
from asdeployed.states.resources import Protection, Resource, Unreadable, bears_on_images
from asdeployed_cli.plans.model import Change, Plan, Provider

USAGE = "Run `pulumi preview --json --show-sames | asdeployed check -`."
_REPLACES = ("create", "delete")
_ACTIONS = {
    "same": ("no-op",),
    "refresh": ("no-op",),
    "import": ("no-op",),
    "create": ("create",),
    "update": ("update",),
    "delete": ("delete",),
    "replace": _REPLACES,
    "create-replacement": _REPLACES,
    "import-replacement": ("no-op",),
}
# These finish a step that is listed too, or are about what Pulumi does not manage.
_PASSED_OVER = {
    *("delete-replaced", "discard", "discard-replaced", "remove-pending-replace"),
    *("read", "read-replacement", "diff"),
}
# So that a secret in a changed property differs from the UNKNOWN that it becomes.
_OLD_SECRET = "(secret)"
_MADE_ANEW = ("arn", "code_sha256", "id", "revision", "service_arn", "version")

Step = dict[str, Any]


def is_preview(document: Mapping[str, Any]) -> bool:
    return bool(document.keys() & {"steps", "changeSummary", "diagnostics"})


def read_preview(preview: Mapping[str, Any]) -> Plan:
    """Raises Unreadable."""
    if any(text_at(each, "severity") == "error" for each in list_at(preview, "diagnostics")):
        raise Unreadable(
            "Pulumi stopped on an error, so this preview is incomplete. Mend that and preview again."
        )
    steps = preview.get("steps")
    if not (steps and isinstance(steps, list) and all(map(_is_whole, steps))):
        raise Unreadable(f"The preview's list of steps is missing or damaged. {USAGE}")
    if {each["op"] for each in steps} - _ACTIONS.keys() - _PASSED_OVER:
        raise Unreadable(
            "The preview has a kind of step that this version does not know. Upgrade asdeployed."
        )

    by_urn: dict[str, list[Step]] = defaultdict(list)
    for step in steps:
        # A copy that an earlier replacement left behind is not the resource.
        is_leftover = step["op"] == "delete" and dig(step, "oldState", "delete")
        if step["op"] in _ACTIONS and not is_leftover and dig(_state(step), "custom"):
            by_urn[step["urn"]].append(step)
    _join_renamed(by_urn)
    memories = {
        spelling.name_in(urn): protection
        for urn, (*_, step) in by_urn.items()
        if marks.is_ours(urn) and (protection := marks.protection_in(dig(step, "newState", "inputs")))
    }
    try:
        changes = [
            _change(each, marks.protection_of(urn, memories))
            for urn, each in by_urn.items()
            if not marks.is_ours(urn)
        ]
    except RecursionError:
        raise Unreadable(f"This is nested too deeply to be a preview. {USAGE}") from None
    return Plan(
        changes=[each for each in changes if bears_on_images(each.after.type)],
        others=[each for each in changes if not bears_on_images(each.after.type)],
        reads=[],
        tool=PULUMI,
    )


def _join_renamed(by_urn: dict[str, list[Step]]) -> None:
    """A resource with an alias is refreshed under its former name."""
    for urn in list(by_urn):
        former = text_at(by_urn.get(urn), 0, "oldState", "urn")
        if former != urn and former in by_urn:
            by_urn[urn][:0] = by_urn.pop(former)


def _is_whole(step: object) -> bool:
    return bool(text_at(step, "op") and text_at(step, "urn") and text_at(_state(step), "type"))


def _state(step: object) -> dict[str, Any]:
    return object_at(step, "newState") or object_at(step, "oldState")


def _change(steps: list[Step], protection: Protection | None) -> Change:
    """After --refresh there are two: the first has the state's values, and the last what is live."""
    step = steps[-1]
    actions, old, new = _ACTIONS[step["op"]], object_at(step, "oldState"), object_at(step, "newState")
    if actions == ("no-op",):
        old = old if old.get("outputs") else new
    if actions == ("delete",) and old.get("retainOnDelete"):
        actions = ("forget",)
    blank = replace(resource_of(_state(step) | {"urn": step["urn"]}, {}), protection=protection)

    def side(state: Mapping[str, Any]) -> Resource:
        held = resource_of(state, object_at(state, "outputs"), _OLD_SECRET).attributes
        return replace(
            blank, attributes={**held, "skip_destroy": True} if held and state.get("retainOnDelete") else held
        )

    before = side(old)
    after = (
        before.attributes
        if actions == ("no-op",)
        else _after(step, before, "create" in actions)
        if new
        else {}
    )
    region = text_at(new, "inputs", "region")
    return Change(
        actions=actions,
        stored=side(object_at(steps[0], "oldState")),
        before=before,
        after=replace(blank, attributes=after),
        replace_paths=tuple(spelling.argument_name(str(each)) for each in list_at(step, "replaceReasons")),
        mentions=blank.dependencies,
        provider=Provider(text_at(step, "provider"), "" if region == spelling.NOT_KNOWN else region),
        is_refreshed=len(steps) > 1 and steps[0]["op"] != "create-replacement",
    )


def _after(step: Step, before: Resource, is_created: bool) -> dict[str, Any]:
    """A preview has only the new inputs. What they do not change stays as it is."""
    old, new, token = (
        object_at(step, "oldState"),
        object_at(step, "newState"),
        text_at(step, "newState", "type"),
    )
    outputs, given, inputs = object_at(old, "outputs"), object_at(old, "inputs"), object_at(new, "inputs")
    names = {str(each) for each in list_at(step, "diffReasons")}
    ignored = {tuple(str(path).split(".")) for path in list_at(new, "ignoreChanges")}
    if is_created or not names:
        names, ignored = inputs.keys() | given.keys(), set() if is_created else ignored
    changed = {name: _overlaid(outputs, given, inputs, (name,), ignored) for name in names}
    made = dict.fromkeys(_MADE_ANEW if is_created else (), UNKNOWN)
    return {**before.attributes, **made, **spelling.attributes(token, changed, "")}


def _overlaid(
    outputs: object, given: object, inputs: object, path: tuple[str, ...], ignored: Set[tuple[str, ...]]
) -> Any:
    """The provider fills in what the program has never given."""
    held, new = dig(outputs, *path), dig(inputs, *path)
    if path in ignored or (new is None and dig(given, *path) is None and spelling.MAPS.isdisjoint(path[:-1])):
        return held
    if isinstance(held, dict) and isinstance(new, dict):
        inner = {name: _overlaid(outputs, given, inputs, (*path, name), ignored) for name in held | new}
        return {name: value for name, value in inner.items() if value is not None}
    return new
