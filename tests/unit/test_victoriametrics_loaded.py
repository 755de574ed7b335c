"""What a parent has loaded stays loaded while a run cannot see it, and keeps its place when room runs out."""

import base64
import gzip
import random
import re

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.alertmanager import (
    origins,
)
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.core import objects
from tests.support.stack import (
    SECRETS,
    broken,
    custom,
    files_of,
    parent,
    pod_of,
    rendered,
    secret,
    static_scrape,
    vmrule,
    vmuser,
)

CA = {"ca": {"secret": {"name": "login", "key": "pem-cert"}}}
FIRST_HEADING = (
    "# The last items of each list are from these objects. The numbers count route, receivers, inhibit_rules, "
    "time_intervals.\n# shop/a 1 1 1 0\n"
)
LABELLED = {"matchLabels": {"team": "yes"}}


def routing(key, url="http://hook.example"):
    hook = {"url": url, "http_config": {"tls_config": CA}}
    spec = {"route": {"receiver": "a"}, "receivers": [{"name": "a", "webhook_configs": [hook]}]}
    return custom("VMAlertmanagerConfig", {**spec, "inhibit_rules": [{"equal": ["alertname"]}]}, key)


MAKERS = {
    "VMAgent": lambda key: static_scrape(key, tlsConfig=CA, path="/%{LISTED}/%{ not one}"),
    "VMAlert": lambda key: vmrule(key, group=key),
    "VMAuth": lambda key: vmuser(key, bearerToken=key, tlsConfig=CA, disable_secret_creation=True),
    "VMAlertmanager": routing,
}


class Partial(objects.Inventory):
    """It cannot list in the namespaces `unlisted`, nor get what `hidden` names."""

    def __init__(self, manifests, unlisted=(), hidden=()):
        super().__init__(manifests, print)
        self.unlisted, self.hidden = unlisted, hidden

    def of_kind(self, kind):
        return [each for each in super().of_kind(kind) if each.namespace not in self.unlisted]

    def unread(self, kind):
        return self.unlisted

    def get(self, kind, namespace, name):
        if namespace in self.unlisted or (kind, namespace, name) in self.hidden:
            raise objects.Forbidden("No.")
        return super().get(kind, namespace, name)


def run(given, earlier=None, unlisted=(), hidden=(), platform=None, **options):
    stored = [each for each in (earlier.objects if earlier else ()) if each["kind"] in ("Secret", "ConfigMap")]
    source = Partial([*SECRETS, *stored, *given], unlisted, hidden)
    options.update(allowed_env_placeholders=["LISTED"], disable_self_service_scrape_creation=True)
    return next(each for each in rendered([], platform, source, **options) if each.configuration.parent.name == "main")


def holders(result):
    assert result.configuration.problems == []
    return {
        each["metadata"]["name"]: files_of(each) for each in result.objects if each["kind"] in ("Secret", "ConfigMap")
    }


@pytest.mark.parametrize("kind", MAKERS)
def test_what_is_loaded_from_a_namespace_that_cannot_be_listed_stays_and_all_else_is_updated(kind):
    make = MAKERS[kind]
    first = run([parent(kind), make("mon/old"), make("shop/a"), make("shop/b")])
    now = [parent(kind), make("mon/new"), make("shop/a"), make("shop/b")]

    blind = run(now, first, unlisted=["shop"])
    again = run(now, blind, unlisted=["shop"])

    assert holders(blind) == holders(again) == holders(run(now, first))
    assert [each.key for each, problems in blind.configuration.verdicts] == ["mon/new"]
    assert ("from shop stays" in str(blind.configuration.notes), blind.configuration.losses) == (True, [])


def test_jobs_stay_that_are_spread_over_several_secrets():
    given = [parent("VMAgent"), *(static_scrape(f"shop/web-{number}", path=noise(100, number)) for number in range(9))]
    first = run(given, config_data_budget_bytes=600)

    assert "vmagent-main-sc-2" in holders(first)
    assert holders(run(given, first, unlisted=["shop"], config_data_budget_bytes=600)) == holders(first)


@pytest.mark.parametrize("kind", ["VMAgent", "VMAuth", "VMAlertmanager"])
def test_a_secret_that_may_not_be_read_keeps_its_object_and_one_that_is_gone_breaks_it(kind):
    given = [parent(kind), MAKERS[kind]("shop/a"), MAKERS[kind]("mon/b")]
    first = run(given)

    forbidden = run(given, first, hidden=[("Secret", "shop", "login")])
    revoked = run([*given, secret("shop/login", {})], first)

    assert (holders(forbidden), list(broken(forbidden.configuration))) == (holders(first), ["shop/a"])
    assert holders(revoked) == holders(run([given[0], given[2]]))


def test_where_labels_cannot_be_read_a_selector_keeps_what_it_has_and_selects_nothing_new():
    auth = parent("VMAuth", {"userNamespaceSelector": LABELLED})
    shop = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": {"team": "yes"}}}
    first = run([auth, shop, vmuser("shop/old", bearerToken="1")])

    given = [auth, vmuser("shop/old", bearerToken="2"), vmuser("shop/new", bearerToken="3")]
    result = run(given, first, hidden=[("Namespace", "default", "shop")]).configuration

    assert [user["bearer_token"] for user in result.documents[0].data["users"]] == ["2"]
    assert "the right to get namespaces" in result.notes[0]


