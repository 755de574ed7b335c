import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._base.consent import CONFIRM, Loss, raise_unless_confirmed
from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import SteadyStateError

SHORTER = Loss("retention", ["5y", "1y", 1], "Four years would go.")
FEWER = Loss("replicas", [3, 2, 1], "One claim would be left.")


def refusal(value, *losses):
    with pytest.raises(SteadyStateError) as caught:
        raise_unless_confirmed({"metadata": {"annotations": {CONFIRM: value}}}, losses)
    assert caught.value.reason == "DataLeftBehind"
    return str(caught.value)


def test_the_value_of_a_refusal_allows_its_losses_together_or_one_by_one():
    message = refusal("", SHORTER, FEWER)
    owner = {"metadata": {"annotations": {CONFIRM: message.partition(f"{CONFIRM}=")[2]}}}

    assert message.startswith("Four years would go. One claim would be left.")
    for losses in ([SHORTER, FEWER], [FEWER], []):
        raise_unless_confirmed(owner, losses)


@pytest.mark.parametrize("facts", [["5y", "1d", 1], ["5y", "1y", 3]])
def test_a_value_allows_neither_another_change_nor_the_same_one_later(facts):
    assert SHORTER.value not in refusal(SHORTER.value, SHORTER._replace(facts=facts))


@pytest.mark.parametrize("value", ["true", "*", "retention", SHORTER.value])
def test_no_other_value_allows_a_loss(value):
    assert refusal(value, SHORTER, FEWER).endswith(f"={SHORTER.value},{FEWER.value}")
