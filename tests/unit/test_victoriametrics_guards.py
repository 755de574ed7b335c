"""What a parent cannot do: gain rights, break another parent, or end a run."""

import copy
import json
import random
import re
from dataclasses import asdict

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.doc_fragments.victoriametrics_stack import ModuleDocFragment
from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import InputError, SteadyStateError
from tests.support.shared import SHARED, needs_shared
from tests.support.stack import Inventory, Settings, custom, faults, full_parents, rendered, secret, whole_stack
from tests.support.stack_children import Given, parent_of, reference
from tools.control_plane.admin_client import read_manifests

pytestmark = pytest.mark.usefixtures("warned")

SKIPPING = {"annotations": {"operator.victoriametrics.com/skip-validation": "true"}}
CONTROLLER = {
    "own_account": lambda: ("mon", "controller"),
    "token_account": lambda namespace, name: name.removeprefix("token-of-") if name.startswith("token-of-") else None,
}
TOKEN = "token-of-controller"


@pytest.mark.parametrize(
    ("kind", "spec", "field"),
    [
        ("VMSingle", {"serviceAccountName": "controller"}, "serviceAccountName"),
        ("VMSingle", {"secrets": ["login", TOKEN]}, "secrets[1]"),
        ("VMSingle", {"volumes": [{"name": "v", "secret": {"secretName": TOKEN}}]}, "volumes[0].secret.secretName"),
        (
            "VMCluster",
            {"vminsert": {"volumes": [{"name": "v", "projected": {"sources": [{"secret": {"name": TOKEN}}]}}]}},
            "vminsert.volumes[0].projected.sources[0].secret.name",
        ),
        ("VMCluster", {"license": {"keyRef": reference("token", TOKEN)}}, "license.keyRef.name"),
        ("VMAuth", {"configSecret": TOKEN}, "configSecret"),
        ("VMAuth", {"externalConfig": {"secretRef": reference("token", TOKEN)}}, "externalConfig.secretRef.name"),
        ("VMAuth", {"configReloadAuthKeySecret": reference("token", TOKEN)}, "configReloadAuthKeySecret.name"),
        ("VMAlert", {"notifierConfigRef": reference("token", TOKEN)}, "notifierConfigRef.name"),
        (
            "VLSingle",
            {
                "syslogSpec": {
                    "tcpListeners": [{"listenPort": 1, "tlsConfig": {"keySecret": reference("token", TOKEN)}}]
                }
            },
            "syslogSpec.tcpListeners[0].tlsConfig.keySecret.name",
        ),
        ("VMSingle", {"extraEnvsFrom": [{"secretRef": {"name": TOKEN}}]}, "extraEnvsFrom[0].secretRef.name"),
        (
            "VMSingle",
            {"initContainers": [{"name": "c", "env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": TOKEN}}}]}]},
            "initContainers[0].env[0].valueFrom.secretKeyRef.name",
        ),
        ("VMSingle", {"serviceSpec": {"spec": {"externalIPs": ["192.0.2.1"]}}}, "serviceSpec.spec.externalIPs"),
        ("VMAgent", {"shardCount": 101}, "shardCount"),
        ("VMAgent", {"shardCount": -1}, "shardCount"),
        ("VMAlertmanager", {"replicaCount": 10**12}, "replicaCount"),
        ("VMCluster", {"vmstorage": {"hpa": {"minReplicas": 1001}}}, "vmstorage.hpa.minReplicas"),
        ("VMSingle", {"port": "http"}, "port"),
    ],
)
def test_a_guard_fails_the_parent_even_if_it_skips_validation(kind, spec, field):
    given = Given(kind, spec, metadata=SKIPPING, platform=CONTROLLER, trusted_namespaces=["other"])

    assert (given.faults, given.objects) == ([f"spec.{field}"], {})


@pytest.mark.parametrize(
    ("spec", "settings", "fields"),
    [
        ({"serviceAccountName": "a", "secrets": ["token-of-b"]}, {}, []),
        ({"serviceAccountName": "a", "secrets": ["token-of-b"]}, {"allowed_service_accounts": ["a", "mon/b"]}, []),
        (
            {"serviceAccountName": "a", "secrets": ["token-of-b"]},
            {"allowed_service_accounts": ["other/a"]},
            ["spec.serviceAccountName", "spec.secrets[0]"],
        ),
        ({"secrets": ["token-of-vmagent-a"]}, {"allowed_service_accounts": ["a"]}, []),
        (
            {"serviceAccountName": "controller"},
            {"allowed_service_accounts": ["controller"]},
            ["spec.serviceAccountName"],
        ),
        ({"serviceSpec": {"spec": {"externalIPs": ["192.0.2.1"]}}}, {"trusted_namespaces": ["mon"]}, []),
        ({"shardCount": 2, "replicaCount": 3}, {"max_shard_count": 2, "max_replica_count": 2}, ["spec.replicaCount"]),
    ],
)
def test_the_settings_decide_what_is_allowed(spec, settings, fields):
    assert Given("VMAgent", spec, platform=CONTROLLER, **settings).faults == fields


