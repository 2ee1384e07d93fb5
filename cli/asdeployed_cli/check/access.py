"""What becomes of a change that these credentials cannot read: the command stops, unless that is allowed."""

from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, replace
from typing import TypeVar

from botocore.exceptions import ClientError

from asdeployed.model.ids import Workload
from asdeployed_cli.check.findings import Kind, PlanFinding, warning
from asdeployed_cli.connection import Connection
from asdeployed_cli.failures import Failure, is_denied
from asdeployed_cli.plans.model import Change
from asdeployed_cli.plans.regions import arn_of

UNREAD = warning(Kind.NOT_CHECKED, "Your credentials cannot read it, so it was not checked.")

T = TypeVar("T")


@dataclass(frozen=True)
class Access:
    connection: Connection
    may_skip: Set[Workload | str]
    """Workloads and addresses."""

    def read(
        self, subject: Workload | str, account: str, is_allowed: bool, read: Callable[[], T]
    ) -> T | None:
        """None if it cannot be read, and `is_allowed`."""
        # In the wrong account every workload would look absent, and every plan would pass.
        if account and account != (own := self.connection.account_region.account):
            if is_allowed:
                return None
            raise Failure(
                f"{subject} is in account {account}, and your credentials are for {own}. Add a --profile for "
                "that account, or --allow with its name to leave it unchecked."
            )
        try:
            return read()
        except ClientError as error:
            if is_allowed and is_denied(error):
                return None
            raise

    def judging(self, change: Change, findings: Iterator[PlanFinding]) -> list[PlanFinding]:
        """For a resource that is no workload. The findings must not have been drawn on yet."""
        address, arn = change.address, arn_of(change)
        found = self.read(
            address, arn.account if arn else "", address in self.may_skip, lambda: list(findings)
        )
        return [replace(UNREAD, address=address)] if found is None else found
