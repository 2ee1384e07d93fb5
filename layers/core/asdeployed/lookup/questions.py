"""What tools ask of `lookup`. docs/lookup.md describes it. A question grows only by optional fields."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any

from asdeployed.aws.request_parsing import BadRequest, Must, parse_request
from asdeployed.decisions.declared_images import Declared
from asdeployed.decisions.last_writer import OnConflict
from asdeployed.lookup.concealing import is_json_text
from asdeployed.model.documents import dig, text_at
from asdeployed.platforms.base import MAIN
from asdeployed.rollout.request import PlacementArguments
from asdeployed.task_definitions.ownership import DeployOwned

QUESTION_FORMAT = 2

Names = Annotated[frozenset[str], Must("a list of names", lambda v: isinstance(v, list))]
Containers = Annotated[
    list[dict[str, Any]],
    Must(
        "a list of containers, each with a name",
        lambda v: isinstance(v, list) and all(text_at(each, "name") for each in v),
    ),
]
Images = Annotated[
    dict[str, str],
    Must(
        "an image, with no space around it, for each container",
        lambda v: (
            isinstance(v, dict) and all(isinstance(i, str) and i and i == i.strip() for i in v.values())
        ),
    ),
]
Conflicts = Annotated[OnConflict, Must('"stop", "ship" or "keep"', lambda v: v in list(OnConflict))]
MemoryKey = Annotated[
    str, Must("a memory's key", lambda v: isinstance(v, str) and re.fullmatch(r"[\w.-]+(/[\w.-]+)*", v))
]
Texts = Annotated[
    list[str], Must("a list of JSON strings", lambda v: isinstance(v, list) and all(map(is_json_text, v)))
]


@dataclass(frozen=True)
class WhatIsDeployed:
    workload: str
    previous_workload: str | None = None
    family: str | None = None
    environment: Names = frozenset()
    fixed: Names = frozenset()
    """The containers that are pinned or overridden."""
    declared: Images = field(default_factory=dict)
    overrides: Images = field(default_factory=dict)
    deploy_owned_containers: Names = frozenset()
    on_conflict: Conflicts = OnConflict.STOP
    memory: MemoryKey = ""
    conceal: bool = False

    def declaration(self) -> Declared | None:
        if not self.declared:
            return None
        if self.workload.startswith(("apprunner/", "lambda/")) and list(self.declared) != [MAIN]:
            raise BadRequest(f"On App Runner and Lambda the one container is named {MAIN}. Use that name.")
        if strays := sorted((self.fixed | self.overrides.keys()) - self.declared.keys()):
            raise BadRequest(
                f"{strays[0][:200]} is pinned or overridden, but not declared. Correct the name."
            )
        return Declared(
            self.workload,
            self.declared,
            self.fixed - self.overrides.keys(),
            self.overrides,
            self.deploy_owned_containers,
            self.on_conflict,
            is_whole=self.family is not None,
        )


@dataclass(frozen=True)
class WhatToRegister:
    workload: str
    settings: dict[str, Any]
    containers: Containers
    following: Names
    deployed_revision: str | None = None
    is_live: bool = False
    deploy_owned: DeployOwned = field(default_factory=DeployOwned)
    memory: str = ""
    """The text in the reply to `WhatIsDeployed`. Without it, no name that is undeclared is kept."""
    source: str = ""
    remove_undeclared: bool = False
    texts: Texts = field(default_factory=list)


@dataclass(frozen=True)
class IsAsPlanned:
    workload: str
    source: str
    was_live: bool
    images: dict[str, str | None]
    task_definition: str | None = None
    release: str | None = None
    traffic: str | None = None
    """As the answer to `WhatAliasServes` gave it."""


@dataclass(frozen=True)
class WhatAliasServes:
    function: str
    alias: str
    memory: MemoryKey = ""
    on_conflict: Conflicts = OnConflict.STOP


@dataclass(frozen=True)
class Move:
    served: str
    published: str
    newest_at_plan: int
    code_at_plan: tuple[str, ...] = ()
    """That of `$LATEST`."""
    source_code_hash: str = ""


@dataclass(frozen=True)
class MayAliasMove:
    function: str
    alias: str
    move: Move | None = None
    """Left out where the first answer rules a move out, so that the plan has this answer too."""
    memory: str = ""
    """The text in the reply to `WhatAliasServes`. Without it, the alias follows no new code."""
    on_conflict: Conflicts = OnConflict.STOP


@dataclass(frozen=True)
class HasPlacement:
    cluster: str
    service: str
    placement: PlacementArguments


@dataclass(frozen=True)
class WhichImage:
    function: str
    qualifier: str = ""


@dataclass(frozen=True)
class WhatToGive:
    """One resource of a Pulumi program. Its inputs and its state are as Pulumi spells them."""

    type: str
    name: str
    stack: str
    inputs: dict[str, Any]
    is_preview: bool = False
    ignoring: Names = frozenset()
    """The program's own `ignoreChanges`."""
    options: dict[str, Any] = field(default_factory=dict)
    unprotected: Names = frozenset()
    own_options: dict[str, Any] = field(default_factory=dict)
    last: dict[str, Any] = field(default_factory=dict)
    related: list[dict[str, Any]] = field(default_factory=list)
    definitions: list[dict[str, Any]] = field(default_factory=list)
    """The `definition` in the reply for each task definition that it depends on."""
    rollout_function: str = ""


Question = (
    WhatIsDeployed | WhatToRegister | IsAsPlanned | HasPlacement | WhatAliasServes | MayAliasMove | WhatToGive
) | WhichImage
_QUESTIONS: dict[str, type[Question]] = {
    "deployed": WhatIsDeployed,
    "registration": WhatToRegister,
    "recheck": IsAsPlanned,
    "placement": HasPlacement,
    "alias": WhatAliasServes,
    "alias_move": MayAliasMove,
    "pulumi": WhatToGive,
    "function_image": WhichImage,
}


def read_question(request: object) -> Question:
    kind = _QUESTIONS.get(text_at(request, "question") or "deployed")
    if dig(request, "format") not in (None, 1, QUESTION_FORMAT) or kind is None:
        raise BadRequest("This version of the stack does not understand the question. Upgrade the stack.")
    fields = request if isinstance(request, dict) else {}
    if kind is WhatIsDeployed:
        # The id's own check says what forms there are.
        fields = fields | {"workload": text_at(fields, "workload")}
    return parse_request(kind, {k: v for k, v in fields.items() if k not in ("format", "question")})
