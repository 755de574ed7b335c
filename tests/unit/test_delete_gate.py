"""Tests that every delete passes the gate, and tests the gate's pure rules."""

import ast
from random import Random

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.discovery import Resource
from ansible_collections.steadystate.k8s.plugins.module_utils._engine.delete.effects import PlannedDelete, effects_of
from ansible_collections.steadystate.k8s.plugins.module_utils._engine.delete.owner_graph import OwnerGraph
from ansible_collections.steadystate.k8s.plugins.module_utils._engine.guards import Cause, guard_skip_reason
from ansible_collections.steadystate.k8s.plugins.module_utils._engine.model import Target
from ansible_collections.steadystate.k8s.plugins.module_utils._engine.write.blockers import blockers_among
from tests.support.objects import at, claim, config_map, kept, owned_by, secret, stateful_set, with_meta
from tools.control_plane.admin_client import ref
from tools.control_plane.checkout import ROOT

UTILS = "plugins/module_utils"


def ways_to_delete(source):
    """Yield each use of the client's delete, and each text that could be the HTTP method."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and node.attr in ("send_delete", "send_eviction"):
            yield node.attr
        elif isinstance(node, ast.Constant) and node.value in ("send_delete", "DELETE", b"DELETE"):
            yield node.value
        elif isinstance(node, ast.Attribute) and node.attr.startswith(("delete_namespaced_", "delete_collection_")):
            yield node.attr


def test_only_the_gate_sends_a_delete():
    found = {
        str(path.relative_to(ROOT)): ways
        for path in ROOT.glob("plugins/**/*.py")
        if (ways := list(ways_to_delete(path.read_text(encoding="utf-8"))))
    }

    assert found.pop(f"{UTILS}/_cluster/client.py") == ["DELETE"]
    for name in ("admin_client", "node"):  # They reach only the throwaway control plane that they belong to.
        assert found.pop(f"plugins/plugin_utils/control_plane/{name}.py") == ["DELETE"]
    assert {path: set(ways) for path, ways in found.items()} == {
        f"{UTILS}/_engine/delete/gate.py": {"send_delete", "send_eviction"}
    }


@pytest.mark.parametrize(
    "source",
    ["cluster.send_delete(a)", "Request('DELETE', path)", "getattr(c, 'send_delete')", "api.delete_namespaced_pod()"],
)
def test_another_way_to_delete_would_be_found(source):
    assert len(list(ways_to_delete(source))) == 1


@pytest.mark.parametrize(
    ("live", "reason"),
    [
        (config_map(), None),
        (kept(config_map()), "Kept"),
        (claim(), "Spared"),
        (ref("v1", "PersistentVolume", "a"), "Spared"),
        (ref("v1", "Namespace", "a"), "Spared"),
        (ref("project.openshift.io/v1", "Project", "a"), "Spared"),
        (ref("example.test/v1", "Project", "a"), None),
        (ref("apiextensions.k8s.io/v1", "CustomResourceDefinition", "a"), "Spared"),
    ],
)
def test_the_guards_hold_unless_the_user_named_the_object(live, reason):
    reasons = {
        cause: getattr(guard_skip_reason(live, cause), "reason", None) for cause in Cause if cause is not Cause.RECORD
    }

    assert reasons.pop(Cause.REMOVAL) == (reason if reason == "Kept" else None)
    assert reasons == {Cause.PRUNE: reason, Cause.RECREATE: reason, Cause.ABSENT: None}


def live(manifest, *owners, **flags):
    return owned_by(with_meta(at(manifest, "shop"), uid=manifest["metadata"]["name"]), *owners, **flags)


def as_target(manifest):
    resource = Resource(manifest["apiVersion"], manifest["kind"], f"{manifest['kind'].lower()}s", namespaced=True)
    return Target(resource, manifest, manifest)


def effects(to_delete, objects):
    graph = OwnerGraph()
    for each in objects:
        graph.add(as_target(each).resource, each)
    return effects_of(to_delete, graph, wanted=())


def summed_up(found):
    names = [sorted(each.name for each in group) for group in (found.spared, found.collected)]
    return (
        "Orphan" if found.orphan else "Background",
        sorted(link.dependent.name for link in found.references_to_remove),
        *names,
    )


ROOT_MAP = live(config_map("root"))
DATABASE = live(stateful_set())
MIDDLE = live(config_map("middle"), ROOT_MAP)
OTHER = live(config_map("other"))


@pytest.mark.parametrize(
    ("root", "cause", "objects", "expected"),
    [
        pytest.param(ROOT_MAP, Cause.PRUNE, [MIDDLE], ("Background", [], [], ["middle"]), id="plain"),
        pytest.param(ROOT_MAP, Cause.RECREATE, [MIDDLE], ("Background", ["middle"], ["middle"], []), id="recreate"),
        pytest.param(
            ROOT_MAP,
            Cause.PRUNE,
            [MIDDLE, live(claim(), MIDDLE)],
            ("Background", ["data"], ["data"], ["middle"]),
            id="chain",
        ),
        pytest.param(
            ROOT_MAP,
            Cause.PRUNE,
            [OTHER, live(config_map("middle"), ROOT_MAP, OTHER), live(claim(), MIDDLE)],
            ("Background", [], [], []),
            id="another-owner-holds-the-chain",
        ),
        pytest.param(
            ROOT_MAP,
            Cause.PRUNE,
            [MIDDLE, live(claim(), MIDDLE, controller=True)],
            ("Background", ["middle"], ["data", "middle"], []),
            id="cut-above-a-controller",
        ),
        pytest.param(
            ROOT_MAP,
            Cause.PRUNE,
            [MIDDLE, live(claim(), ROOT_MAP, controller=True)],
            ("Orphan", ["middle"], ["data", "middle"], []),
            id="the-root-is-the-controller",
        ),
        pytest.param(
            ROOT_MAP,
            Cause.ABSENT,
            [live(claim(), ROOT_MAP), live(kept(secret()), ROOT_MAP)],
            ("Background", ["login"], ["login"], ["data"]),
            id="absent",
        ),
        pytest.param(
            DATABASE,
            Cause.PRUNE,
            [live(claim("data-db-0")), live(claim("data-db-x")), live(claim("data-db2-0"))],
            ("Background", ["data-db-0"], ["data-db-0"], []),
            id="a-claim-that-is-about-to-be-owned",
        ),
        pytest.param(
            DATABASE,
            Cause.ABSENT,
            [live(kept(claim("data-db-0")), DATABASE), live(claim("data-db-1"), DATABASE)],
            ("Background", ["data-db-0", "data-db-1"], ["data-db-0", "data-db-1"], []),
            id="one-kept-claim-keeps-the-others",
        ),
    ],
)
def test_the_effects_of_a_delete(root, cause, objects, expected):
    [found] = effects([PlannedDelete(root, cause)], [root, *objects])

    assert summed_up(found) == expected


@pytest.mark.parametrize("seed", range(300))
def test_garbage_collection_deletes_only_what_is_reported_and_nothing_protected(seed):
    random = Random(seed)
    objects = [live(config_map(f"o{number}")) for number in range(3)]
    for number in range(3, 14):
        manifest = random.choice([config_map, config_map, claim, lambda name: kept(config_map(name))])(f"o{number}")
        manifest = live(manifest, *random.sample(objects, random.randint(1, 2)))
        manifest["metadata"]["ownerReferences"][0]["controller"] = random.random() < 0.4
        objects.append(manifest)
    prunable = [each for each in objects if not guard_skip_reason(each, Cause.PRUNE)]
    to_delete = random.sample(prunable, random.randint(1, 3))
    owners = {each["metadata"]["uid"]: {o["uid"] for o in each["metadata"]["ownerReferences"]} for each in objects}

    causes = [Cause.PRUNE if seed % 2 else random.choice([Cause.PRUNE, Cause.ABSENT]) for each in to_delete]

    found = effects(list(map(PlannedDelete, to_delete, causes)), objects)

    gone = {each["metadata"]["uid"] for each in to_delete}
    for root, outcome in zip(to_delete, found):
        for link in outcome.references_to_remove:
            owners[link.dependent.name].discard(link.owner_uid)
        for remaining in owners.values() if outcome.orphan else ():
            remaining.discard(root["metadata"]["uid"])
    named = gone | {each.name for outcome in found for each in outcome.collected}
    while collected := {uid for uid, remaining in owners.items() if remaining and remaining <= gone} - gone:
        gone |= collected
    claims = [each for each in objects if each["kind"] == "PersistentVolumeClaim" and Cause.ABSENT in causes]
    assert gone <= {each["metadata"]["uid"] for each in prunable + claims}
    assert gone == named
    assert gone.isdisjoint(each.name for outcome in found for each in outcome.spared)


QUOTA = 'secrets "new" is forbidden: exceeded quota: limit, requested: secrets=1, used: secrets={}, limited: secrets=2'
ADMISSION = "admissionregistration.k8s.io/v1"


@pytest.mark.parametrize(
    ("departing", "wanted", "why", "blocks"),
    [
        (at(secret("old"), "shop"), secret("new"), QUOTA.format(2), True),
        (at(secret("old"), "shop"), secret("new"), QUOTA.format(3), False),
        (at(secret("old"), "bank"), secret("new"), QUOTA.format(2), False),
        (at(config_map("old"), "shop"), secret("new"), QUOTA.format(2), False),
        (ref("v1", "ResourceQuota", "limit", "shop"), secret("new"), QUOTA.format(9), True),
        (
            ref("v1", "LimitRange", "small", "shop"),
            ref("v1", "Pod", "new"),
            "maximum cpu usage per Container is 1",
            True,
        ),
        (
            ref(ADMISSION, "ValidatingAdmissionPolicyBinding", "b"),
            secret(),
            "ValidatingAdmissionPolicy 'p' with binding 'b' denied",
            True,
        ),
        (
            ref(ADMISSION, "ValidatingAdmissionPolicy", "b"),
            secret(),
            "ValidatingAdmissionPolicy 'p' with binding 'b' denied",
            False,
        ),
        (
            ref("n/v1", "Ingress", "old", "shop"),
            ref("n/v1", "Ingress", "new"),
            "denied: host is already defined in ingress shop/old",
            True,
        ),
        (
            ref("n/v1", "Ingress", "old", "shop"),
            ref("n/v1", "Ingress", "new"),
            "denied: host is already defined in ingress shop/old-2",
            False,
        ),
    ],
)
def test_a_blocker_is_what_the_refusal_points_at(departing, wanted, why, blocks):
    assert bool(blockers_among([as_target(departing)], as_target(at(wanted, "shop")), why)) == blocks
