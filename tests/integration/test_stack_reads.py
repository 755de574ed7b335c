"""What the stack reads: over many namespaces, and among Secrets that it does not use."""

import base64
import gzip
from collections import Counter
from urllib.parse import parse_qs, urlsplit

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._cluster import client
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.controller import (
    referenced,
)
from tests.support.objects import at, secret
from tests.support.stack_runs import agent_config, custom, remove_parents, shipped_account, static_scrape, written
from tools.control_plane.admin_client import ref


@pytest.fixture
def stack(run, cluster, namespace):
    """No pod runs here, so nothing is waited for."""
    yield lambda **options: run("victoriametrics_stack", trusted_namespaces=[namespace], wait_timeout=0, **options)
    remove_parents(cluster, ("VMAgent", "VMStaticScrape"))


@pytest.fixture
def listed(namespace, new_namespace):
    return [namespace, *(new_namespace() for number in range(4))]


def lists(requests):
    return [(each.resource, each.namespace) for each in requests if each.verb == "list" and each.resource != "events"]


def test_many_namespaces_cost_one_list_a_kind_and_others_are_left_alone(stack, cluster, listed, new_namespace):
    outside = new_namespace()
    theirs = [cluster.create(custom("VMAgent", outside)), cluster.create(static_scrape(outside, "theirs"))]
    cluster.create(custom("VMAgent", listed[0]))
    cluster.create(static_scrape(listed[1], "ours"))
    stack(namespaces=[outside])
    theirs = [cluster.get(each) for each in (*theirs, ref("apps/v1", "Deployment", "vmagent-main", outside))]

    with cluster.audit() as first:
        stack(namespaces=listed)
    with cluster.expect_no_writes() as requests:
        result = stack(namespaces=listed)

    config = agent_config(cluster, listed[0])
    assert f"{listed[1]}/ours" in config
    assert outside not in config + str(result)
    assert outside not in {each.namespace for each in first}
    assert [cluster.get(each) for each in theirs] == theirs
    assert set(Counter(resource for resource, scope in lists(requests)).values()) == {1}


def test_with_roles_alone_workloads_are_listed_only_where_a_parent_lives(stack, plane, cluster, listed):
    home = listed[0]
    options = {"namespaces": listed, "kubeconfig": shipped_account(plane, home, False, listed[1:])}
    agent = cluster.create(custom("VMAgent", home, podDisruptionBudget={"maxUnavailable": 1}))
    cluster.create(static_scrape(listed[1], "ours"))
    stack(**options)

    with cluster.expect_no_writes() as requests:
        stack(**options)

    assert f"{listed[1]}/ours" in agent_config(cluster, home)
    assert set(Counter(lists(requests)).values()) == {1}
    for resource in ("deployments", "configmaps", "serviceaccounts", "persistentvolumeclaims", "poddisruptionbudgets"):
        assert {scope for each, scope in lists(requests) if each == resource} == {"", home}  # The first is refused.

    # With no Service to show where the parent lives, its children are found late, and the parent is read again.
    cluster.delete(ref("v1", "Service", "vmagent-main", home))
    cluster.patch(agent, {"spec": {"podDisruptionBudget": None}})
    with cluster.audit() as requests:
        result = stack(**options)

    assert {("created", "Service/vmagent-main"), ("deleted", "PodDisruptionBudget/vmagent-main")} <= written(result)
    order = [
        resource for resource, scope in lists(requests) if scope == home and resource in ("vmagents", "daemonsets")
    ]
    assert order == ["vmagents", "daemonsets", "daemonsets", "vmagents"]


@pytest.mark.parametrize(
    ("items_per_request", "costs"),
    [(25, {"list": 6, "get": 8}), (0, {"list": 2, "get": 20})],
    ids=["whole-list", "list-given-up"],
)
def test_only_the_secrets_that_are_named_are_held(stack, cluster, namespace, monkeypatch, items_per_request, costs):
    for module in (client, referenced):
        monkeypatch.setattr(module, "LOOKUP_PAGE_SIZE", 10)
    monkeypatch.setattr(referenced, "ITEMS_PER_REQUEST", items_per_request)
    held = []
    monkeypatch.setattr(referenced, "trimmed", lambda live: held.append(live["metadata"]["name"]) or live)
    names = [f"login-{number:02}" for number in range(20)]
    for name in names:
        cluster.create(at(secret(name, token=f"token-of-{name}"), namespace))
        cluster.create(at(secret(f"{name}-unused", token="a"), namespace))
        cluster.create(static_scrape(namespace, name, bearerTokenSecret={"name": name, "key": "token"}))
    cluster.create(custom("VMAgent", namespace))
    stack(namespaces=[namespace])

    with cluster.expect_no_writes() as requests:
        stack(namespaces=[namespace])

    assert all(f"token-of-{name}" in agent_config(cluster, namespace) for name in names)
    assert held
    assert set(held) <= set(names)
    asked = Counter(each.verb for each in requests if each.resource == "secrets")
    assert asked == costs


def test_one_list_tells_which_of_many_empty_namespaces_are_missing(stack, cluster, namespace):
    with cluster.audit() as requests:
        result = stack(namespaces=[namespace, *(f"misspelt-{number}" for number in range(4))])

    assert sum("does not exist" in warning for warning in result["warnings"]) == 4
    # The other tests' namespaces may fill further pages.
    first_pages = [each for each in requests if "continue" not in parse_qs(urlsplit(each.uri).query)]
    assert [each.verb for each in first_pages if each.resource == "namespaces"] == ["list"]


@pytest.mark.parametrize(("addition", "is_rewritten"), [("", False), ("# edited\n", True)])
def test_a_configuration_is_compared_by_its_text_and_not_its_bytes(stack, cluster, namespace, addition, is_rewritten):
    cluster.create(custom("VMAgent", namespace))
    stack()
    text = agent_config(cluster, namespace)
    repacked = base64.b64encode(gzip.compress((text + addition).encode(), compresslevel=1, mtime=1)).decode()
    holder = ref("v1", "Secret", "vmagent-main", namespace)
    cluster.patch(holder, {"data": {"vmagent.yaml.gz": repacked}})

    stack()

    assert (cluster.get(holder)["data"]["vmagent.yaml.gz"] != repacked) == is_rewritten
    assert agent_config(cluster, namespace) == text
