"""Which credentials read which of a plan's changes."""

from collections.abc import Sequence

from asdeployed.states.resources import bears_on_images
from asdeployed_cli.connection import Connection
from asdeployed_cli.failures import Failure
from asdeployed_cli.plans.model import Change
from asdeployed_cli.plans.regions import changes_by_account, changes_by_region


def changes_by_place(
    connections: Sequence[Connection], changes: list[Change]
) -> list[tuple[Connection, list[Change]]]:
    return [
        (connection.in_region(region), there)
        for connection, its in (_by_credentials(connections, changes) if changes else [])
        for region, there in changes_by_region(its, connection.session.region_name or "").items()
    ]


def _by_credentials(
    connections: Sequence[Connection], changes: list[Change]
) -> list[tuple[Connection, list[Change]]]:
    """One in an account that no profile is for goes to the first, which refuses it."""
    if len(connections) == 1:
        return [(connections[0], changes)]
    accounts = {each.account: each for each in reversed(connections)}
    by_account = changes_by_account(changes, list(accounts))
    unplaced = [
        each for each in by_account.get("", []) if each.is_created and bears_on_images(each.after.type)
    ]
    if unplaced and len(accounts) > 1:
        # It may exist already, or be judged by a namesake, so a guess could pass a revert.
        raise Failure(
            f"Nothing in the plan tells which account {unplaced[0].address} will be made in. Check the plan "
            "once with each --profile, and --allow what is in the other accounts."
        )
    return [(accounts.get(account, connections[0]), its) for account, its in by_account.items()]
