"""What a feature declares in order to be a controller."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import field
from enum import Enum
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from .._base.data import check_namespaces
from .._base.quick_dataclass import dataclass
from .context import Context


class Settings(Protocol):
    @property
    def namespaces(self) -> Sequence[str]:
        """Where the controller works. Empty means everywhere."""


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Arguments:
    """A task's options, after the module's argument spec has checked their types and filled in their defaults."""

    values: Mapping[str, Any]
    given_as_null: Collection[str]  # in `values` these look like options that were left out
    warn: Callable[[str], None]

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def is_given(self, name: str) -> bool:
        return self.values[name] is not None or name in self.given_as_null

    def namespaces(self) -> list[str]:
        return check_namespaces(self.values["namespaces"])


class Where(Enum):
    """Where a permission must be granted."""

    NAMESPACES = "each of the controller's namespaces"
    KSERVE = "KServe's namespace"
    CLUSTER = "the whole cluster"


class Permission(NamedTuple):
    """One RBAC rule. `note` says when it is needed, if not always."""

    group: str
    resources: Sequence[str]
    verbs: Sequence[str]
    names: Sequence[str] = ()
    where: Where = Where.NAMESPACES
    note: str = ""
    urls: Sequence[str] = ()  # in place of a group and resources


@dataclass(frozen=True)
class Controller(Generic[S]):
    """`parse` makes no request, and raises InputError. `run` reports to its context, and may return more results."""

    parse: Callable[[Arguments], S]
    run: Callable[[Context, S], Mapping[str, Any] | None]
    permissions: Sequence[Permission] = ()
    finds_input_in_namespaces: bool = True  # a namespace that does not exist then gets a warning
    advice: Mapping[str, str] = field(default_factory=dict)  # for options that users may bring from elsewhere
    # Whether a failed row of `changes` is for its object's author to mend. The daemon does not retry for those.
    is_authors_fault: Callable[[Mapping[str, Any]], bool] = lambda row: False
    # The kinds whose long lists the daemon may keep between runs. Such a list can lag by as much as a watch does.
    kept_kinds: Collection[str] = ()
