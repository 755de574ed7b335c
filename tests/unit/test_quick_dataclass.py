from collections.abc import Hashable
from dataclasses import field, replace

from ansible_collections.steadystate.k8s.plugins.module_utils._base.quick_dataclass import dataclass


@dataclass(frozen=True)
class Login:
    user: str
    password: str = field(default="", repr=False)
    note: str = field(default="", compare=False)


def test_it_is_compared_and_hashed_by_its_fields():
    login = Login("me", "one")

    assert len({login, Login("me", "one", "a note"), replace(login, password="two")}) == 2
    assert login != ("me", "one")


def test_its_repr_leaves_out_what_is_hidden():
    assert repr(Login("me", "one")) == "Login(user='me', note='')"


@dataclass
class Count:
    size: int = 0


def test_one_that_may_change_is_compared_but_has_no_hash():
    assert Count(1) == Count(1) != Count(2)
    assert not isinstance(Count(), Hashable)
