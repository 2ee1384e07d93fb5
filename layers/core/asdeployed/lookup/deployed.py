"""The images that a tool should use for a workload, and whether they still hold at apply time."""

from dataclasses import replace
from typing import Any

from asdeployed.decisions.declared_images import Declared, decide_images, in_doubt
from asdeployed.decisions.past import Past, identity
from asdeployed.decisions.recheck import Verdict, has_changed, has_moved
from asdeployed.decisions.sources import (
    Deployed,
    Source,
    for_other_family,
    from_family,
    from_previous,
    require_no_service,
    require_same_images,
)
from asdeployed.lookup.concealing import encoded
from asdeployed.lookup.environment import environment_of
from asdeployed.lookup.observer import Observed, Observer
from asdeployed.lookup.past import read_past
from asdeployed.lookup.questions import IsAsPlanned, WhatIsDeployed
from asdeployed.model.arns import family_of
from asdeployed.model.ids import Family, Workload
from asdeployed.model.memory import Memory, Rename
from asdeployed.model.notes import Note, Refused, note_fields
from asdeployed.model.releases import Release
from asdeployed.platforms import PLATFORMS, parse_workload, task_definitions
from asdeployed.storage.layout import traffic_fields
from asdeployed.storage.memories import memory_text


def what_is_deployed(
    observer: Observer, question: WhatIsDeployed, memory: Memory | None = None
) -> dict[str, Any]:
    """`memory` is for a tool that has it at hand."""
    workload, declared = parse_workload(question.workload), question.declaration()
    aws, observed = observer.platforms[workload.kind].aws, observer.observe(workload)
    memory = (
        memory or (question.memory and observer.memories.load(question.memory)) or Memory(question.workload)
    )
    source = _source(observer, workload, observed, question, memory)
    release = source.deployed.release if source.deployed else None
    environment = environment_of(observer.platforms, source.deployed, question.environment)
    if question.conceal:
        environment = {c: {name: encoded(v) for name, v in each.items()} for c, each in environment.items()}
    notes = [Note("source", source.warning)] if source.warning else []
    reply = {
        "answer": "present" if observed.is_live else "absent",
        "source": str(source.deployed.workload if source.deployed else workload),
        "images": source.images,
        "disputes": source.disputes,
        "task_definition": release and release.task_definition,
        "is_new": not release
        and not (question.family and task_definitions.newest_revision(aws, question.family)),
        "environment": environment,
        "moved_tags": list(observed.moved_tags),
        **traffic_fields(release),
    }
    if declared is None:
        return reply | note_fields(notes)

    if disputed := sorted(source.disputes.keys() & declared.following):
        why = " ".join(source.disputes[name] for name in disputed)
        raise Refused("disputed", f"{workload} does not exist. {why}")
    now = observer.clock.now()
    doubts = in_doubt(declared, source.images, memory)
    past = read_past(observer, source.deployed, doubts, memory) if doubts and source.deployed else Past()
    decided = decide_images(
        declared,
        replace(release or Release("", {}), images=source.images),
        bool(source.deployed and source.deployed.is_live),
        memory,
        past,
        now,
    )
    after = decided.memory
    if memory.workload != after.workload:
        # The images' source, so that they are still found after a second slip.
        origin = source.deployed.workload if source.deployed and not observed.is_live else memory.workload
        after = replace(after, renamed_from=Rename(str(origin), int(now)))
    former = {name: old for name, old in after.former_names.items() if name not in source.images}
    notes += [*decided.notes, *_about_moved_tags(declared, observed)]
    return reply | {
        "use": decided.use,
        "shipping": decided.shipping,
        "environment": environment | {n: environment[old] for n, old in former.items() if old in environment},
        "memory": memory_text(after),
        "recheck": _recheck(
            question, [former.get(name, name) for name in declared.following], observed, source
        ),
        **note_fields(notes),
    }


def is_as_planned(observer: Observer, question: IsAsPlanned) -> dict[str, Any]:
    workload, source = parse_workload(question.workload), parse_workload(question.source)
    observed = observer.observe(workload)
    if source != workload and not observed.is_live:
        # The same apply may give that one a new revision, so only its images count.
        changed = has_changed(observer.observe(source).deployed, question.images, None)
    else:
        changed = has_changed(observed.deployed, question.images, question.task_definition, question.release)
    if changed or has_moved(observed.deployed, question.traffic):
        return {"answer": Verdict.DEPLOYED}
    is_unseen = (
        question.was_live and not observed.is_live and not observer.platforms[workload.kind].announces_deploys
    )
    return {"answer": Verdict.DELETED_UNSEEN if is_unseen else Verdict.UNCHANGED}


def _recheck(
    question: WhatIsDeployed, containers: list[str], observed: Observed, source: Source
) -> dict[str, Any]:
    """The request that tells at apply time whether the reply still holds."""
    request = {
        "question": "recheck",
        "workload": question.workload,
        "source": str(source.deployed.workload) if source.deployed else question.workload,
        "was_live": observed.is_live,
        "images": {name: source.images.get(name) for name in containers},
    }
    # A plan that takes more than the images from a release relies on that very one.
    if observed.is_live and source.deployed and (question.family or question.environment):
        release = source.deployed.release
        if release.task_definition:
            return request | {"task_definition": release.task_definition}
        return request | {"release": identity(release)}
    return request


def _source(
    observer: Observer, workload: Workload, observed: Observed, question: WhatIsDeployed, memory: Memory
) -> Source:
    own, family, platform = observed.deployed, question.family, observer.platforms[workload.kind]
    previous = parse_workload(question.previous_workload) if question.previous_workload else None
    if family and platform.follows_family and previous != workload:
        users = observer.records.users_of(Family(family))
        require_no_service(workload, [user for user in users if not PLATFORMS[user.kind].follows_family])
    before = _before_rename(observer, workload, own, memory)
    if own and own.is_live:
        if before and before.is_live and previous not in (workload, before.workload):
            require_same_images(own, before)
        if not family or family == family_of(own.release.task_definition or ""):
            return Source(own)
        others = [] if previous == workload else platform.others_in_family(workload, family)
        return for_other_family(own, family, others)
    if previous and not (before and memory.workload not in (str(workload), str(previous))):
        return from_previous(workload, own, previous, observer.observe(previous).deployed)
    if before:
        return from_previous(workload, own, before.workload, before)
    others = platform.others_in_family(workload, family) if family else []
    return from_family(workload, own, family or "", others)


def _before_rename(
    observer: Observer, workload: Workload, own: Deployed | None, memory: Memory
) -> Deployed | None:
    """What the same call of the module was for, until the workload has run under its new name."""
    names = [memory.workload] if memory.workload != str(workload) else []
    rename = memory.renamed_from
    if rename and (names or not own or (not own.is_live and own.deployed_at < rename.at)):
        names.append(rename.workload)
    found = (observer.observe(parse_workload(name)).deployed for name in names if name != str(workload))
    return next(filter(None, found), None)


def _about_moved_tags(declared: Declared, observed: Observed) -> list[Note]:
    return [
        Note(
            "moved_tag",
            f"In {declared.workload}, the deployed tag of {name} has been pushed again, so a redeploy would "
            "pull other contents than those that run now. Deploy a digest or a new tag first if that is not "
            "wanted.",
        )
        for name in observed.moved_tags
        if name in declared.images
    ]
