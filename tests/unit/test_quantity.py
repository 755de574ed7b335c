import random

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import InputError
from ansible_collections.steadystate.k8s.plugins.module_utils._base.quantity import canonical, value_of


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((kept, kept) for kept in ("1048576", "1e0", "1.125", "200m", "2Gi")),
        ("1024Mi", "1Gi"),
        ("1.5Gi", "1536Mi"),
        ("0.5", "500m"),
        ("1000m", "1"),
        ("1000", "1k"),
        ("0.1Gi", "107374182400m"),
        ("1.2e9", "1200e6"),
        ("1e2", "100"),
        ("0Mi", "0"),
        ("0.1n", "1n"),
        ("-0.5", "-500m"),
    ],
)
def test_a_quantity_is_spelled_as_kubernetes_does(text, expected):
    assert canonical(text, "cpu") == expected


@pytest.mark.parametrize("text", ["2GB", "1K", "1 Gi", " 1", "", ".", "Mi", "1e", "1e999999999", "\u0663", "1\n"])
def test_anything_else_is_an_error_that_names_the_field(text):
    with pytest.raises(InputError, match=r"limits\.cpu: .* is not a quantity"):
        canonical(text, "limits.cpu")


def test_the_canonical_form_keeps_the_value_and_is_idempotent():
    chance = random.Random(1)
    for attempt in range(2000):
        number = f"{chance.randrange(5000)}{chance.choice(['', f'.{chance.randrange(1000)}'])}"
        text = number + chance.choice(["", "n", "m", "k", "G", "Ki", "Mi", "Ti", "e3", "E-2"])

        assert value_of(canonical(text, "")) == value_of(text), text
        assert canonical(canonical(canonical(text, ""), ""), "") == canonical(canonical(text, ""), ""), text
