"""Prints the comparison's two tables. It exits 1 if asdeployed gets a situation wrong."""

import argparse
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from aws.sandbox import lifecycle
from aws.sandbox.client import Sandbox
from aws.sandbox.terraform import Provider, Terraform
from aws.sandbox.waiting import SandboxError
from benchmarks.ratios import spread

from . import plan_time
from .outcomes import Comparison, Outcomes
from .services import OURS, RECIPES
from .situations import FIRST_RUN, LATER, RIGHT

TITLES = [situation.title for situation in (FIRST_RUN, *LATER)]
TARGET = 1.2


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.comparison", description=__doc__)
    parser.add_argument("--only", choices=["situations", "plan-time"])
    parser.add_argument("--program", choices=["terraform", "tofu"], default="terraform")
    parser.add_argument("--repeats", type=int, default=5, help="pairs of timed plans (default: 5)")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")

    name, is_right = f"c{uuid.uuid4().hex[:6]}", True
    with TemporaryDirectory() as directory, _sandbox(Path(directory)) as sandbox:
        scratch = Path(directory).resolve()
        print(Terraform(sandbox, scratch, options.program).run("version").stdout.splitlines()[0], end="\n\n")
        if options.only != "plan-time":
            with Provider(sandbox) as provider:
                outcomes = Comparison(sandbox, provider, scratch, name, options.program).run()
            _print_outcomes(outcomes)
            is_right = _score(outcomes, OURS) == len(TITLES)
        if options.only != "situations":
            _print_timings(plan_time.measure(sandbox, scratch, name, options.program, options.repeats))
    return 0 if is_right else 1


@contextmanager
def _sandbox(scratch: Path) -> Iterator[Sandbox]:
    """One of its own, so that nothing else is in it or busy while plans are timed."""
    try:
        yield lifecycle.start(scratch / "sandbox", say=lambda step: print(step, file=sys.stderr))
    finally:
        lifecycle.stop(scratch / "sandbox")


def _score(outcomes: Outcomes, recipe: str) -> int:
    return sum(outcomes[title, recipe] in RIGHT for title in TITLES)


def _print_outcomes(outcomes: Outcomes) -> None:
    rows = [[title, *(outcomes[title, recipe] for recipe in RECIPES)] for title in TITLES]
    scores = [f"Right, of {len(TITLES)}", *(str(_score(outcomes, recipe)) for recipe in RECIPES)]
    _print_table(["Situation", *RECIPES.values()], [*rows, scores])


def _print_timings(timings: Iterable[plan_time.Timing]) -> None:
    rows = []
    for timing in timings:
        for measure, label in (("wall", "Elapsed"), ("cpu", "CPU")):
            ratios = timing.ratios(measure)
            rows.append(
                [
                    timing.layout,
                    label,
                    *(f"{seconds:.1f} s" for seconds in timing.seconds(measure)),
                    spread(ratios),
                    "met" if median(ratios) <= TARGET else "missed",
                ]
            )
    recipes = RECIPES[plan_time.BASELINE], RECIPES[OURS]
    _print_table([f"{plan_time.SERVICES} services", "Time", *recipes, "Ratio", f"At most {TARGET}"], rows)


def _print_table(head: list[str], rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    for row in (head, ["-" * width for width in widths], *rows):
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")
    print(flush=True)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except SandboxError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
