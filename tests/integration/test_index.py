"""The index of live objects that controllers share."""

from contextlib import closing

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.client import connect
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.discovery import CONFIG_MAPS
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.errors import ApiError
from ansible_collections.steadystate.k8s.plugins.module_utils._controller.index import Index
from ansible_collections.steadystate.k8s.plugins.module_utils._engine import Cause, Engine, Options, Target
from tests.support.objects import at, config_map, owned_by


@pytest.fixture
def client(proxy):
    with closing(connect({"kubeconfig": str(proxy.kubeconfig)}, lambda warning: None)) as client:
        yield client


def test_what_could_not_be_listed_is_not_absent(client, cluster, namespace, new_namespace, proxy):
    forbidden = new_namespace()
    proxy.inject(lambda request: request.refuse(403), lambda request: f"/{forbidden}/" in request.path)
    failures = []
    index = Index(client, [forbidden, namespace], on_failure=lambda resource, scope, error: failures.append(scope))

    with cluster.audit() as requests:
        for name in ("a", "b"):
            assert index.get(CONFIG_MAPS, namespace, name) is None
            with pytest.raises(ApiError):
                index.get(CONFIG_MAPS, forbidden, name)
        assert list(index.listing(CONFIG_MAPS).failures) == failures == [forbidden]

    assert [each.verb for each in requests if each.resource == "configmaps"] == ["list"]


@pytest.mark.parametrize("dry_run", [False, True])
def test_it_takes_in_what_is_written_and_no_prediction(client, cluster, namespace, dry_run):
    owner = cluster.create(at(config_map("owner"), namespace))
    cluster.create(owned_by(at(config_map("old"), namespace), owner, controller=True))
    cluster.create(owned_by(at(config_map("only-owned"), namespace), owner))
    index = Index(client, [namespace], dry_run=dry_run)
    index.listing(CONFIG_MAPS)
    [old] = index.controlled_by(owner)
    new = Target(CONFIG_MAPS, owned_by(at(config_map("new"), namespace), owner, controller=True))
    engine = Engine(client, Options("test", dry_run))

    for outcome in (*engine.apply([new], keep=True), *engine.delete([old], Cause.PRUNE)):
        index.take(outcome)

    assert [each.name for each in index.controlled_by(owner)] == (["old"] if dry_run else ["new"])