def test_what_a_selector_no_longer_takes_goes_although_it_cannot_be_listed():
    first = run([parent("VMAuth"), vmuser("shop/a")])

    result = run([parent("VMAuth", {"userSelector": {}}), vmuser("shop/a")], first, unlisted=["shop"])

    assert result.configuration.documents[0].data == {}


@pytest.mark.parametrize("kind", MAKERS)
def test_leaving_a_namespace_out_is_a_loss_only_if_something_is_loaded_from_it(kind):
    given = [parent(kind), MAKERS[kind]("shop/a"), MAKERS[kind]("mon/b")]
    first = run(given)

    narrowed = run(given, first, namespaces=["mon"])

    assert ["objects of shop" in each.message for each in narrowed.configuration.losses] == [True]
    assert run(given, first, namespaces=["mon", "shop"]).configuration.losses == []
    assert run(given, narrowed, namespaces=["mon"]).configuration.losses == []


@pytest.mark.parametrize("kind", ["VMAuth", "VMAlertmanager"])
def test_a_document_that_does_not_say_whose_its_items_are_loses_none_unconfirmed(kind):
    given = [parent(kind), MAKERS[kind]("shop/a"), MAKERS[kind]("mon/b")]
    first = run(given)
    for data in (each["data"] for each in first.objects if each["kind"] == "Secret"):
        for key in (key for key in data if key.endswith(".gz")):
            text = re.sub(rb"(?m)^# (?!tls).*\n", b"", gzip.decompress(base64.b64decode(data[key])))
            data[key] = base64.b64encode(gzip.compress(text)).decode()

    assert len(run(given, first, unlisted=["shop"]).configuration.losses) == 1
    assert len(run(given, first, namespaces=["mon"]).configuration.losses) == 1
    assert run(given, first, namespaces=["mon", "shop"]).configuration.losses == []
    assert run(given[::2], first).configuration.losses == []


@pytest.mark.parametrize(("kind", "frozen"), [("VMAuth", "\n# shop/a\n- "), ("VMAlertmanager", FIRST_HEADING)])
def test_a_document_says_whose_its_items_are_in_the_first_format(kind, frozen):
    """Later releases must read what this one has stored."""
    assert any(
        frozen in document.text for document in run([parent(kind), MAKERS[kind]("shop/a")]).configuration.documents
    )


def test_an_alertmanager_that_cannot_be_listed_is_still_notified():
    given = [parent("VMAlert", {"notifier": {"selector": {}}}), custom("VMAlertmanager", {}, "shop/pager")]
    container = pod_of(run(given).workloads[0].manifest)["containers"][0]
    platform = {"running": lambda namespace, selector: {"vmalert": container}}

    blind, narrowed = (
        run(given, unlisted=["shop"], platform=platform),
        run(given, namespaces=["mon"], platform=platform),
    )

    assert "pager.shop.svc" in str(container["args"])
    assert pod_of(blind.workloads[0].manifest)["containers"][0] == container
    assert (len(blind.configuration.losses), len(narrowed.configuration.losses)) == (0, 1)


def noise(size, seed):
    return random.Random(seed).randbytes(size).hex()


def born(manifest, day):
    manifest["metadata"]["creationTimestamp"] = f"2030-01-{day:02}T00:00:00Z"
    return manifest


@pytest.mark.parametrize(
    ("kind", "make", "size", "options"),
    [
        (
            "VMAlert",
            lambda key, text: vmrule(key, group=key, annotations={"a": text}),
            1000,
            {"max_rule_config_maps": 1, "config_data_budget_bytes": 3000},
        ),
        ("VMAuth", lambda key, text: vmuser(key, bearerToken=text, disable_secret_creation=True), 350_000, {}),
    ],
)
def test_when_room_runs_out_the_object_that_grew_is_broken(kind, make, size, options):
    young = born(make("shop/young", noise(size, 1)), 2)
    first = run([parent(kind), born(make("shop/old", noise(size, 2)), 1), young], **options)
    grown = [parent(kind), born(make("shop/old", noise(2 * size, 2)), 1), young]

    second = run(grown, first, **options)

    assert (broken(first.configuration), list(broken(second.configuration))) == ({}, ["shop/old"])
    assert holders(run(grown, second, **options)) == holders(second)
    assert list(broken(run(grown, **options).configuration)) == ["shop/young"]


def test_an_older_user_cannot_lock_out_a_loaded_one_by_taking_its_token():
    young = born(vmuser("shop/young", bearerToken="mine"), 2)
    first = run([parent("VMAuth"), born(vmuser("mon/old", bearerToken="other"), 1), young])

    second = run([parent("VMAuth"), born(vmuser("mon/old", bearerToken="mine"), 1), young], first)

    assert list(broken(second.configuration)) == ["mon/old"]


def test_a_run_with_no_gap_does_not_parse_alertmanagers_stored_document(monkeypatch):
    given = [parent("VMAlertmanager"), routing("shop/web")]
    first = run(given)
    parsed = []
    monkeypatch.setattr(origins, "parse_yaml", parsed.append)

    again = run(given, first, namespaces=["mon", "shop"])

    assert (holders(again), parsed) == (holders(first), [])
