"""Clashes, credential Secrets, and how documents are split and placed."""

import base64
import gzip
import random
import re

import pytest
import yaml

from tests.support import pem
from tests.support.stack import SECRETS, broken, custom, generated, parent, secret, stack, static_scrape, vmrule, vmuser

pytestmark = pytest.mark.usefixtures("warned")
OWNED = {"ownerReferences": [{"kind": "VMUser", "name": "web", "uid": "1"}]}


def born(day):
    return {"creationTimestamp": f"2030-01-{day:02}T00:00:00Z"}


def noise(size, seed=0):
    """Return text that compresses to about `size` bytes."""
    return base64.b64encode(random.Random(seed).randbytes(size)).decode()


@pytest.mark.parametrize(
    ("first", "second", "clashes"),
    [
        ({"username": "a", "password": "b"}, {"username": "a", "password": "b"}, True),
        ({"username": "a", "password": "b"}, {"username": "a", "password": "c"}, False),
        ({"username": "a:b", "password": "c"}, {"username": "a", "password": "b:c"}, True),
        ({"bearerToken": "a"}, {"username": "a"}, True),
        ({}, {}, True),
        ({"jwt": {"skipVerify": True}}, {"jwt": {"oidc": {"issuer": "https://a"}}}, True),
        ({"jwt": {"skipVerify": True}}, {"jwt": {"skipVerify": True, "matchClaims": {"a": "b"}}}, False),
    ],
)
def test_of_two_users_that_clash_the_older_wins_or_else_the_first(first, second, clashes):
    def losers(day):
        return list(
            broken(
                generated([parent("VMAuth"), vmuser("a/web", born(2), **first), vmuser("b/web", born(day), **second)])
            )
        )

    assert (losers(1), losers(2)) == (["a/web"] * clashes, ["b/web"] * clashes)


def test_of_two_configs_with_one_prefixed_name_the_older_wins():
    children = [
        custom("VMAlertmanagerConfig", {"receivers": [{"name": "x"}]}, key, **born(day))
        for key, day in (("a-b/c", 2), ("a/b-c", 1))
    ]

    assert broken(generated([parent("VMAlertmanager"), *children])) == {"a-b/c": "spec.receivers[0].name"}


def test_the_credential_secret():
    managed = {"labels": {"a": "b", "managed-by": "me", "steadystate.k8s/x": "y"}, "annotations": {"c": "d"}}
    users = [
        vmuser("shop/a", {"uid": "1"}, name="A", password="p", managedMetadata=managed),
        vmuser("shop/b", bearerToken="t", password="p", useLegacyNaming=True),
        vmuser("shop/c", disable_secret_creation=True),
    ]

    first, second = generated([parent("VMAuth"), *users]).credential_secrets

    labels = {
        "app.kubernetes.io/name": "vmuser",
        "app.kubernetes.io/instance": "a",
        "app.kubernetes.io/component": "monitoring",
    }
    owner = {"apiVersion": users[0]["apiVersion"], "kind": "VMUser", "name": "a", "uid": "1"}
    assert first == secret(
        "shop/vmuser-a",
        {"name": "A", "username": "a", "password": "p"},
        labels={**labels, "managed-by": "vm-operator", "a": "b"},
        annotations={"c": "d"},
        ownerReferences=[{**owner, "controller": True, "blockOwnerDeletion": True}],
    )
    assert (second["metadata"]["name"], second["data"]) == ("b", secret("a/b", {"bearerToken": "t"})["data"])


def test_a_password_is_generated_once_and_then_read_back():
    given = [parent("VMAuth"), parent("VMAuth", key="mon/second"), vmuser(generatePassword=True)]

    one, other = (document["users"][0]["password"] for document in stack(given)["configs"].values())
    first = generated(given)
    second = generated([*given, *first.credential_secrets])

    assert re.fullmatch("[A-Za-z0-9]{32}", one)
    assert one == other != first.documents[0].data["users"][0]["password"]
    assert (second.documents[0].text, second.credential_secrets) == (first.documents[0].text, first.credential_secrets)


