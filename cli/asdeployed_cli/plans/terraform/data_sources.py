"""What a plan's data sources show: which resources our modules feed, and which read the deployed image."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from asdeployed.model.documents import dig, list_at, strings_at, text_at
from asdeployed.model.ids import Workload
from asdeployed.model.releases import Images, Traffic
from asdeployed.platforms.base import UNKNOWN
from asdeployed.platforms.lambda_aliases import LambdaAliases
from asdeployed.states.addresses import enclosing, keys_in, without_keys
from asdeployed.states.declarations import is_definition
from asdeployed.states.markers import marker_in, parsed_json, reply_in
from asdeployed.states.resources import Protection, Resource
from asdeployed_cli.plans.model import Change

# Where one of these is put off until apply, its type is all that tells that it reads what is deployed.
LIVE_READS = {"aws_ecs_container_definition", "aws_lambda_alias", "aws_lambda_function"}
_WORD = re.compile(r'[^\s"\\,]+')
_WHATEVER_RUNS = "whatever runs"


@dataclass
class OurModule:
    """One instance of a module of ours."""

    workload: str
    following: frozenset[str] | None = None
    """The containers that follow deploys, if the plan tells."""
    fixed: frozenset[str] = frozenset()
    environment: frozenset[str] = frozenset()
    """The variables whose deployed values it gives."""
    found: Images | None = field(default=None, repr=False)
    """What it found deployed. None if its reads wait for the apply."""
    shipping: Images = field(default_factory=dict, repr=False)
    """What Terraform means to deploy over that, as the last writer."""
    replacing: Images = field(default_factory=dict, repr=False)
    """What those are to replace, where that is all that is known of what it found."""
    removing: frozenset[str] = frozenset()
    """The names that the configuration has dropped, such as `app.environment.KEY`."""
    registers: bool = False
    """Whether the task definition is its own."""
    keeps_names: bool = False
    """Whether it keeps the variables, secrets, labels and containers that a release adds."""
    move: tuple[str, str] | None = None
    """For an alias that Terraform means to move, the version that it found and the one that it gives."""

    def ships(self, container: str, running: str, planned: str) -> bool:
        over = (self.found or self.replacing).get(container)
        return (over, self.shipping.get(container)) == (running, planned)

    def moves(self, running: Traffic, planned: Traffic) -> bool:
        """Whether it means to take the alias to this version, from where that still is."""
        return self.move == (running.version, planned.version) and not running.weights

    def means_to_remove(self, name: str) -> bool:
        """A container's only label differs as the whole of `dockerLabels`."""
        return any(f"{each}.".startswith(f"{name}.") for each in self.removing)

    def follows(self, container: str) -> bool:
        return container not in self.fixed if self.following is None else container in self.following

    def gives_bootstrap(self, container: str) -> bool:
        return self.follows(container) and self.found is not None and container not in self.found


class DataSources:
    def __init__(self, reads: list[Resource]) -> None:
        self._modules = _our_modules(reads)
        self._by_block: dict[str, dict[tuple[str, ...], OurModule]] = defaultdict(dict)
        for address, module in self._modules.items():
            self._by_block[without_keys(address)][tuple(keys_in(address))] = module
        self._words: dict[str, set[str]] = defaultdict(set)
        for read in reads:
            words = _words_in(read)
            for name in enclosing(read.block):
                self._words[name] |= words

    @property
    def our_modules(self) -> Mapping[str, OurModule]:
        """By address."""
        return self._modules

    def module_feeding(self, change: Change, workload: str) -> OurModule | None:
        """The one for this workload if there is one, and otherwise the first."""
        resource = change.after
        if resource.protection:
            return _our_package(workload, resource.protection, is_definition(resource))
        # Dependencies are transitive, and are only needed where a local hides a reference.
        modules = (
            [self._modules[resource.module]]
            if resource.module in self._modules
            else list(self._named_in(change.mentions, resource))
            or list(self._named_in(resource.dependencies, resource))
        )
        return max(modules, key=lambda module: module.workload == workload, default=None)

    def is_read_for(self, change: Change, artifact: str) -> bool:
        """Whether the resource depends on a data source that has this value, or will have."""
        outputs = [name.rpartition(".")[0] for name in change.mentions if name.startswith("module.")]
        names = [*change.after.dependencies, *change.mentions, *outputs]
        own = set(enclosing(change.after.block))
        return any(
            not self._words[block].isdisjoint((artifact, _WHATEVER_RUNS))
            for name in names
            if (block := without_keys(name)) in self._words and block not in own
        )

    def _named_in(self, names: Iterable[str], resource: Resource) -> Iterator[OurModule]:
        for name in dict.fromkeys(outer for whole in names for outer in enclosing(whole)):
            instances = self._by_block.get(without_keys(name), {})
            if module := self._modules.get(name) or instances.get(resource.keys):
                yield module


