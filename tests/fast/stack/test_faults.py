"""The invariants under faults. `make bench` plays 10,000 histories."""

from collections import Counter

import pytest

from aws.in_process.account import Account
from aws.in_process.injection import Fault, FaultKind
from aws.in_process.versioned_workloads import FunctionAlias, JobDefinition
from aws.in_process.workloads import AppRunnerService, ImageFunction, RollingService
from generators.faults.clutter import Clutter
from generators.faults.histories import PLATFORMS, TABLE_WRITES, Action, History, Start, Step
from generators.faults.play import play
from generators.faults.safeguards import SAFEGUARDS
from generators.faults.search import Violation, search
from generators.faults.witnesses import WITNESSES


def test_the_invariants_hold_in_generated_histories():
    counts = Counter()
    search(150, "tests", counts)
    assert counts["histories"] == 150
    assert all(counts[f"fault: {kind.name.lower()}"] for kind in FaultKind)
    assert all(counts[f"kind: {kind}"] for kind in ("lambda-alias", "ecs-family", "batch"))
    assert all(counts[name] for name in ("deletions", "timed out and ran on", "finding: rolled_back"))
    assert all(counts[f"clutter: {each.name.lower()}"] for each in Clutter)
    assert all(counts[f"lookup: {answer}"] for answer in ("present", "absent", "busy", "unknown", "no reply"))


def test_generated_histories_catch_the_loss_of_the_conditional_write():
    with SAFEGUARDS["a record's write is conditional"].taken_out(), pytest.raises(Violation):
        search(400, "tests", Counter(), shrink=False)


@pytest.mark.parametrize("name", SAFEGUARDS)
def test_a_history_that_passes_fails_without_its_safeguard(name):
    invariant, history = WITNESSES[name]
    assert play(history).violations == {}
    with SAFEGUARDS[name].taken_out():
        assert invariant in play(history).violations


def test_a_history_plays_the_same_every_time():
    _, history = WITNESSES["a record's write is conditional"]
    first, second = ([(each.at, each.call) for each in play(history).account.network.attempts] for _ in "12")
    assert first == second


def test_a_sweep_of_slow_clusters_stops_before_the_next_invocation_starts():
    account = Account(StateSources="states")
    for number in range(4):
        RollingService(account, "web", f"cluster-{number}").deploy(account.ecr.push("web", f"v{number}"))
        account.injector.arm(Fault(FaultKind.STALLS, "sweep", ("ecs.list_services",), seconds=110))
    account.install()
    account.loop.run_for(700)
    first, second, _ = (each for each in account.runner.invocations if each.function == "sweep")
    assert first.ended_at < second.started_at
    assert account.heartbeat()


SIGHTINGS = {
    "a slow lookup does not put its sighting over a later one": History(
        (
            Step(
                Action.DEPLOY,
                15,
                (Fault(FaultKind.STALLS, "lookup", ("dynamodb.transact",), seconds=40),),
                lookups=(0,),
            ),
            Step(Action.DEPLOY, 60, deliveries=((),), lookups=(0,)),
            Step(Action.DELETE),
        ),
        (Start(ImageFunction),),
        switches=("no_trail",),
    ),
    "a sighting of a deleted service is no new deploy": History(
        (
            Step(Action.DEPLOY_BAD, 1, deliveries=((),), lookups=(0.05,)),
            Step(Action.DELETE, 160),
            Step(Action.MOVE_TAG, 4, lookups=(3,)),
        ),
        (Start(has_state=False),),
        (Fault(FaultKind.STALE, "reconcile", ("",), spares=14, lasts=1500, seconds=2),),
        step_seconds=0.5,
    ),
    "an open operation does not outweigh a sighting": History(
        (
            Step(Action.DEPLOY, 15, lookups=(59.9,)),
            Step(Action.DEPLOY_FIRST_BY_TERRAFORM, 60, deliveries=((),)),
            Step(Action.DELETE, 0.1),
        ),
        (Start(AppRunnerService, has_state=False),),
        step_seconds=30,
    ),
    "a recorded rollback outweighs a sighting of the deploy that failed": History(
        (
            Step(Action.DELETE_IMAGE, 1, (Fault(FaultKind.STALE, "reconcile", PLATFORMS, 3, 10, 9),)),
            Step(Action.DEPLOY, 15, deliveries=((6,),)),
            Step(Action.DEPLOY_BAD, 15, lookups=(3.9,)),
            Step(Action.DELETE, 4),
        )
    ),
}
OTHER_COINCIDENCES = {
    "a service that was first seen after a rollback is deleted": History(
        (Step(Action.DEPLOY_BAD, 760, lookups=(200,)), Step(Action.DELETE, 320, deliveries=((),))),
        (Start(has_state=False),),
        (Fault(FaultKind.DIES_BEFORE, "reconcile", TABLE_WRITES, lasts=100),),
        step_seconds=0.5,
        switches=("rollback_keeps_task_definition",),
    ),
    "App Runner deletes a service between two reads": History(
        (Step(Action.DEPLOY_SLOW, 60, workload=1), Step(Action.DELETE, 1, workload=1)),
        (Start(JobDefinition), Start(AppRunnerService)),
        (Fault(FaultKind.STALLS, "reconcile", PLATFORMS, spares=3, seconds=1300),),
        step_seconds=30,
    ),
    "a cluster with no record is denied, and then the list of clusters": History(
        (Step(Action.DEPLOY, 700, deliveries=((),)),),
        (Start(has_state=False),),
        (Fault(FaultKind.DENIED, "sweep", PLATFORMS, spares=1, lasts=1500),),
    ),
    "an upgrade starts a sweep while the first is still running": History(
        (Step(Action.UPGRADE, 700),),
        (Start(AppRunnerService, has_state=False), Start(FunctionAlias, has_state=False)),
        (Fault(FaultKind.DIES_BEFORE, "reconcile", ("apprunner.list",)),),
        clutter=(Clutter.THROTTLED_CLUSTER,),
    ),
}


@pytest.mark.parametrize("name", SIGHTINGS)
def test_the_invariants_hold_where_only_a_plan_saw_a_deploy(name):
    assert play(SIGHTINGS[name]).violations == {}


@pytest.mark.parametrize("name", OTHER_COINCIDENCES)
def test_the_invariants_hold_in_rare_coincidences(name):
    assert play(OTHER_COINCIDENCES[name]).violations == {}