def test_a_secret_without_a_password_gets_one_and_keeps_its_user_name():
    given = [parent("VMAuth"), vmuser(generatePassword=True), secret("shop/vmuser-web", {"username": "kept"}, **OWNED)]

    [user] = generated(given).documents[0].data["users"]

    assert (user["username"], len(user["password"])) == ("kept", 32)


@pytest.mark.parametrize("metadata", [{}, OWNED], ids=["no-owner", "an-earlier-user-of-that-name"])
def test_a_user_cannot_take_a_secret_that_it_does_not_own(metadata):
    theirs = secret("shop/vmuser-web", {"password": "theirs"}, **metadata)

    result = generated([parent("VMAuth"), vmuser(metadata={"uid": "2"}, generatePassword=True), theirs])

    assert (list(broken(result)), result.credential_secrets, result.documents[0].data) == (["shop/web"], [], {})


def test_a_changed_tls_file_changes_the_first_line_of_vmauths_file():
    user = vmuser(tlsConfig={"keySecret": {"name": "s", "key": "k"}})

    one, other = (
        generated([parent("VMAuth"), user, secret("shop/s", {"k": k})]).documents[0].text.split("\n") for k in "ab"
    )

    assert re.fullmatch("# tls-assets-hash: [0-9a-f]+", one[0])
    assert (one[0] != other[0], one[1:]) == (True, other[1:])


def test_a_base_that_nothing_is_added_to_is_used_byte_for_byte():
    text = "# Ours.\nroute: {receiver: a}\nreceivers: [{name: a}]\n\n"
    given = [
        parent("VMAlertmanager", {"configSecret": "s", "configRawYaml": "{}"}),
        secret("mon/s", {"alertmanager.yaml": text}),
    ]

    assert gzip.decompress(generated(given).documents[0].content).decode() == text


def test_the_web_and_gossip_sections_are_plain_keys_of_the_same_secret():
    tls = {"cert_secret_ref": {"name": "login", "key": "pem-cert"}, "key_file": "/key", "min_version": "TLS13"}
    users = {"a": "$2y$04$" + "a" * 53}
    spec = {
        "webConfig": {"basic_auth_users": users, "http_server_config": {"http2": False}},
        "gossipConfig": {"tls_server_config": tls},
    }

    result = generated([parent("VMAlertmanager", spec), *SECRETS])

    written = {
        "cert_file": "/etc/alertmanager/tls_assets/mon_login_pem-cert",
        "key_file": "/key",
        "min_version": "TLS13",
    }
    assert {each.key: yaml.safe_load(each.content) for each in result.documents[1:]} == {
        "webserver_config.yaml": {"basic_auth_users": users},
        "gossip_config.yaml": {"tls_server_config": written},
    }
    assert result.tls_files == {"mon_login_pem-cert": pem.certificate().strip().encode()}


def test_an_agents_relabel_and_aggregation_rules():
    stored = {"name": "rules", "key": "a"}
    aggregation = {
        "rules": [{"match": ["up"], "interval": "1m", "outputs": ["max"], "ignoreFirstSampleInterval": "1s"}]
    }
    spec = {
        "ingestOnlyMode": True,
        "inlineRelabelConfig": [{"targetLabel": "a"}],
        "relabelConfig": stored,
        "remoteWrite": [
            {"url": "http://a"},
            {"url": "http://b", "urlRelabelConfig": stored, "streamAggrConfig": aggregation},
        ],
    }

    result = stack([parent("VMAgent", spec), secret("mon/rules", {"a": "  - target_label: b"}, "ConfigMap")])

    assert result["configs"] == {
        "ConfigMap/mon/relabelings-assets-vmagent-main/global_relabeling.yaml": [
            {"target_label": "a"},
            {"target_label": "b"},
        ],
        "ConfigMap/mon/relabelings-assets-vmagent-main/url_relabeling-1.yaml": [{"target_label": "b"}],
        "ConfigMap/mon/stream-aggr-vmagent-main/RWS_1-CM-STREAM-AGGR-CONF": [
            {"match": "up", "interval": "1m", "outputs": ["max"], "ignore_first_sample_interval": "1s"}
        ],
    }


