"""Image references, and the tags that decide how a rollout ends."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

ECR_HOST = re.compile(r"(\d{12})\.dkr\.ecr\.([\w-]+)\.amazonaws\.com")


class Reference(NamedTuple):
    host: str
    repository: str
    tag: str
    digest: str

    @classmethod
    def parse(cls, image: str) -> "Reference":
        name, _, digest = image.partition("@")
        host, _, path = name.partition("/") if "/" in name else ("", "", name)
        repository, _, tag = path.partition(":")
        return cls(host, repository, tag or "latest", digest)

    def is_in_ecr_of(self, account: str, region: str) -> bool:
        match = ECR_HOST.fullmatch(self.host)
        return match is not None and match.groups() == (account, region)


class Fate(Enum):
    HEALTHY = auto()
    FAILS = auto()
    HANGS = auto()


def fate_of(images: Iterable[str]) -> Fate:
    tags = [Reference.parse(image).tag for image in images]
    if any(tag.startswith("bad") for tag in tags):
        return Fate.FAILS
    return Fate.HANGS if any(tag.startswith("slow") for tag in tags) else Fate.HEALTHY
