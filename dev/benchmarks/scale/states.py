"""Indexing large states, each in a process of its own so that its peak memory is real."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from asdeployed.states.state import most_bytes
from aws.in_process.account import Account
from aws.in_process.services.ecr import REGISTRY
from aws.in_process.services.s3 import BUCKET
from aws.in_process.workloads import RollingService, Truth, state_resources
from aws.services.api import Json

from .memory import MB, peak_resident_mb, run_python, start_up
from .rows import Row

SMALL = 10_000_000
MEMORIES = (512, 1024)
"""The default, and what the manual asks for to read the largest state."""
LEEWAY = 1.3
OTHER_RESOURCES_FOR_EACH_SERVICE = 30
RUNS = 3


def measure() -> Iterator[Row]:
    small_seconds, _ = _index(SMALL, MEMORIES[0])
    for memory in MEMORIES:
        # The last service that is written goes a little over.
        size = most_bytes(memory) - 100_000
        seconds, peak = _index(size, memory)
        title, times = f"A state of {size / MB:.0f} MB", size / SMALL
        measured = f"{seconds / small_seconds:.1f} times the CPU for {times:.1f} times the size"
        yield Row(f"{title}: time", "linear", measured, seconds / small_seconds <= LEEWAY * times)
        yield Row(f"{title}: peak memory", f"under {memory:,} MB", f"{peak:.0f} MB", peak < memory)


def report(path: str, services: int, memory: int) -> None:
    """The bucket is in this process too, so its copy of the state is taken off."""
    account, body = Account(StateSources=BUCKET, IndexStateMemory=str(memory)), Path(path).read_bytes()
    account.s3.store("large.tfstate", body)
    start = time.process_time()
    account.runner.invoke_async("index_state", {"scan": True})
    account.loop.run_until_idle()
    seconds = time.process_time() - start
    claims = sum(1 for _ in account.dynamodb.items.under("subjects\0ecs/"))
    if claims != services:
        raise RuntimeError(f"{claims} of {services} services were indexed: {account.telemetry.lines[:1]}")
    print(json.dumps([seconds, peak_resident_mb() - len(body) / MB]))


def _index(size: int, memory: int) -> tuple[float, float]:
    with TemporaryDirectory() as directory:
        path = Path(directory) / "large.tfstate"
        services = _write_state(path, size)
        call = f"report({str(path)!r}, {services}, {memory})"
        code = start_up("index_state") + f"from {__name__} import report; {call}"
        seconds, peaks = zip(*(json.loads(run_python(code)) for _ in range(RUNS)), strict=True)
    return min(seconds), max(peaks)


def _write_state(path: Path, size: int) -> int:
    """Its one emoji makes Python hold the whole text at four bytes a character, which is the worst case."""
    account, services = Account(), 0
    with path.open("wb") as file:
        file.write('{"version": 4, "serial": 1, "lineage": "\N{ROCKET}", "resources": ['.encode())
        while file.tell() < size:
            blocks = json.dumps(_module(account, f"service-{services}"), indent=2)[1:-1]
            file.write(f"{',' if services else ''}{blocks}".encode())
            services += 1
        file.write(b"]}")
    return services


def _module(account: Account, name: str) -> list[Json]:
    service = RollingService(account, name)
    definition = account.world.arn("ecs", f"task-definition/{service.cluster}-{name}:1")
    truth = Truth("", {"app": f"{REGISTRY}/{name}:v1"}, "deployed", definition)
    ours = state_resources(service, truth, follows=True)
    attributes = {f"setting_{number}": f"{name}-{number}" for number in range(15)}
    attributes |= {"policy": json.dumps({"Statement": [{"Effect": "Allow", "Resource": definition}] * 3})}
    instance = {
        "attributes": attributes | {"tags": {"service": name}, "timeouts": [{"create": None}]},
        "sensitive_attributes": [],
        "dependencies": [f"module.network.aws_subnet.zone_{zone}" for zone in range(5)],
    }
    others = [
        ours[0] | {"type": "aws_iam_role_policy", "name": f"other_{number}", "instances": [instance]}
        for number in range(OTHER_RESOURCES_FOR_EACH_SERVICE)
    ]
    return ours + others
