"""A plan, whichever tool made it. An address here is only a name, to show and to compare."""

from dataclasses import dataclass, field
from typing import NamedTuple

from asdeployed.model.records import TERRAFORM
from asdeployed.states.resources import Resource


class Provider(NamedTuple):
    key: str = ""
    region: str = ""
    """Empty unless it is a constant, or a variable of the root."""


@dataclass(frozen=True)
class Change:
    """One resource at three moments. At one where it does not exist, it has no attributes."""

    actions: tuple[str, ...]
    stored: Resource
    """Before the refresh: the last that Terraform knew. It has no attributes if it is being imported."""
    before: Resource
    after: Resource
    replace_paths: tuple[str, ...] = ()
    mentions: tuple[str, ...] = ()
    """What any of its expressions names."""
    provider: Provider = field(default_factory=Provider)
    is_deposed: bool = False
    """Left over from an earlier replacement."""
    previous_address: str = ""
    """Where the state has it, if the plan moves it."""
    is_refreshed: bool = True
    """If not, `before` is what the state holds, and may not be what is live."""

    @property
    def address(self) -> str:
        return self.after.address

    @property
    def is_created(self) -> bool:
        return "create" in self.actions

    @property
    def is_replaced(self) -> bool:
        return self.is_created and bool(self.before.attributes)

    @property
    def is_destroyed(self) -> bool:
        return "delete" in self.actions and not (self.after.attributes or self.is_deposed)

    @property
    def updated_attributes(self) -> set[str]:
        before, after = self.before.attributes, self.after.attributes
        names = before.keys() | after.keys() if "update" in self.actions else ()
        return {name for name in names if before.get(name) != after.get(name)}


@dataclass(frozen=True)
class Plan:
    changes: list[Change]
    """To the types that we read, with those that stay as they are."""
    others: list[Change]
    """The same for all other types."""
    reads: list[Resource]
    """Data sources. One that is put off until apply has UNKNOWN for its results."""
    tool: str = TERRAFORM
