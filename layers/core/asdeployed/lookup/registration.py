"""What the ECS module's resource should hold. Users' values pass through here, and go only into the reply."""

import json
from dataclasses import replace
from hashlib import sha256
from typing import Any

from asdeployed.aws.clients import Aws
from asdeployed.aws.request_parsing import BadRequest
from asdeployed.lookup.concealing import template_of
from asdeployed.lookup.observer import Observer
from asdeployed.lookup.questions import WhatToRegister
from asdeployed.model.arns import revision_of
from asdeployed.model.memory import Memory
from asdeployed.model.notes import Note, note_fields
from asdeployed.model.records import Outcome
from asdeployed.platforms import parse_workload, task_definitions
from asdeployed.storage.memories import memory_text, parse_memory
from asdeployed.task_definitions.arguments import argument_name, to_argument, to_fields
from asdeployed.task_definitions.comparison import (
    CONTAINERS,
    Definition,
    Model,
    Path,
    container_fields,
    respell,
    unknown_keys,
)
from asdeployed.task_definitions.names import (
    Ran,
    added_again,
    names_in,
    remember_names,
    removed_names,
    undeclared,
    under_new_names,
)
from asdeployed.task_definitions.ownership import TASK_FIELDS, DeployOwned
from asdeployed.task_definitions.registration import Revisions, Undeclared, decide_registration

DEPLOYS_READ = 10


def what_to_register(
    aws: Aws, observer: Observer, question: WhatToRegister, *, tracks_latest: bool = True
) -> dict[str, Any]:
    """`tracks_latest` is for a resource that the provider compares with its family's newest revision."""
    model = task_definitions.model()
    configured = respell(to_fields(question.settings) | {CONTAINERS: question.containers}, model)
    owned, memory = question.deploy_owned, parse_memory(question.memory)
    _require_ownable(owned.fields, model)
    revisions = _revisions(aws, question, configured.get("family", "") if tracks_latest else None)
    others, running, after = Undeclared(), frozenset[str](), None
    if memory:
        others, running, after = _names(aws, observer, question, names_in(configured), revisions, memory)
    decided = decide_registration(configured, question.following, owned, others, revisions, model)

    kept = sorted(name for name in decided.kept if not owned.covers(name))
    notes = _about_unknown_keys(question.workload, configured, model)
    if kept and memory and memory.names is None:
        text = (
            f"{question.workload} runs with {', '.join(kept)}, which the configuration does not declare. "
            "They are taken for a release's, and kept. To remove them, set remove_undeclared = true for one "
            "apply."
        )
        notes.append(Note("undeclared", text))
    if decided.live_is_as_configured and revisions.deployed and revisions.deployed["status"] != "ACTIVE":
        text = (
            f"{question.workload} runs a deregistered revision. It keeps running, but ECS would refuse to "
            "create a service from it: deploy before you replace the service."
        )
        notes.append(Note("deregistered", text))
    containers = json.dumps(decided.definition[CONTAINERS], separators=(",", ":"))
    return {
        "answer": "decided",
        # The stack reads this from the state, for drift marks.
        "following": sorted(question.following | owned.keeping(decided.kept).containers),
        "live_is_as_configured": decided.live_is_as_configured,
        **(
            {"container_template": template_of(containers, question.texts)}
            if question.texts
            else {"container_definitions": containers}
        ),
        "settings": {
            argument_name(name): to_argument(decided.definition.get(name), model[name])
            for name in TASK_FIELDS
        },
        "configuration_hash": _hash_of(question),
        "kept": kept,
        "removing": sorted(name for name in running - decided.kept if not owned.covers(name)),
        "changes": list(map(_dotted, decided.changes)),
        "memory": after and memory_text(after),
        **note_fields(notes),
    }


def _hash_of(question: WhatToRegister) -> str:
    """Of the configuration as it is written, less the images that follow deploys."""
    following = question.following
    containers = [
        {**each, "image": None} if each["name"] in following else each for each in question.containers
    ]
    return sha256(json.dumps([question.settings, containers], sort_keys=True).encode()).hexdigest()


def _names(
    aws: Aws,
    observer: Observer,
    question: WhatToRegister,
    declared: frozenset[str],
    revisions: Revisions,
    memory: Memory,
) -> tuple[Undeclared, frozenset[str], Memory]:
    """What to do with names that are not declared, which of those run, and the memory after this apply."""
    now, running = observer.clock.now(), frozenset[str]()
    if revisions.deployed:
        running = undeclared(under_new_names(revisions.deployed, memory.former_names), declared)
    removed = removed_names(memory, declared, now)
    again = _added_again(aws, observer, question, {name: removed[name] for name in running & removed.keys()})
    others = Undeclared(not question.remove_undeclared, removed.keys() - again, memory.former_names)
    if question.remove_undeclared:
        return others, running, replace(memory, names=None, removed={})
    return others, running, remember_names(memory, declared, running, again, now)


def _added_again(
    aws: Aws, observer: Observer, question: WhatToRegister, removed: dict[str, int]
) -> frozenset[str]:
    """Of the names that left the configuration and run all the same, those that a release put back."""
    if not removed:
        return frozenset()
    live = revision_of(question.deployed_revision or "") or 0
    deploys = [
        deploy
        for deploy in observer.records.history(parse_workload(question.source or question.workload))
        if deploy.started_at >= min(removed.values())
        and deploy.outcome is not Outcome.ROLLED_BACK
        and (revision_of(deploy.release.task_definition or "") or live) < live
    ]
    earlier = [
        Ran(deploy.started_at, names_in(revision))
        for deploy in deploys[:DEPLOYS_READ]
        if (revision := task_definitions.read_if_any(aws, deploy.release.task_definition or ""))
    ]
    return added_again(removed, earlier)


def _require_ownable(fields: frozenset[str], model: Model) -> None:
    if wrong := sorted(fields - TASK_FIELDS - (container_fields(model).keys() - {"name", "image"})):
        raise BadRequest(
            f"deploy_owned_fields names {', '.join(wrong)[:200]}, which deploys cannot own. Name a field "
            "as the ECS API does, such as versionConsistency. Volumes belong in the configuration."
        )


def _revisions(aws: Aws, question: WhatToRegister, family: str | None) -> Revisions:
    newest = None if family is None else task_definitions.read_if_any(aws, family)
    arn = question.deployed_revision
    if not arn or (newest and newest["taskDefinitionArn"] == arn):
        return Revisions(newest if arn else None, question.is_live, newest)
    # Overriding every container is the way past a revision that has been deleted.
    is_needed = question.following and (question.is_live or question.deploy_owned != DeployOwned())
    read = task_definitions.read_deployed if is_needed else task_definitions.read_if_any
    return Revisions(read(aws, arn), question.is_live, newest)


def _dotted(path: Path) -> str:
    return ".".join(path).removeprefix(f"{CONTAINERS}.")


def _about_unknown_keys(workload: str, configured: Definition, model: Model) -> list[Note]:
    if not (paths := sorted(set(map(_dotted, unknown_keys(configured, model))))):
        return []
    text = (
        f"The configuration of {workload} sets {', '.join(paths)}, which ECS does not have there. The "
        "provider ignores such a key, and so does this module: correct or remove it. If ECS has gained it "
        "lately, upgrade the stack, or a change to it alone will not ship."
    )
    return [Note("unknown_key", text)]
