"""The stack's settings, as the template hands them to the functions."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from asdeployed.model.arns import AccountRegion
from asdeployed.model.ids import Scope, Workload


def is_tracked(workload: Workload, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(str(workload), pattern) for pattern in patterns)


def naming_kind(kind: str, patterns: Iterable[str]) -> list[str]:
    """The patterns that spell the kind out, as `*` and `ecs*` do not."""
    return [pattern for pattern in patterns if pattern.startswith((f"{kind}/", f"{kind}*"))]


def may_match_under(scope: Scope, patterns: Iterable[str]) -> bool:
    starts = [pattern.partition("*")[0] for pattern in patterns]
    return any(f"{scope}/".startswith(start) or start.startswith(f"{scope}/") for start in starts)


@dataclass(frozen=True)
class Settings:
    account_region: AccountRegion
    stack: str
    prefix: str
    table: str
    queue_url: str
    topic_arn: str
    tracked: tuple[str, ...] = ("*",)
    tracked_repositories: tuple[str, ...] = ("*",)
    plain_parameters: bool = True
    retention_days: int = 90
    state_sources: tuple[str, ...] = ()
    state_role_arn: str = ""
    index_state_function: str = ""
    sweep_function: str = ""
    chat_topic_arn: str = ""
    memory_megabytes: int = 0

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> "Settings":
        def listed(name: str) -> tuple[str, ...]:
            return tuple(filter(None, environment.get(name, "").split(",")))

        return cls(
            account_region=AccountRegion(
                environment["ACCOUNT"], environment["AWS_REGION"], environment["URL_SUFFIX"]
            ),
            stack=environment["STACK"],
            prefix=environment["PREFIX"],
            table=environment["TABLE"],
            queue_url=environment["QUEUE_URL"],
            topic_arn=environment["TOPIC_ARN"],
            tracked=listed("TRACKED_WORKLOADS"),
            tracked_repositories=listed("TRACKED_REPOSITORIES"),
            plain_parameters=environment["PLAIN_PARAMETERS"] == "true",
            retention_days=math.ceil(float(environment["RETENTION_DAYS"])),
            state_sources=listed("STATE_SOURCES"),
            state_role_arn=environment.get("STATE_ROLE_ARN", ""),
            index_state_function=environment.get("INDEX_STATE_FUNCTION", ""),
            sweep_function=environment.get("SWEEP_FUNCTION", ""),
            chat_topic_arn=environment.get("CHAT_TOPIC_ARN", ""),
            memory_megabytes=int(environment.get("MEMORY_MEGABYTES", 0)),
        )

    def tracks(self, workload: Workload) -> bool:
        return is_tracked(workload, self.tracked)

    def has_last_push(self, repository: str) -> bool:
        return self.plain_parameters and any(fnmatchcase(repository, p) for p in self.tracked_repositories)

    @property
    def publishing(self) -> str:
        """The settings that decide which parameters there are."""
        return f"{self.tracked} {self.tracked_repositories} {self.plain_parameters}"

    def may_track_under(self, scope: Scope) -> bool:
        """Whether a workload in the scope could be tracked."""
        return may_match_under(scope, self.tracked)

    def names(self, workload: Workload) -> bool:
        """Whether it is tracked by a pattern that spells out its kind."""
        return is_tracked(workload, naming_kind(workload.kind, self.tracked))
