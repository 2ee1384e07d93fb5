"""The running images and versions as expressions, for a block that may serve several workloads."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from asdeployed.model.documents import strings_at, text_at
from asdeployed.model.releases import Images, Release
from asdeployed.states.markers import parsed_json
from asdeployed_cli.adopt.estate import Held, is_family
from asdeployed_cli.adopt.recipes.draft import Draft
from asdeployed_cli.adopt.recipes.images import as_map
from asdeployed_cli.hcl import references
from asdeployed_cli.hcl.expressions import call, literal, operand, template
from asdeployed_cli.hcl.graph import Node
from asdeployed_cli.hcl.layout import assignments, braces
from asdeployed_cli.hcl.values import written


@dataclass(frozen=True, eq=False)
class Case:
    """One instance of a call of our module."""

    held: Held
    address: str
    release: Release

    @property
    def call(self) -> Node:
        *scope, name = self.held.planned.scope_of(self.address)
        return Node(tuple(scope), ("module", name))

    @property
    def key(self) -> str:
        return self.held.planned.configuration.calls_to(self.address)[-1].key

    @cached_property
    def declared(self) -> Images:
        """The images that the configuration gives. Empty if neither the plan nor the memory says."""
        plan = self.held.planned.plan
        texts = [each.attributes.get("input") for each in plan.reads if each.module == self.address]
        memories = (e for e in self.held.planned.every_change if e.after.module == self.address)
        texts += [each.before.attributes.get("insecure_value") for each in memories]
        return next(filter(None, (strings_at(parsed_json(each), "declared") for each in texts)), {})

    @cached_property
    def deployed(self) -> Images:
        """The configured containers that run another image than the configuration gives them."""
        declared, images = self.declared, self.release.images.items()
        return {name: image for name, image in images if not declared or declared.get(name, image) != image}

    def standing_in(self, container: str, configured: str) -> str:
        return _standing_in(self.deployed[container], configured, self.declared.get(container))


@dataclass(frozen=True)
class Running:
    call: Draft
    cases: Sequence[Case]

    @property
    def is_ambiguous(self) -> bool:
        by_name = {self._name(each): each.release for each in self.cases}
        return any(
            (by_name[self._name(e)].images, by_name[self._name(e)].traffic)
            != (e.release.images, e.release.traffic)
            for e in self.cases
        )

    def differs(self, case: Case) -> bool:
        return case in self.cases and not case.release.traffic and bool(case.deployed)

    def is_fixed(self, case: Case) -> bool:
        """Whether what runs takes the place of an expression for good, since its value is not known."""
        if case not in self.cases or not case.release.traffic:
            return self.differs(case) and not case.declared
        configured = self.call.block.get("bootstrap_version") or "null"
        return bool(references.in_expression(configured)) and not _version_given(case, configured)

    def image(self, container: str, configured: str) -> str:
        """Both are expressions."""

        def chosen(given: str) -> str:
            if (name := literal(container)) is not None:
                own = {e: e.standing_in(name, given) for e in self.cases if name in e.deployed}
                return self._chosen(own, given)
            maps = {
                each: as_map({written(name): each.standing_in(name, given) for name in each.deployed})
                for each in self.cases
                if each.deployed
            }
            return call("lookup", self._chosen(maps, "{}"), container, given) if maps else given

        return _said_once(configured, chosen)

    def images(self, configured: str) -> str:
        image = self.image("name", "image")
        return (
            configured
            if image == "image"
            else f"{{ for name, image in {operand(configured)} : name => {image} }}"
        )

    def version(self, configured: str) -> str:
        served = {each: each.release.traffic.version for each in self.cases if each.release.traffic}
        was = {each: _version_given(each, configured) for each in served}
        return _said_once(
            configured,
            lambda given: self._chosen(
                {e: _standing_in(own, given, was[e]) for e, own in served.items() if own != was[e]}, given
            ),
        )

    def _chosen(self, values: Mapping[Case, str], otherwise: str) -> str:
        if not values:
            return otherwise
        # A module may get other calls, which must not get this one's image.
        is_in_one_root = [len(each) for each in self.call.uses] == [1]
        if len(self.cases) == 1 and is_in_one_root and not self.call.repetition.get("for_each"):
            return values[self.cases[0]]
        pairs = {written(self._name(each)): value for each, value in values.items()}
        return call("lookup", braces(assignments(pairs)), self._naming, otherwise)

    @property
    def _naming(self) -> str:
        """What tells the instances apart, in the call's own words."""
        get = self.call.block.get
        parts = [get(each) for each in ("cluster", "service", "function", "alias")]
        given = [each for each in parts if each]
        named = template(given, "/") if given else get("family") or "null"
        # A service's names may be null for some instances, which are then families.
        return get("workload") or (
            call("try", named, get("family") or named) if self._has_families and given else named
        )

    @property
    def _has_families(self) -> bool:
        service = self.call.block.get("service") or ""
        passed = self.call.folder.find(("variable", service.removeprefix("var.")))
        may_be_null = "null" in service or bool(passed and passed.get("default") == "null")
        return may_be_null or any(is_family(each.held) for each in self.cases)

    def _name(self, case: Case) -> str:
        workload = case.held.workload
        return str(workload) if self.call.block.get("workload") else "/".join(workload.names)


def _standing_in(running: str, configured: str, value: str | None) -> str:
    """What runs, for as long as the expression has that value, so that a later change of it ships."""
    if value and references.in_expression(configured):
        return f"{configured} == {written(value)} ? {written(running)} : {configured}"
    return written(running)


def _said_once(expression: str, use: Callable[[str], str]) -> str:
    """Of two copies of more than a name, someone would edit only one."""
    if references.alone(expression) or not references.in_expression(expression):
        return use(expression)
    used = use("given")
    return expression if used == "given" else f"[for given in [{operand(expression)}] : {used}][0]"


def _version_given(case: Case, configured: str) -> str:
    """Empty if it is not known."""
    if configured.endswith("version") and not configured.startswith(("var.", "local.")):
        return _published(case.held)
    reads = (each for each in case.held.planned.plan.reads if each.module == case.address)
    asked = (text_at(parsed_json(each.attributes.get("input")), "move", "published") for each in reads)
    return next(filter(None, asked), "")


def _published(alias: Held) -> str:
    functions = (
        each.before for each in alias.planned.plan.changes if each.after.type == "aws_lambda_function"
    )
    own = (each for each in functions if text_at(each.attributes, "function_name") == alias.workload.names[0])
    return next((text_at(each.attributes, "version") for each in own), "")
