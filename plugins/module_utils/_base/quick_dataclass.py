"""`dataclass`, with classes that are quick to define.

The standard one compiles up to six methods for each class, on every run, which would be a quarter of the time to
import the collection. Here only `__init__` is compiled, and it is the type checker that refuses an assignment.
"""

from __future__ import annotations

import dataclasses
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any


def _dataclass(cls: type | None = None, /, **options: Any) -> Any:
    if cls:
        return _quick(cls, is_frozen=False)
    return partial(_quick, is_frozen=True) if options == {"frozen": True} else dataclasses.dataclass(**options)


def _quick(cls: type, is_frozen: bool) -> type:
    cls.__doc__ = cls.__doc__ or cls.__name__  # or else `dataclass` works out a signature to put there
    made: Any = dataclasses.dataclass(cls, eq=False, repr=False)
    values_of = attrgetter("__class__", *(each.name for each in dataclasses.fields(made) if each.compare))

    def is_equal(self: object, other: object) -> Any:
        return values_of(self) == values_of(other) if other.__class__ is self.__class__ else NotImplemented

    made.__eq__ = is_equal
    made.__hash__ = (lambda self: hash(values_of(self))) if is_frozen else None
    if "__repr__" not in vars(made):
        made.__repr__ = _shown
    return cls


def _shown(self: Any) -> str:
    values = (f"{each.name}={getattr(self, each.name)!r}" for each in dataclasses.fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(values)})"


if TYPE_CHECKING:
    from dataclasses import dataclass
else:
    dataclass = _dataclass

__all__ = ["dataclass"]
