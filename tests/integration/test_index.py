"""The index of live objects that controllers share."""

from contextlib import closing
from functools import partialmethod

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.client import Cluster, connect
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.discovery import CONFIG_MAPS
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster.errors import ApiError
from ansible_collections.steadystate.k8s.plugins.module_utils._controller.index import Index, Query
from ansible_collections.steadystate.k8s.plugins.module_utils._engine import Cause, Engine, Options, Target
from tests.support.objects import at, config_map, owned_by, service_monitor, with_meta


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


class TestManyNamespaces:
    """A namespace that does not exist lists as an empty one."""

    @pytest.fixture
    def listed(self, namespace):
        return [namespace, *(f"{namespace}-empty-{number}" for number in range(4))]

    @pytest.fixture
    def index(self, client, cluster, listed, new_namespace):
        for namespace in (listed[0], new_namespace()):
            cluster.create(with_meta(config_map("one"), namespace=namespace, labels={listed[0]: "yes"}))
        return Index(client, listed, {"ConfigMap": Query(listed[0])})

    def test_one_list_serves_them_all_and_holds_nothing_of_others(self, index, cluster, namespace):
        with cluster.audit() as requests:
            listing = index.listing(CONFIG_MAPS)

        assert [live["metadata"]["namespace"] for live in listing.items] == [namespace]
        assert [each.namespace for each in requests if each.resource == "configmaps"] == [""]
        assert [watch.namespace for watch in index.watches()] == [None]

    @pytest.mark.parametrize("code", [403, 422])
    def test_each_is_listed_when_the_one_list_fails(self, index, cluster, listed, proxy, code):
        proxy.inject(lambda request: request.refuse(code), lambda request: "/v1/configmaps" in request.path, times=99)
        proxy.inject(lambda request: request.refuse(403), lambda request: f"/{listed[1]}/" in request.path)

        listing = index.listing(CONFIG_MAPS)

        assert ([live["metadata"]["namespace"] for live in listing.items], [*listing.failures]) == (
            listed[:1],
            listed[1:2],
        )
        assert sum("/v1/configmaps" in path for method, path in proxy.seen) == 1

    def test_the_one_list_is_given_up_when_most_of_it_is_of_others(self, index, cluster, listed, monkeypatch):
        monkeypatch.setattr(f"{Index.__module__}.PAGE_SIZE", 1)
        monkeypatch.setattr(f"{Index.__module__}.ITEMS_PER_REQUEST", 0)
        monkeypatch.setattr(Cluster, "pages", partialmethod(Cluster.pages, first_limit=1))
        cluster.create(with_meta(config_map(listed[0]), namespace="default", labels={listed[0]: "yes"}))

        with cluster.audit() as requests:
            listing = index.listing(CONFIG_MAPS)

        assert [live["metadata"]["namespace"] for live in listing.items] == listed[:1]
        assert [each.namespace for each in requests if each.resource == "configmaps"] == ["", *listed]

    def test_a_controller_neither_converts_nor_prunes_outside_them(self, run, cluster, listed, new_namespace):
        outside = new_namespace()
        gone = [cluster.create(service_monitor("gone", each)) for each in (listed[0], outside)]
        run("victoriametrics_convert", namespaces=[listed[0], outside], owner_references=False)
        for source in gone:
            cluster.delete(source)
            cluster.create(service_monitor("new", source["metadata"]["namespace"]))

        with cluster.audit() as requests:
            result = run("victoriametrics_convert", namespaces=listed, prune=True)

        changes = {(row["action"], row["namespace"], row["name"]) for row in result["changes"]}
        assert changes == {("created", listed[0], "new"), ("deleted", listed[0], "gone")}
        assert [each.namespace for each in requests if each.resource == "servicemonitors"] == [""]