def test_a_clusters_load_balancer():
    spec = {
        "requestsLoadBalancer": {"enabled": True},
        "useLegacyNaming": True,
        "vmstorage": {},
        "vmselect": {"port": "1", "extraArgs": {"tls": "True", "tlsCertFile": "/cert", "tlsKeyFile": "/key"}},
    }

    configs = stack([custom("VMCluster", spec, "db/a")], cluster_domain_name="example")["configs"]

    assert configs["Secret/db/a-vmclusterlb/config.yaml"]["unauthorized_user"]["url_map"] == [
        {"src_paths": [path], "url_prefix": url, "discover_backend_ips": True}
        for path, url in (
            ("/insert/.*", "http://srv+a-vminsert-internal.db.svc.example:8480"),
            ("/.*", "https://srv+a-vmselect-internal.db.svc.example:1"),
        )
    ]


def test_many_jobs_are_split_in_order_and_one_that_is_too_large_is_broken():
    children = [static_scrape(f"shop/web-{number:02}", path=noise(400, number)) for number in range(20)]

    result = generated(
        [parent("VMAgent"), *children, static_scrape("shop/huge", path=noise(3000))], config_data_budget_bytes=2500
    )

    first, *parts = result.documents
    jobs = first.data["scrape_configs"] + [
        job for part in parts for job in yaml.safe_load(gzip.decompress(part.content))
    ]
    assert list(broken(result)) == ["shop/huge"]
    assert [job["job_name"] for job in jobs] == [f"staticScrape/shop/web-{number:02}/0" for number in range(20)]
    assert first.data["scrape_config_files"] == ["/etc/vm/sc-files/*/jobs.yaml"]
    label = {"operator.victoriametrics.com/scrape-config-extra": "vmagent-main"}
    assert [(part.name, part.key, part.labels) for part in parts] == [
        (f"vmagent-main-sc-{n}", "jobs.yaml", label) for n in range(1, 5)
    ]
    assert max(len(part.content) for part in parts) <= 2500


def test_the_child_that_would_overfill_the_tls_secret_is_broken():
    sizes = {"a": 600_000, "b": 600_000, "c": 100}
    children = [
        static_scrape(f"shop/{name}", born(day), tlsConfig={"keySecret": {"name": "s", "key": name}})
        for name, day in (("a", 2), ("b", 1), ("c", 3))
    ]

    result = generated(
        [parent("VMAgent"), *children, secret("shop/s", {name: "x" * size for name, size in sizes.items()})]
    )

    assert (list(broken(result)), list(result.tls_files)) == (["shop/a"], ["shop_s_b", "shop_s_c"])


def test_the_user_that_would_overfill_the_configuration_secret_is_broken():
    users = [
        vmuser(f"shop/u{day}", born(9 - day), name=noise(size, day)) for day, size in enumerate([10, *[400_000] * 3])
    ]

    result = generated([parent("VMAuth"), *users])

    assert list(broken(result)) == ["shop/u1"]
    assert len(result.documents[0].content) <= 2**20


def test_a_tls_file_needs_a_name_that_is_short_enough_and_its_own():
    long = "k" * 250
    children = [
        static_scrape("shop/long", tlsConfig={"keySecret": {"name": "configmap", "key": long}}),
        static_scrape("shop/new", tlsConfig={"keySecret": {"name": "configmap", "key": "trust_ca"}}),
        static_scrape("shop/old", born(1), tlsConfig={"ca": {"configMap": {"name": "trust", "key": "ca"}}}),
    ]

    result = generated([parent("VMAgent"), *children, *SECRETS, secret("shop/configmap", {long: "a", "trust_ca": "a"})])

    assert (list(broken(result)), result.tls_files) == (
        ["shop/long", "shop/new"],
        {"shop_configmap_trust_ca": b"shop-trust"},
    )


def placement(result):
    return [re.findall("^# shop/(.*)", document.text, re.MULTILINE) for document in result.documents]


def stored(result):
    return [
        {
            **secret(f"mon/{each.name}", {}, "ConfigMap"),
            "binaryData": {each.key: base64.b64encode(each.content).decode()},
        }
        for each in result.documents
    ]


