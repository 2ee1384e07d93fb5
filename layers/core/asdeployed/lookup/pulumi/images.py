"""The last writer's rule for one resource, and the parameter in which it remembers."""

from dataclasses import replace
from hashlib import sha256
from typing import Any

from asdeployed.decisions.declared_images import decide_images
from asdeployed.decisions.past import Past
from asdeployed.decisions.sources import CannotTell
from asdeployed.lookup.deployed import what_is_deployed
from asdeployed.lookup.pulumi.asked import Asked, Companion
from asdeployed.lookup.questions import WhatIsDeployed
from asdeployed.model.arns import parse_arn
from asdeployed.model.documents import text_at
from asdeployed.model.memory import Memory
from asdeployed.model.notes import note_fields
from asdeployed.model.releases import Images, Release
from asdeployed.states.pulumi import marks
from asdeployed.states.pulumi.spelling import PARAMETER
from asdeployed.storage.memories import memory_in, memory_text

Found = dict[str, Any]
"""The reply to `deployed`."""
NOT_NAMED = "new"
"""In place of the id of a workload that Pulumi has yet to name."""


def fixed_of(asked: Asked, declared: Images) -> frozenset[str]:
    """A pin for the whole program need not match a container here."""
    pinned = asked.options.pinned_containers
    is_own = "pinned_containers" in asked.question.own_options
    return (pinned if is_own else pinned.intersection(declared)).union(asked.options.image_overrides)


def find(
    asked: Asked, workload: str, declared: Images, previous: str | None = None, family: str | None = None
) -> Found:
    options = asked.options
    question = WhatIsDeployed(
        workload,
        previous_workload=options.previous_workload or previous,
        family=family,
        environment=frozenset() if family else options.deploy_owned_environment,
        fixed=fixed_of(asked, declared),
        declared=declared,
        overrides=options.image_overrides,
        deploy_owned_containers=options.deploy_owned_containers if family else frozenset(),
        on_conflict=options.on_conflict,
    )
    # The state says which workload this is, so a memory under another id is no sign of a slip.
    memory = replace(_remembered(asked) or Memory(workload), workload=workload)
    if workload == NOT_NAMED:
        return _with_nothing_deployed(asked, question, memory)
    try:
        _require_same_place(asked)
        return what_is_deployed(asked.observer, question, memory)
    except CannotTell as error:
        if declared.keys() - question.fixed:
            raise CannotTell(
                f"The stack cannot tell which images {workload} is deployed with. {error}"
            ) from None
        warning = f"{workload} gets its overrides, and nothing that deploys set is kept. {error}"
        return _with_nothing_deployed(asked, question, memory) | {"warnings": [warning]}


def memory_for(asked: Asked, workload: str, text: str | None, fixed: frozenset[str]) -> Companion:
    """With no `text`, as where a preview does not have the images, it stays as it is."""
    last, remembered = asked.companion(PARAMETER), _remembered(asked)
    name, value = text_at(last.inputs, "name"), text_at(last.inputs, "insecureValue")
    # A generated name is known only at the second update, which should change nothing for that alone.
    if remembered is None or text not in (None, memory_text(replace(remembered, workload=workload))):
        call = sha256(f"{asked.question.stack} {last.name}".encode(errors="replace")).hexdigest()[:12]
        name, value = (
            f"{asked.observer.memories.path}/{workload}/pulumi-{call}",
            text or memory_text(Memory(workload)),
        )
    kept = "" if text else text_at(last.inputs, "description")
    description = kept or marks.description(fixed, asked.options.deploy_owned_environment)
    inputs = {"name": name, "type": "String", "tier": "Standard", "insecureValue": value}
    return replace(last, inputs=inputs | {"description": description})


def _remembered(asked: Asked) -> Memory | None:
    inputs = asked.companion(PARAMETER).inputs
    return memory_in(text_at(inputs, "name"), text_at(inputs, "insecureValue"))


def _require_same_place(asked: Asked) -> None:
    """Anywhere else it would look absent, and start on the program's images."""
    arn, here = text_at(asked.last, "outputs", "arn"), asked.observer.platforms["ecs"].account_region
    if (there := parse_arn(arn)) and not here.holds(arn):
        raise CannotTell(
            f"It is in {there.region} of account {there.account}, and its provider is now for {here.region} "
            f"of {here.account}. To move it, give the images that it runs in image_overrides for one apply."
        )


def _with_nothing_deployed(asked: Asked, question: WhatIsDeployed, memory: Memory) -> Found:
    declared = question.declaration()
    assert declared
    label = asked.question.name if question.workload == NOT_NAMED else question.workload
    decided = decide_images(
        replace(declared, workload=label), Release("", {}), False, memory, Past(), asked.observer.clock.now()
    )
    return {
        "answer": "absent",
        "source": "",
        "images": {},
        "task_definition": None,
        "environment": {},
        "use": decided.use,
        "shipping": {},
        "recheck": None,
        "memory": memory_text(replace(decided.memory, workload=question.workload)),
        **note_fields(decided.notes),
    }
