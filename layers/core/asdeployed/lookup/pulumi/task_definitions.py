"""A task definition, decided for the services that the state shows to run it."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from asdeployed.aws.request_parsing import BadRequest, parse_request
from asdeployed.lookup.pulumi import images
from asdeployed.lookup.pulumi.asked import Asked, Edit, Given, is_known, workload_of
from asdeployed.lookup.questions import WhatIsDeployed, WhatToRegister
from asdeployed.lookup.registration import what_to_register
from asdeployed.model.arns import family_of, name_of
from asdeployed.model.documents import list_at, text_at
from asdeployed.model.notes import Refused
from asdeployed.model.releases import Images, describe_images
from asdeployed.platforms import task_definitions
from asdeployed.states.markers import parsed_json
from asdeployed.states.pulumi.spelling import SERVICE, TASK_DEFINITION, argument_name, arguments, name_in
from asdeployed.storage.codec import encode
from asdeployed.task_definitions.comparison import CONTAINERS, respell
from asdeployed.task_definitions.names import names_in
from asdeployed.task_definitions.ownership import TASK_FIELDS, DeployOwned

_NOT_IN_A_REVISION = {CONTAINERS, "region", "skipDestroy", "tags", "tagsAll", "trackLatest"}
_AFTER = "asdeployed:after"


@dataclass(frozen=True)
class Use:
    """What one workload runs."""

    revision: str | None
    is_as_configured: bool = False
    recheck: dict[str, Any] | None = None


@dataclass(frozen=True)
class Decided:
    """What a service's decision needs of its task definition's. It may hold secrets."""

    name: str
    family: str
    options: dict[str, Any]
    """Its own, of which its services take those for a rollout."""
    last_revision: str = ""
    uses: dict[str, Use] = field(default_factory=dict)
    containers: list[dict[str, Any]] = field(default_factory=list)
    """Empty where a preview does not have them."""
    meant: frozenset[str] = frozenset()
    """The containers whose image the program sets on purpose."""

    @property
    def images(self) -> Images:
        return {each["name"]: each["image"] for each in self.containers}


def decide(asked: Asked) -> Given:
    last_family, family = text_at(asked.last, "id"), asked.known("family")
    edits = [Edit(("skipDestroy",), True)]
    services = [
        each for each in asked.related(SERVICE) if _runs_it(asked, each, {family, last_family} - {""})
    ]
    # An update that failed may have left the service in an earlier family than the task definition.
    running = family_of(text_at(services, 0, "outputs", "taskDefinition")) or last_family
    if _is_hashed(asked, running, family):
        edits.append(Edit(("family",), family := running))
    workloads = _named(asked) or [str(each) for each in map(workload_of, services) if each]
    first = workloads[0] if workloads else asked.options.previous_workload or f"ecs-family/{family or 'new'}"
    if not (family and asked.known(CONTAINERS)):
        memory = images.memory_for(asked, first, None, frozenset(asked.options.image_overrides))
        decided = Decided(
            asked.question.name, family, asked.question.own_options, uses=dict.fromkeys(workloads, Use(None))
        )
        return Given(edits, asked.ignoring([], (CONTAINERS,)), companion=memory, definition=encode(decided))

    configured = _containers(asked)
    declared = {each["name"]: each["image"] for each in configured}
    fixed = images.fixed_of(asked, declared)
    # That several services move to another family together is no sign of a slip.
    is_moved = bool(workloads) and running != family
    found = {
        each: images.find(asked, each, declared, each if is_moved else None, family)
        for each in workloads or [first]
    }
    containers = [each | {"image": found[first]["use"][each["name"]]} for each in configured]
    settings = {k: v for k, v in asked.inputs.items() if k not in _NOT_IN_A_REVISION} | {"family": family}
    replies = {each: _registration(asked, each, found[each], settings, containers, fixed) for each in found}
    _require_agreement(family, found, replies)

    reply, is_settled = replies[first], all(each["live_is_as_configured"] for each in replies.values())
    if asked.last and not is_settled:
        asked.require_not_ignored((CONTAINERS,))
    wanted = json.loads(reply["container_definitions"])
    edits += [_containers_edit(asked, configured, wanted), *_owned_fields(asked, reply)]
    after = _registered_after(asked, None if workloads or is_settled else found[first]["task_definition"])
    # Drift marks must not vouch for a service that is left alone.
    is_in_part = any(name_in(each["urn"]) in asked.question.unprotected for each in services)
    not_followed = frozenset(declared) if is_in_part else fixed
    memory = images.memory_for(asked, first, reply["memory"] or found[first]["memory"], not_followed)
    uses = {
        each: Use(
            found[each]["task_definition"], replies[each]["live_is_as_configured"], found[each]["recheck"]
        )
        for each in found
    }
    last_revision, meant = text_at(asked.last, "outputs", "arn"), fixed.union(found[first]["shipping"])
    return Given(
        edits + ([Edit(("tags", _AFTER), after)] if after else []),
        asked.ignoring([CONTAINERS] if is_settled else [], (CONTAINERS,)),
        ["tags"] if after != text_at(asked.last, "inputs", "tags", _AFTER) else [],
        memory,
        [*found[first]["warnings"], *reply["warnings"]],
        encode(
            Decided(
                asked.question.name, family, asked.question.own_options, last_revision, uses, wanted, meant
            )
        ),
        _ahead(services, uses, last_revision) if asked.question.is_preview else {},
    )


def _ahead(services: list[dict[str, Any]], uses: dict[str, Use], revision: str) -> dict[str, Given]:
    return {
        f"{each['urn']} {revision}": Given([Edit(("taskDefinition",), use.revision)], ["taskDefinition"])
        for each in services
        if (use := uses.get(str(workload_of(each)))) and use.is_as_configured
    }


def _is_hashed(asked: Asked, running: str, family: str) -> bool:
    """awsx names the family after a hash of the containers, so each change would start another."""
    is_in_awsx = "awsx:" in "".join(text_at(asked.last, "urn").split("::")[2:3])
    return bool(
        is_in_awsx
        and re.fullmatch(r".+-[0-9a-f]{8}", running)
        and re.fullmatch(rf"({re.escape(asked.question.name)}-[0-9a-f]{{8}})?", family)
    )


def _named(asked: Asked) -> list[str]:
    cluster, service = asked.options.cluster, asked.options.service
    if bool(cluster) != bool(service):
        raise BadRequest("Give `cluster` and `service` together.")
    return [f"ecs/{cluster}/{service}"] if service else []


def _runs_it(asked: Asked, service: dict[str, Any], families: set[str]) -> bool:
    """A deploy may have moved it to another family."""
    given = [urn for urn in list_at(service, "dependencies") if f"{TASK_DEFINITION}::" in urn]
    runs = family_of(text_at(service, "outputs", "taskDefinition"))
    return runs in families or bool(runs and given == [asked.last.get("urn")])


def _containers(asked: Asked) -> list[dict[str, Any]]:
    containers = respell(parsed_json(asked.inputs[CONTAINERS]), task_definitions.model()[CONTAINERS])
    if not (
        isinstance(containers, list) and containers and all(text_at(each, "name") for each in containers)
    ):
        raise BadRequest("containerDefinitions must be a JSON list of containers, each with a name.")
    parse_request(
        WhatIsDeployed, {"workload": "", "declared": {e["name"]: e.get("image") for e in containers}}
    )
    return containers


def _registration(
    asked: Asked,
    workload: str,
    found: images.Found,
    settings: dict[str, Any],
    containers: list[dict[str, Any]],
    fixed: frozenset[str],
) -> dict[str, Any]:
    options = asked.options
    question = WhatToRegister(
        workload,
        arguments({name: each for name, each in settings.items() if is_known(each)}),
        containers,
        following=frozenset(each["name"] for each in containers) - fixed,
        deployed_revision=found["task_definition"],
        is_live=found["answer"] == "present" and is_known(settings),
        deploy_owned=DeployOwned(
            options.deploy_owned_environment,
            options.deploy_owned_secrets,
            options.deploy_owned_labels,
            options.deploy_owned_containers,
            options.deploy_owned_fields,
        ),
        memory=found["memory"],
        source=found["source"],
        remove_undeclared=options.remove_undeclared,
    )
    return what_to_register(asked.aws, asked.observer, question, tracks_latest=False)


def _require_agreement(
    family: str, found: dict[str, images.Found], replies: dict[str, dict[str, Any]]
) -> None:
    """One revision cannot keep the deploys of two services."""
    (first, *others) = found
    for other in others:
        if (found[first]["use"], replies[first]["kept"]) != (found[other]["use"], replies[other]["kept"]):
            raise Refused(
                "disputed",
                f"{first} and {other} share the family {family}, and are deployed differently: with "
                f"{describe_images(found[first]['images'])} and with "
                f"{describe_images(found[other]['images'])}. Deploy them alike, or give each a task "
                "definition of its own, with the options `cluster` and `service`.",
            )


def _containers_edit(asked: Asked, configured: list[dict[str, Any]], wanted: list[dict[str, Any]]) -> Edit:
    """A value that a deploy set may be a secret, and the program has not said that it is none."""
    options = asked.options
    is_owned = (
        options.deploy_owned_environment | options.deploy_owned_labels | options.deploy_owned_containers
    )
    has_more = names_in({CONTAINERS: wanted}) - names_in({CONTAINERS: configured})
    is_secret = bool(has_more or is_owned or options.deploy_owned_fields - TASK_FIELDS)
    return Edit((CONTAINERS,), json.dumps(wanted, separators=(",", ":")), is_secret)


def _owned_fields(asked: Asked, reply: dict[str, Any]) -> list[Edit]:
    owned = sorted(asked.options.deploy_owned_fields & TASK_FIELDS)
    return [Edit((name,), _as_properties(reply["settings"][argument_name(name)])) for name in owned]


def _as_properties(value: object) -> object:
    if isinstance(value, dict):
        return {
            re.sub("_(.)", lambda letter: letter[1].upper(), name): _as_properties(each)
            for name, each in value.items()
            if each is not None
        }
    return list(map(_as_properties, value)) if isinstance(value, list) else value


def _registered_after(asked: Asked, newest: str | None) -> str:
    """A family with no service must get a revision even if the state's is as wanted, so a tag forces one."""
    return name_of(newest) if newest and asked.last else text_at(asked.last, "inputs", "tags", _AFTER)
