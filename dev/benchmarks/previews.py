"""How long an empty Pulumi preview of twenty deployed services takes, with our call and without it."""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from aws.sandbox import lifecycle
from aws.sandbox.client import Sandbox
from benchmarks.ratios import spread
from pulumi_engine.stacks import LANGUAGES, Program, Stack, engine

SERVICES, PAIRS = 20, 5


def _deployed(sandbox: Sandbox, stack: Stack, is_protected: bool) -> Program:
    pipeline, cluster = sandbox.pipeline(), stack.name
    first, second = (pipeline.push(cluster, tag) for tag in ("v1", "v2"))
    sandbox.client("ecs").create_cluster(clusterName=cluster)
    program: dict[str, Any] = {"keep": {}} if is_protected else {}
    names = [f"{cluster}-{number}" for number in range(SERVICES)]
    for name in names:
        task = {
            "family": name,
            "containerDefinitions": {"$json": [{"name": "app", "image": first, "memory": 128}]},
        }
        service = {"name": name, "cluster": cluster, "taskDefinition": {"$of": [f"{name}-task", "arn"]}}
        program[f"{name}-task"] = {"class": "aws.ecs.TaskDefinition", "args": task}
        program[name] = {"class": "aws.ecs.Service", "args": service}
    stack.up(program)
    for name in names:
        pipeline.deploy(cluster, name, second, wait=False)
    sandbox.wait_until_quiet(cluster)
    return program


def _seconds(stack: Stack, program: Program) -> float:
    start = time.perf_counter()
    if changes := stack.changes(program):
        raise RuntimeError(f"the preview is not empty: {changes}")
    return time.perf_counter() - start


def main() -> None:
    print("| Language | Without the call | With it | Ratio |\n|---|---|---|---|")
    with (
        lifecycle.temporary() as sandbox,
        TemporaryDirectory() as scratch,
        engine(sandbox, Path(scratch)) as env,
    ):
        for language in LANGUAGES:
            runs: list[tuple[Stack, Program]] = []
            for name in (f"{language}-plain", f"{language}-protected"):
                (directory := Path(scratch, name)).mkdir()
                stack = Stack(env, directory, language, name)
                runs.append((stack, _deployed(sandbox, stack, is_protected=bool(runs))))
            pairs = [[_seconds(*run) for run in runs] for _ in range(PAIRS)]
            plain, protected = (median(each) for each in zip(*pairs, strict=True))
            ratios = [ours / theirs for theirs, ours in pairs]
            print(f"| {language} | {plain:.1f} s | {protected:.1f} s | {spread(ratios)} |")


if __name__ == "__main__":
    main()
