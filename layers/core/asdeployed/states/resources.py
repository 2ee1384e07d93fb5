"""A resource, whether a state or a plan describes it."""

from dataclasses import dataclass, field

from asdeployed.model.memory import Memory
from asdeployed.platforms import RESOURCE_TYPES
from asdeployed.platforms.base import Attributes


class Unreadable(Exception):
    """The message gives the cause and the cure. States and plans hold secrets, so it quotes neither."""


@dataclass(frozen=True)
class Protection:
    """What one of our Pulumi packages does for a resource."""

    fixed: frozenset[str]
    """The containers that do not follow deploys."""
    variables: frozenset[str]
    """Those that keep their deployed values."""
    memory: Memory


@dataclass(frozen=True, slots=True)
class Resource:
    """One instance, at one moment. Its reader takes its address apart, so that nothing else has to."""

    address: str
    module: str
    type: str
    attributes: Attributes = field(repr=False)
    is_data: bool = False
    block: str = ""
    """What it shares with its other instances."""
    keys: tuple[str, ...] = ()
    """What tells it from those."""
    names: tuple[str, ...] = ()
    """Each by which a reference could mean it, such as its block's or that of a module around it."""
    dependencies: tuple[str, ...] = ()
    """The blocks, at any remove."""
    references: tuple[str, ...] = ()
    """What the expression for its task definition or version names. Only a plan tells."""
    read_types: frozenset[str] = frozenset()
    """Those of the data sources among its `references`."""
    has_hidden_references: bool = False
    """That expression also names something of which the plan does not tell what it is made."""
    protection: Protection | None = None


@dataclass(frozen=True)
class State:
    lineage: str
    serial: int
    resources: list[Resource]
    """Only the types that we read keep their attributes."""


def bears_on_images(resource_type: object) -> bool:
    return isinstance(resource_type, str) and resource_type in RESOURCE_TYPES
