"""The account and region of each change. Before version 6 of the provider, a new resource does not say."""

from collections import defaultdict
from collections.abc import Sequence

from asdeployed.model.arns import Arn, parse_arn
from asdeployed.model.documents import text_at
from asdeployed.platforms.base import UNKNOWN
from asdeployed.states.declarations import declared_by
from asdeployed_cli.plans.model import Change


def changes_by_region(changes: list[Change], default: str) -> dict[str, list[Change]]:
    of_provider: dict[str, set[str]] = defaultdict(set)
    for change in changes:
        of_provider[change.provider.key].add(_own_region(change))
    by_region = defaultdict(list)
    for change in changes:
        others = of_provider[change.provider.key] - {""}
        shared = next(iter(others)) if len(others) == 1 else ""
        by_region[_own_region(change) or shared or change.provider.region or default].append(change)
    return dict(sorted(by_region.items()))


def changes_by_account(changes: list[Change], accounts: Sequence[str]) -> dict[str, list[Change]]:
    """One that is new goes by its provider's other resources, or else by the ARNs that it is given.

    The key is empty where nothing tells.
    """
    of_provider: dict[str, set[str]] = defaultdict(set)
    for change in changes:
        of_provider[change.provider.key].add(_own_account(change))
    by_account = defaultdict(list)
    for change in changes:
        given = {arn.account for arn in map(parse_arn, change.after.attributes.values()) if arn}
        signs = ({_own_account(change)}, of_provider[change.provider.key], given.intersection(accounts))
        by_account[next((min(found) for each in signs if len(found := each - {""}) == 1), "")].append(change)
    return dict(by_account)


def _own_account(change: Change) -> str:
    arn = arn_of(change)
    return arn.account if arn else ""


def arn_of(change: Change) -> Arn | None:
    declared = declared_by(change.before)
    return parse_arn(declared.arn if declared else change.before.attributes.get("arn"))


def _own_region(change: Change) -> str:
    arn = arn_of(change)
    region = arn.region if arn else text_at(change.after.attributes, "region")
    return "" if region == UNKNOWN else region
