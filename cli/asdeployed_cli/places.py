"""The accounts and regions that the options name."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import filter as matching

import botocore.session

from asdeployed_cli.connection import Connection
from asdeployed_cli.failures import Failure

MOST_PLACES = 1000


@dataclass(frozen=True)
class Places:
    profiles: Sequence[str] = ()
    regions: Sequence[str] = ()
    endpoint_url: str | None = None
    prefix: str | None = None

    @property
    def are_several(self) -> bool:
        """By the options alone, so that the form of the output does not depend on what a pattern finds."""
        return (
            len(set(self.profiles)) > 1 or len(set(self.regions)) > 1 or any(map(_is_pattern, self.profiles))
        )

    def one(self) -> Connection:
        if self.are_several:
            raise Failure(
                "This command works in one account and region. Give it one --profile and one --region."
            )
        return self.every()[0]

    def every(self) -> list[Connection]:
        """Each profile in each region."""
        profiles = list(dict.fromkeys(each for given in self.profiles for each in _named_by(given))) or [""]
        regions = list(dict.fromkeys(self.regions)) or [""]
        if len(profiles) * len(regions) > MOST_PLACES:
            raise Failure(f"That is more than {MOST_PLACES:,} places. Give fewer profiles or regions.")
        return [
            Connection(profile or None, region or None, self.endpoint_url, self.prefix)
            for profile in profiles
            for region in regions
        ]


def _is_pattern(profile: str) -> bool:
    return "*" in profile or "?" in profile


def _named_by(profile: str) -> list[str]:
    if not _is_pattern(profile):
        return [profile]
    if found := sorted(matching(botocore.session.Session().available_profiles, profile)):
        return found
    raise Failure(f"No profile matches {profile}. `aws configure list-profiles` shows those that you have.")