def test_with_no_rules_there_is_one_empty_file():
    assert stack([parent("VMAlert")])["configs"] == {"ConfigMap/mon/vm-main-rulefiles-0/rules.yaml": {"groups": []}}


def test_a_group_stays_in_its_file_when_others_come_and_go():
    a, b, c = (vmrule(f"shop/{name}", 'the "same"') for name in "abc")
    other = vmrule("shop/d", "other")

    first = generated([parent("VMAlert"), b, c, other])
    second = generated([parent("VMAlert"), a, b, c, other, *stored(first)])
    third = generated([parent("VMAlert"), c, *stored(second)])

    assert placement(first) == [["b", "d"], ["c"]]
    assert placement(second) == [["b", "d"], ["c"], ["a"]]
    assert placement(third) == [[], ["c"]]
    assert placement(generated([parent("VMAlert"), a, b, c, other])) == [["a", "d"], ["b"], ["c"]]


def test_the_stored_form_of_a_placement_is_still_read():
    text = '"groups":\n# shop/a\n- "interval": "1m"\n  "name": "g"\n  "rules": []\n'
    files = [
        {**secret(f"mon/vm-main-rulefiles-{number}", {}, "ConfigMap"), "binaryData": {"rules.yaml": "damaged"}}
        for number in range(2)
    ]
    files[1]["binaryData"]["rules.yaml"] = base64.b64encode(gzip.compress(text.encode())).decode()

    assert placement(generated([parent("VMAlert"), vmrule("shop/a"), *files])) == [[], ["a"]]


def sized_rule(name, size, day=1):
    return vmrule(f"shop/{name}", name, born(day), annotations={"a": noise(size, name)})


def test_only_what_no_longer_fits_moves():
    first = generated([parent("VMAlert"), *(sized_rule(name, 500) for name in "abc")], config_data_budget_bytes=2000)
    grown = [sized_rule("a", 1100), sized_rule("b", 500), sized_rule("c", 500)]

    second = generated([parent("VMAlert"), *grown, *stored(first)], config_data_budget_bytes=2000)

    assert (placement(first), placement(second)) == ([["a", "b", "c"]], [["a", "b"], ["c"]])


def test_any_number_of_rules_may_use_one_group_name_and_none_moves():
    children = [vmrule(f"shop/r{number:03}") for number in range(100)]

    def places(objects):
        result = generated([parent("VMAlert"), *objects])
        assert (broken(result), len({each.name for each in result.documents})) == ({}, 32)
        assert all(len(each.data["groups"]) <= 1 for each in result.documents)
        return {key: (each.name, each.key) for each in result.documents for key in re.findall("# (.+)", each.text)}

    first = places(children)
    stored = [each for each in stack([parent("VMAlert"), *children])["objects"] if each["kind"] == "ConfigMap"]
    later = places([vmrule("shop/new"), *children[40:], *stored])

    assert (len(first), len(later)) == (100, 61)
    assert {key: later[key] for key in later if key != "shop/new"}.items() <= first.items()


def test_the_rule_that_passes_the_limit_of_files_or_is_too_large_alone_is_broken():
    children = [sized_rule("a", 1500, 3), sized_rule("b", 1500, 1), sized_rule("c", 1500, 2), sized_rule("d", 2500)]

    result = generated([parent("VMAlert"), *children], config_data_budget_bytes=2000, max_rule_config_maps=2)

    assert (placement(result), list(broken(result))) == ([["b"], ["c"]], ["shop/a", "shop/d"])


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ([parent("VMAlert", {"notifier": None}), vmrule()], "has no notifier"),
        ([parent("VMAgent", {"networkPolicy": {}})], "denies all ingress"),
        ([parent("VMAgent"), static_scrape(path="/%{TEAM}")], "spec.targetEndpoints[0].path has a placeholder"),
        ([parent("VMAlertmanager", {"configRawYaml": "global: {}"})], "has no route"),
        ([parent("VMAlert"), vmrule(), vmrule(expr="up")], "given twice"),
    ],
)
def test_a_surprise_is_a_warning_and_no_problem(given, words, warned):
    assert stack(given)["problems"] == []
    assert [words in warning for warning in warned] == [True]
