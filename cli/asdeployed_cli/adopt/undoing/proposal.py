"""All the edits that take our modules out, made afresh for each attempt."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from asdeployed.model.ids import Workload
from asdeployed.model.releases import Release
from asdeployed_cli.adopt import modules
from asdeployed_cli.adopt.copies import Copies
from asdeployed_cli.adopt.estate import Held
from asdeployed_cli.adopt.outcomes import Attempt, Outcome, Proposal, Result, left_out, skipped
from asdeployed_cli.adopt.recipes import traffic
from asdeployed_cli.adopt.recipes.draft import Context, Draft
from asdeployed_cli.adopt.sites import Site, site_at
from asdeployed_cli.adopt.survey import Survey
from asdeployed_cli.adopt.undoing import definitions, feeds, holding
from asdeployed_cli.adopt.undoing.running import Case, Running
from asdeployed_cli.failures import Failure
from asdeployed_cli.hcl.folders import CannotEdit
from asdeployed_cli.hcl.graph import Node

_HELD = (
    "It ignores changes to what it runs, because {}, so a change of that in the configuration does not ship."
)
_WRITTEN = (
    "The running images stand in for the configured ones until those change. Once the configuration names "
    "what runs, you can take them out."
)
_FIXED = (
    "What runs is written in the place of the expression that gave it, so a change of that expression's "
    "variables does not ship. Give them what runs, and put it back."
)
_REVERTS = "After the next deploy, an apply puts back what the configuration says."
_ONLY_DEPLOYS = (
    "deploy_owned_environment",
    "deploy_owned_secrets",
    "deploy_owned_labels",
    "deploy_owned_containers",
    "deploy_owned_fields",
)


class Undoing:
    def __init__(self, survey: Survey, wanted: Set[Workload]) -> None:
        self._survey, repository, graph = survey, survey.repository, survey.graph
        self._copies = Copies(repository, None, ())
        self._context = Context(repository, lambda _: modules.Modules("", {}, None), ())
        self._calls: dict[Site, list[tuple[Held, str]]] = {}
        self._remote: list[Outcome] = []
        for scope in repository.scopes_under(repository.programs):
            if modules.kind_at(graph, scope) not in (None, modules.ROLLOUT) and graph.folder(scope[:-1]):
                self._calls[site_at(graph, Node(scope[:-1], ("module", scope[-1])))] = []
        for held in survey.running:
            for address, module in held.planned.data_sources.our_modules.items():
                if module.workload == str(held.workload):
                    self._add(held, address, held.workload in wanted)
        if wanted != {each.workload for each in survey.running}:
            self._calls = {
                site: own for site, own in self._calls.items() if any(e.workload in wanted for e, _ in own)
            }

    def propose(self, attempt: Attempt) -> Proposal:
        self._survey.repository.folders.forget_changes()
        outcomes = list(self._remote)
        for site, own in self._calls.items():
            helds = [held for held, _ in own]
            try:
                with self._context.all_or_nothing():
                    outcomes += left_out(helds, attempt) or list(self._undo(site, own, attempt))
            except CannotEdit as error:
                if not helds:
                    raise Failure(f"{site.address} in {site.folder} cannot be taken out. {error}") from None
                outcomes += (skipped(each, str(error)) for each in helds)
        outcomes.sort(key=lambda each: (each.held.planned.root, str(each.held.workload)))
        return Proposal(outcomes, self._survey.edited_files(), self._copies.to_delete())

    def _add(self, held: Held, address: str, is_wanted: bool) -> None:
        *scope, name = held.planned.scope_of(address)
        try:
            site = site_at(self._survey.graph, Node(tuple(scope), ("module", name)))
            self._calls.setdefault(site, []).append((held, address))
        except CannotEdit as error:
            self._remote += [skipped(held, str(error))] if is_wanted else []

    def _undo(self, site: Site, own: Sequence[tuple[Held, str]], attempt: Attempt) -> Iterator[Outcome]:
        survey, context, graph = self._survey, self._context, self._survey.graph
        cases = [Case(held, address, self._release(held)) for held, address in own]
        kind, call = modules.kind_at(graph, (*site.scope, site.header[1])), Draft(context, site)
        gone = {node for each in cases for node in traffic.rollouts_of(graph, each.call)}
        gone |= {*traffic.rollouts_of(graph, Node(site.scope, site.header))}
        for rollout in gone:
            context.folder(site_at(graph, rollout).folder).remove(rollout.header)
        why = self._why_hold(call, Running(call, cases), attempt)
        running, resource = Running(call, () if why else cases), None
        if kind == modules.TASK_DEFINITION:
            resource = replace(site, header=definitions.to_resource(call, cases, running))
        else:
            feeds.inline(call, running)
        ignored = [holding.restore(survey, context, each.held, resource) for each in cases]
        for case, is_ignored in zip(cases, ignored, strict=True):
            held = case.held
            is_held = bool(why) and (held in attempt.held or not is_ignored)
            if is_held:
                holding.hold(survey, context, held, resource, why)
            is_fixed = running.is_fixed(case)
            yield Outcome(
                held,
                Result.PROPOSED,
                (
                    *([_WRITTEN] if running.differs(case) and not is_fixed else []),
                    *([] if is_ignored or is_held else [_REVERTS]),
                ),
                case.call,
                limits=(
                    *([_HELD.format(why)] if is_held else []),
                    *([_FIXED] if is_fixed and not is_ignored else []),
                ),
                replaces=_bookkeeping(case, gone),
                kept=holding.variables_of_deploys(held),
                may_be_held=held not in attempt.held,
            )

    def _release(self, held: Held) -> Release:
        if isinstance(running := self._survey.running[held], str):
            raise CannotEdit(running)
        return running

    def _why_hold(self, call: Draft, running: Running, attempt: Attempt) -> str:
        """Empty where the running images can simply be written out."""
        programs = self._survey.repository.programs
        if others := sorted({scope[0] for scope in call.uses} - programs.keys()):
            return f"{others[0]} has the same file and may run other images (add --chdir {others[0]})"
        if any(programs[scope[0]].has_other_workspaces for scope in call.uses):
            return "other workspaces may run other images"
        if running.is_ambiguous:
            return "its instances have the same names and run different images"
        if any(call.block.get(each) not in (None, "[]") for each in _ONLY_DEPLOYS) or any(
            e.release.traffic and e.release.traffic.weights for e in running.cases
        ):
            return "deploys have set values that the configuration does not have"
        return (
            "it runs with settings that the configuration does not have"
            if any(e.held in attempt.held for e in running.cases)
            else ""
        )


def _bookkeeping(case: Case, rollouts: Set[Node]) -> set[str]:
    """What our modules keep for themselves, which goes with them."""
    planned = case.held.planned
    scopes = {(*each.scope, each.header[1]) for each in (case.call, *rollouts)}
    return {
        each.address
        for each in planned.every_change
        if planned.scope_of(each.after.module) in scopes and each.after.type != "aws_ecs_task_definition"
    }
