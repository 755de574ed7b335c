"""A frozen dataclass that is quick to define.

`dataclass(frozen=True)` compiles six methods for each class, on every run, which would be a third of the time to import
the collection. Here only `__init__` is compiled, and it is the type checker that refuses an assignment.
"""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: T) -> T:
    cls.__doc__ = cls.__doc__ or cls.__name__  # or else `dataclass` works out a signature to put there
    made: Any = dataclass(cls, eq=False, repr=False)
    values_of = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))

    def is_equal(self: object, other: object) -> Any:
        return values_of(self) == values_of(other) if other.__class__ is self.__class__ else NotImplemented

    made.__eq__ = is_equal
    made.__hash__ = lambda self: hash(values_of(self))
    if "__repr__" not in vars(made):
        made.__repr__ = _shown
    return cls


def _shown(self: Any) -> str:
    values = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(values)})"