def test_the_filter_finds_a_token_among_its_input():
    token = secret("mon/t", {}, annotations={"kubernetes.io/service-account.name": "admin"})

    def refused(**fields):
        return faults(
            whole_stack(
                [parent_of("VMSingle", {"secrets": ["t"]}), {**token, **fields}], allowed_service_accounts=["a"]
            )
        )

    assert (refused(type="kubernetes.io/service-account-token"), refused()) == ({"mon/a": "spec.secrets[0]"}, {})


def test_a_parent_that_names_no_account_and_no_secret_asks_nothing_about_them():
    def unexpected(*arguments):
        pytest.fail("this would have cost a request")

    assert Given("VMAgent", platform={"own_account": unexpected, "token_account": unexpected}).faults == []


def test_reserved_keys_are_dropped_everywhere():
    keys = {"steadystate.k8s/keep": "true", "applyset.kubernetes.io/part-of": "x", "stays": "x"}
    metadata = {"labels": keys, "annotations": keys}
    common = {"managedMetadata": metadata, "podMetadata": metadata, "serviceSpec": {"metadata": metadata, "spec": {}}}
    for kind, spec in {
        "VMSingle": {"storageMetadata": metadata, "storage": {"resources": {"requests": {"storage": 1}}}},
        "VMAuth": {"ingress": metadata, "httpRoute": metadata},
        "VMAgent": {"statefulMode": True, "statefulStorage": {"volumeClaimTemplate": {"metadata": metadata}}},
    }.items():
        given = Given(kind, {**common, **spec})

        text = json.dumps(given.children.objects)
        assert ("stays" in text, "steadystate" in text, "applyset" in text) == (True, False, False)
        assert "spec.podMetadata.labels.steadystate.k8s/keep" in given.warned_fields


def test_unknown_and_ignored_fields_are_dropped_with_a_warning():
    spec = {"replicas": 2, "containers": [{"name": "c", "image": "i", "imag": "x"}], "waitForConfigReload": True}

    given = Given("VMAuth", {**spec, "useVMConfigReloader": True})

    assert given.warned_fields == ["spec.replicas", "spec.containers[0].imag", "spec.waitForConfigReload"]
    assert given.objects == Given("VMAuth", {"containers": [{"name": "c", "image": "i"}]}).objects != {}
    assert Given("VMSingle", {"livenessProbe": {}}).warned_fields == ["spec.livenessProbe"]


