"""`compare: auto` must agree with the server's dry run, whatever happens to the live and the desired object."""

import copy
import os
import random
from collections import Counter
from contextlib import suppress

import pytest

from tests.support.objects import at, config_map, container, deployment, secret, service, widget, with_meta
from tests.support.running import run_module
from tools.control_plane.admin_client import Refused, ref

ROUNDS = int(os.environ.get("SHORTCUT_ROUNDS", "24"))
ENV = [{"name": "a", "value": "1"}, {"name": "b", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}]
POD = {
    "containers": [container(env=ENV, args=["a", "b"], stdin=True), container(name="b", ports=[])],
    "nodeSelector": {"a": "b"},
    "volumes": [{"name": "a", "emptyDir": {"sizeLimit": "1024Mi"}}],
    "tolerations": [{"key": "a", "operator": "Exists"}],
    "securityContext": {"runAsUser": 1, "runAsNonRoot": True},
    "automountServiceAccountToken": False,
}
PARTS = [{"name": "a", "count": 1}, {"name": "a", "side": "b"}, {"name": "b"}]
FREE = {"a": {"b": [1, {"c": "0.5"}], "c": {}}, "b": False}
INGRESS = [{"from": [{"podSelector": {}}], "ports": [{"port": 1}]}]
SEEDS = {
    "Deployment": with_meta(deployment(pod=POD, replicas=1, paused=True), labels={"a": "b"}),
    "Service": service(ports=[{"name": "a", "port": 1}, {"name": "b", "port": 1, "protocol": "UDP", "targetPort": 2}]),
    "ConfigMap": with_meta(config_map(a="0.5", b=""), annotations={"a": "b"}, finalizers=["a.test/a", "a.test/b"]),
    "Secret": secret(a="1", b=""),
    "Widget": widget(size=1, shiny=False, steps=["a"], tags=["a", "b"], parts=PARTS, selector={"a": "b"}, free=FREE),
    "NetworkPolicy": {
        **ref("networking.k8s.io/v1", "NetworkPolicy", "p"),
        "spec": {"podSelector": {}, "ingress": INGRESS},
    },
}
STRINGS = ["a", "b", "c", "", "1", "0.5", "500m", "1Gi", "1024Mi", "TCP", "UDP"]


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], (dict, list)):
            yield from places(value[key])


def mutated(manifest, rng):
    changed = copy.deepcopy(manifest)
    body = {key: changed[key] for key in ("spec", "data", "stringData") if key in changed}
    body.update(
        {key: value for key, value in changed["metadata"].items() if key in ("labels", "annotations", "finalizers")}
    )
    parent, key = rng.choice(list(places(body)) or [({"a": 1}, "a")])
    value = parent[key]
    move = rng.random()
    if move < 0.2:
        del parent[key]
    elif isinstance(value, (dict, list)) and move < 0.35:
        value.clear()
    elif isinstance(value, list):
        duplicate = copy.deepcopy(rng.choice(value or STRINGS))
        renamed = {**duplicate, "name": rng.choice("cde")} if isinstance(duplicate, dict) else rng.choice(STRINGS)
        value.reverse() if move < 0.65 else value.insert(rng.randrange(len(value) + 1), renamed)
    elif isinstance(value, dict):
        value[rng.choice("abc")] = rng.choice(STRINGS)
    else:
        parent[key] = (
            not value if isinstance(value, bool) else rng.choice(STRINGS if isinstance(value, str) else [0, 1, 2])
        )
    return changed


def changes_of(result):
    return [(change["action"], change["fields"]) for change in result["changes"]]


@pytest.mark.parametrize("strategy", ["apply", "replace"])
@pytest.mark.parametrize("kind", SEEDS)
def test_the_shortcut_agrees_with_the_server(plane, cluster, namespace, kind, strategy):
    def converge(manifest, **options):
        return run_module(
            "converge", kubeconfig=str(plane.kubeconfig), definition=manifest, strategy=strategy, **options
        )

    rng = random.Random(f"{kind} {strategy}")
    seen = Counter()
    for number in range(ROUNDS):
        if number % 8 == 0:
            desired = with_meta(at(SEEDS[kind], namespace), name=f"round-{number}")
            assert converge(desired)["summary"]["created"] == 1
        candidate = desired
        move = rng.random()
        with suppress(Refused):
            if move < 0.45:
                candidate = mutated(desired, rng)
            elif move < 0.8:
                edited = mutated(cluster.get(desired), rng)
                cluster.request("PUT", cluster.path(desired), edited, fieldManager="editor")
            elif move < 0.9:
                cluster.apply(mutated(desired, rng), "co-owner")

        auto, server = (converge(candidate, check_mode=True, compare=how) for how in ("auto", "server"))

        assert changes_of(auto) == changes_of(server), (number, candidate, cluster.get(desired))
        real = converge(candidate)
        assert changes_of(real) == changes_of(auto), (number, candidate, real.get("msg"))
        if not real.get("failed"):
            desired = candidate
            assert not converge(desired, compare="server")["changed"], (number, candidate, cluster.get(desired))
            seen["changed" if real["changed"] else "asked" if auto["api"]["dry_runs"] else "proved"] += 1
    assert seen["changed"], seen
    assert seen["proved"], seen