def _our_package(workload: str, protection: Protection, registers: bool) -> OurModule:
    """A preview shows what a Pulumi package remembers, and not what it asked."""
    memory = protection.memory
    return OurModule(
        workload,
        fixed=protection.fixed,
        environment=protection.variables,
        shipping={name: memory.declared.get(name, "") for name in memory.shipping},
        replacing={name: shipment.over for name, shipment in memory.shipping.items()},
        removing=frozenset(memory.removed),
        registers=registers,
        keeps_names=registers and memory.names is not None,
    )


def _our_modules(reads: list[Resource]) -> dict[str, OurModule]:
    modules: dict[str, OurModule] = {}
    for read in reads:
        asked = parsed_json(text_at(read.attributes, "input"))
        if marker := marker_in(read):
            modules.setdefault(read.module, OurModule(marker[0])).following = frozenset(marker[1])
        elif text_at(asked, "question") == "deployed":
            module = modules.setdefault(read.module, OurModule(text_at(asked, "workload")))
            module.fixed = frozenset(map(str, list_at(asked, "fixed")))
            module.environment = frozenset(map(str, list_at(asked, "environment")))
            module.registers = bool(text_at(asked, "family"))
            module.keeps_names = module.registers and dig(asked, "declared") is not None
        elif text_at(asked, "question") == "alias":
            names = text_at(asked, "function"), text_at(asked, "alias")
            modules[read.module] = OurModule(str(Workload(LambdaAliases.kind, names)))
    # A record is read first, and counts only where `lookup` was not asked as well.
    for read in sorted(reads, key=lambda read: "result" in read.attributes):
        texts = [text_at(read.attributes, "result"), *list_at(read.attributes, "values")]
        for module in filter(None, map(modules.get, enclosing(read.module))):
            for document in map(parsed_json, texts):
                is_an_answer = dig(document, "images") is not None or text_at(document, "answer") == "absent"
                if is_an_answer and text_at(document, "workload") == module.workload:
                    module.found = strings_at(document, "images")
                    module.shipping |= strings_at(document, "shipping")
                module.removing |= frozenset(map(str, list_at(document, "removing")))
    for address, replies in _alias_replies(reads).items():
        if address in modules and replies.keys() == {"alias", "alias_move"}:
            modules[address].move = replies["alias"], replies["alias_move"]
    return modules


def _alias_replies(reads: list[Resource]) -> dict[str, dict[str, str]]:
    """By module and question, the version that `lookup` gave."""
    replies: dict[str, dict[str, str]] = defaultdict(dict)
    for read in reads:
        question, reply = text_at(parsed_json(read.attributes.get("input")), "question"), reply_in(read)
        if question in ("alias", "alias_move") and text_at(reply, "answer") == "present":
            replies[read.module][question] = text_at(reply, "version")
    return replies


def _words_in(read: Resource) -> set[str]:
    text = json.dumps(read.attributes)
    is_our_parameter = read.type == "aws_ssm_parameter" and "/images/" in text_at(read.attributes, "name")
    if UNKNOWN in text and (read.type in LIVE_READS or is_our_parameter):
        return {_WHATEVER_RUNS}
    # Only an image can be asked for.
    return {word for word in _WORD.findall(text) if ":" in word or "/" in word}