@needs_shared
def test_every_field_of_the_real_schemas_is_known(warned):
    def example(schema):
        if "properties" in schema:
            return {key: example(item) for key, item in schema["properties"].items()}
        if "items" in schema:
            return list(filter(None, [example(schema["items"])]))
        return {"string": "1", "integer": 1, "boolean": True, "object": {}}.get(schema.get("type"))

    parents = [
        custom(crd["spec"]["names"]["kind"], example(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"])["spec"])
        for file in ("victoriametrics-workloads.yaml", "logs-and-traces/victoriametrics.yaml")
        for crd in read_manifests(SHARED / "crds" / file)
        if crd["spec"]["names"]["kind"] not in ("VLogs", "VMNodeScrape", "VMStaticScrape", "VMUser")
    ]

    results = rendered([{**each, "spec": {**each["spec"], "paused": False}} for each in parents], warn=warned.append)

    problems = [problem.msg for result in results for problem in result.configuration.problems]
    assert (len(results), warned) == (11, [])
    assert [each for each in problems if "must be one of" not in each] == []


@pytest.mark.parametrize(
    ("kind", "spec", "field"),
    [
        ("VMSingle", {"tolerations": [{"tolerationSeconds": "1"}]}, "spec.tolerations[0].tolerationSeconds"),
        ("VMSingle", {"resources": {"limits": {"cpu": "much"}}}, "spec.resources.limits.cpu"),
        ("VMSingle", {"serviceSpec": {"metadata": {"name": "../x"}, "spec": {}}}, "spec.serviceSpec.metadata.name"),
        (
            "VLSingle",
            {"syslogSpec": {"udpListeners": [{"listenPort": 0}]}},
            "spec.syslogSpec.udpListeners[0].listenPort",
        ),
        ("VMAuth", {"license": {"keyRef": reference("../x")}}, "spec.license.keyRef.key"),
        ("VMAuth", {"volumeMounts": [{"name": "tls-assets", "mountPath": "/x"}]}, "spec.volumeMounts[0].name"),
        (
            "VMAuth",
            {"volumeMounts": [{"name": "config-out", "mountPath": "/opt/vmauth"}]},
            "spec.volumeMounts[0].mountPath",
        ),
        ("VMAlert", {"selectAllByDefault": True, "volumes": [{"name": "rules-src-0"}]}, "spec.volumes"),
        (
            "VMCluster",
            {"vminsert": {}, "vmselect": {"serviceSpec": {"metadata": {"name": "vminsert-a"}, "spec": {}}}},
            "spec",
        ),
        ("VMSingle", {"containers": [{"name": "own"}]}, "spec.containers[0].image"),
        ("VMCluster", {"vmstorage": {"vmBackup": {}}}, "spec.vmstorage.vmBackup"),
    ],
)
def test_a_bad_parent_gives_its_field_and_nothing_else(kind, spec, field):
    given = Given(kind, spec)

    assert (given.faults, given.objects, given.children.workloads) == ([field], {}, [])


def test_in_the_filter_the_older_of_two_parents_gets_a_name():
    older = parent_of("VMSingle", {"useLegacyNaming": True}, creationTimestamp="2026-01-01T00:00:00Z")

    result = whole_stack([parent_of("VMAgent", {"useLegacyNaming": True}), older])

    assert [(row["kind"], row["field"]) for row in result["problems"]] == [("VMAgent", "spec")]
    assert result["objects"] == whole_stack([older])["objects"]


def live_scrape(name, kind, owner, **more):
    owners = [{"kind": kind, "name": owner, "controller": True, **more}]
    metadata = {"ownerReferences": owners, "creationTimestamp": "2026-01-01T00:00:00Z"}
    return custom("VMServiceScrape", {"endpoints": [{"port": "live"}]}, f"mon/{name}", **metadata)


def selected(given):
    return {child.name: child.spec["endpoints"][0]["port"] for child, problems in given.children.configuration.verdicts}


SELECTING = {"selectAllByDefault": True}
LACKING = {"additionalScrapeConfigs": reference("x", "absent")}


@pytest.mark.parametrize(
    ("kind", "spec", "expected"),
    [
        pytest.param("VMAuth", {}, {"vmauth-b": "http"}, id="replaced"),
        pytest.param("VMAuth", {"disableSelfServiceScrape": True}, {}, id="unwanted"),
        pytest.param("VMAuth", {"paused": True}, {"old": "live"}, id="paused"),
        pytest.param("VMAuth", {"port": 1}, {"old": "live"}, id="invalid"),
        pytest.param("VMAuth", {"userSelector": 1}, {"old": "live"}, id="no-configuration"),
        pytest.param("VMAgent", {}, {"vmagent-b": "http"}, id="later-agent"),
        pytest.param("VMAgent", LACKING, {"old": "live"}, id="later-agent-that-fails"),
    ],
)
def test_an_agent_selects_the_self_scrapes_that_will_exist_after_the_run(kind, spec, expected):
    others = [
        parent_of(kind, spec, "mon/b", uid="now"),
        live_scrape("old", kind, "b", uid="now"),
        live_scrape("of-a-namesake", kind, "b", uid="before"),
        live_scrape("vmagent-a", "VMAgent", "a"),
    ]

    given = Given("VMAgent", SELECTING, others)

    assert selected(given) == {**expected, "of-a-namesake": "live", "vmagent-a": "http"}
    ages = {child.name: child.created for child, problems in given.children.configuration.verdicts}
    assert ages["vmagent-a"] == "2026-01-01T00:00:00Z"


def test_an_agent_that_keeps_failing_makes_no_other_render_twice():
    spec = {**SELECTING, "inlineScrapeConfig": "[]", "unknown": 1}
    written = [each for each in Given("VMAgent", spec).children.objects if each["kind"] == "VMServiceScrape"]

    given = Given("VMAgent", spec, [*written, parent_of("VMAgent", LACKING, "mon/b")])

    assert (selected(given), given.warned_fields) == ({"vmagent-a": "http"}, ["spec.unknown"])


@pytest.mark.parametrize(("unreadable", "failed"), [("Secret", "b"), ("VMServiceScrape", "a")])
def test_what_cannot_be_read_fails_only_the_parents_that_need_it(unreadable, failed):
    class Failing(Inventory):
        def of_kind(self, kind):
            return self.get(kind, "", "") or super().of_kind(kind)

        def get(self, kind, namespace, name):
            if kind == unreadable:
                raise SteadyStateError("the server is down.")
            return super().get(kind, namespace, name)

    alert = {"datasource": {"url": "u", "bearerTokenSecret": reference("token")}}
    inputs = [parent_of("VMAgent", SELECTING), parent_of("VMAlert", alert, "mon/b"), parent_of("VLSingle", {}, "mon/c")]

    results = rendered([], source=Failing([*inputs, secret("mon/login", {"token": "t"})], print))

    problems = [(problem.name, problem.msg) for result in results for problem in result.configuration.problems]
    assert problems == [(name, "the server is down.") for name in failed.split()]


def places(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path, *(found for key, item in items for found in places(item, (*path, key)))]


ODD_VALUES = [
    None,
    True,
    False,
    0,
    -1,
    2,
    2**63,
    1.5,
    "",
    "x",
    "1",
    "{{ 1 }}",
    "a/../b",
    "\n",
    [],
    [None],
    ["x"],
    [{}],
    {},
    {"x": 1},
]


def test_no_mutation_of_a_parent_raises_or_fails_another():
    chance = random.Random(1)
    *parents, login, rules = full_parents()
    outcomes = set()
    for number in range(1500):
        victim = copy.deepcopy(chance.choice(parents))
        if chance.random() < 0.5:
            victim["metadata"].update(SKIPPING)
        for count in range(chance.randint(1, 3)):
            *path, last = chance.choice(places(victim["spec"], ("spec",)))
            holder = victim
            for step in path:
                holder = holder[step]
            holder[last] = copy.deepcopy(chance.choice(ODD_VALUES))
        bystander = parent_of("VMAlert", {"notifier": {"selector": {}}}, "mon/bystander")

        results = rendered([victim, bystander, login, rules])

        for result in results:
            problems = result.configuration.problems
            assert bool(result.objects) != bool(problems), number
            assert all(each.name != "bystander" and each.field.startswith("spec") for each in problems), number
            assert "secret-token" not in str(problems), number
            assert not re.search(r"\bnull\b", json.dumps(result.objects)), number
            outcomes.add((result.configuration.parent.kind, bool(problems)))
    assert len(outcomes) == 24


def test_objects_are_plain_data_and_share_nothing():
    def parts(value):
        items = [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else ()
        return [value, *(part for item in items for part in parts(item))]

    found = parts([each for result in rendered(full_parents()) for each in result.objects])

    assert {type(part) for part in found} == {dict, list, str, int, bool}
    holders = [id(part) for part in found if isinstance(part, (dict, list))]
    assert len(holders) == len(set(holders))


def test_the_documented_defaults_are_the_real_ones():
    texts = (ModuleDocFragment.DOCUMENTATION, ModuleDocFragment.GENERATION, ModuleDocFragment.WORKLOADS)
    documented = {
        name: option.get("default") for text in texts for name, option in yaml.safe_load(text)["options"].items()
    }

    assert documented.keys() == asdict(Settings.parse({})).keys()
    assert Settings.parse(documented) == Settings.parse({})


@pytest.mark.parametrize(
    "options",
    [
        {"metrics_version": 1.12},
        {"container_registry": "a b"},
        {"loopback": "a/b"},
        {"common_labels": {"a": 1}},
        {"common_annotations": {"steadystate.k8s/keep": "true"}},
        {"openshift_compatibility": "yes"},
        {"allowed_service_accounts": ["a/b/c"]},
        {"component_defaults": {"vmoperator": {}}},
        {"component_defaults": {"config_reloader": {"port": "1"}}},
        {"component_defaults": {"vmauth": {"port": 0}}},
        {"component_defaults": {"vmauth": {"cpu_limit": "much"}}},
    ],
)
def test_a_bad_setting_is_named(options):
    with pytest.raises(InputError, match=f"^{next(iter(options))}"):
        Settings.parse(options)


def test_a_changed_default_port_reaches_those_that_name_the_component():
    targets = [{"crd": {"kind": "VMCluster/vmselect", "name": "a", "namespace": "mon"}}]
    inputs = [
        parent_of("VMCluster", {"vmselect": {}, "requestsLoadBalancer": {"enabled": True}}),
        parent_of("VMAuth", {"unauthorizedUserAccessSpec": {"targetRefs": targets}}),
    ]

    text = json.dumps(whole_stack(inputs, component_defaults={"vmselect": {"port": 7777}})["configs"])

    assert ("vmselectinternal-a.mon.svc:7777" in text, "vmselect-a.mon.svc:7777" in text) == (True, True)
