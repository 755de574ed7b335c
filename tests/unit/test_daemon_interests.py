"""Which events call for a run, and which watches come first."""

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._base.label_selectors import parse_selector
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.discovery import CONFIG_MAPS, PODS
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.controllers.interests import (
    Interest,
    Watched,
    by_priority,
    widened,
)
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.controllers.reads import Reads

OURS = {tuple(parse_selector("ours"))}
IN_A, ACROSS = Watched(PODS, "a"), Watched(PODS, None)


@pytest.mark.parametrize(
    ("lists", "selections", "namespaces", "expected"),
    [
        pytest.param([IN_A], {}, ["a"], "a/named a/ours a/other", id="all-by-default"),
        pytest.param([IN_A], {"a": OURS}, ["a"], "a/named a/ours", id="narrowed"),
        pytest.param([IN_A, IN_A], {"a": OURS}, ["a"], "a/named a/ours a/other", id="listed-by-another-too"),
        pytest.param([ACROSS], {None: OURS}, [], "a/named a/ours b/ours", id="narrowed-everywhere"),
        pytest.param([ACROSS], {None: OURS, "b": {()}}, [], "a/named a/ours b/ours b/other", id="wider-in-one"),
        pytest.param([ACROSS], {}, ["a"], "a/named a/ours a/other", id="confined"),
        pytest.param([ACROSS], {"a": OURS}, ["a", "b"], "a/named a/ours b/ours b/other", id="narrowed-in-one"),
    ],
)
def test_an_object_matters_if_it_was_used_or_would_be_selected(lists, selections, namespaces, expected):
    reads = Reads(lists, names={(PODS, "a", "named")}, selections={PODS: selections})

    [interest] = reads.interests(namespaces).values()

    objects = [key.split("/") for key in ("a/named", "a/ours", "a/other", "b/ours", "b/other")]
    found = [f"{namespace}/{name}" for namespace, name in objects if interest.includes((namespace, name), {name: ""})]
    assert found == expected.split()


def test_watches_are_widened_unless_that_was_refused_and_those_in_use_come_first():
    interests = {Watched(kind, namespace): Interest() for kind in (CONFIG_MAPS, PODS) for namespace in "ab"}
    interests[Watched(PODS, "b")].is_in_use = True

    assert set(widened(interests, {Watched(CONFIG_MAPS, None)})) == {
        ACROSS,
        *(Watched(CONFIG_MAPS, each) for each in "ab"),
    }
    assert by_priority(interests) == [Watched(PODS, "b"), Watched(CONFIG_MAPS, "b"), IN_A, Watched(CONFIG_MAPS, "a")]
