"""How a sweep's time, calls and memory grow with the fleet."""

import gc
import time
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from aws.in_process.wiring import wiring

from .fleet import Fleet
from .memory import CLIENTS, allocated_mb, idle_mb
from .rows import Row

SIZES = (50, 500, 5000)
MOST, MOST_CPU = 12, 11
"""For ten times the services. The rest allows for a further page or invocation."""
MOST_CALLS = 1500


class Figures(NamedTuple):
    backfill_minutes: float
    sweep_seconds: float
    sweep_cpu_seconds: float
    sweep_calls: int
    sweep_mb: float
    invocations: int
    recorded: int


def measure() -> Iterator[Row]:
    figures = [_figures(size) for size in SIZES]
    title = f"{' / '.join(f'{size:,}' for size in SIZES)} services"
    series: dict[str, list[float]] = {
        "minutes to backfill": [each.backfill_minutes for each in figures],
        "seconds for a sweep": [each.sweep_seconds for each in figures],
        "CPU milliseconds for a sweep": [each.sweep_cpu_seconds * 1000 for each in figures],
        "calls in a sweep": [each.sweep_calls for each in figures],
        "MB allocated by a sweep": [each.sweep_mb for each in figures],
    }
    for name, values in series.items():
        growth = max(more / less for less, more in pairwise(values))
        measured = (
            f"{' / '.join(f'{value:,.{0 if value > 10 else 1}f}' for value in values)}: {growth:.1f} times"
        )
        most = MOST_CPU if "CPU" in name else MOST
        yield Row(f"{title}: {name}", f"linear: at most {most} times at each step", measured, growth <= most)

    largest = figures[-1]
    yield Row(
        f"An idle sweep of {SIZES[-1]:,} services",
        f"one invocation, at most {MOST_CALLS:,} calls",
        f"{largest.invocations} invocation, {largest.sweep_seconds:.0f} s, {largest.sweep_calls:,} calls",
        largest.recorded == SIZES[-1] and largest.invocations == 1 and largest.sweep_calls <= MOST_CALLS,
    )
    used = {function: idle_mb(function) for function in CLIENTS}
    used["sweep"] += largest.sweep_mb
    sizes = {name: int(spec["MemorySize"]) for name, spec in wiring(EnableRollout="true").functions.items()}
    yield Row(
        f"Memory, with the sweep at {SIZES[-1]:,} services",
        "under each function's",
        ", ".join(f"`{function}` {used[function]:.0f} of {sizes[function]:,} MB" for function in CLIENTS),
        all(used[function] < sizes[function] for function in CLIENTS),
    )


def _figures(size: int) -> Figures:
    """Without plain parameters, since SSM has no room for those of the largest fleet."""
    fleet = Fleet(size, plain_parameters="false")
    account = fleet.account
    backfill = fleet.sweep()
    recorded = sum(map(fleet.is_recorded, fleet.services))
    fleet.sweep()

    account.network.attempts.clear()
    account.runner.invocations.clear()
    # The simulation's own objects are no part of the work.
    gc.collect()
    gc.freeze()
    start = time.process_time()
    seconds = fleet.sweep()
    cpu_seconds, calls = time.process_time() - start, len(account.network.attempts)
    gc.unfreeze()
    invocations = sum(each.function == "sweep" for each in account.runner.invocations)
    megabytes = allocated_mb(account, fleet.sweep)
    return Figures(backfill / 60, seconds, cpu_seconds, calls, megabytes, invocations, recorded)
