"""What a diff says of the documents that it hides."""

import base64
import gzip

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.controller.named_changes import (  # noqa: E501
    named_changes,
)
from tests.support.stack import by_identity, custom, parent, stack, static_scrape, vmrule, vmuser

pytestmark = pytest.mark.usefixtures("warned")


def holder(name, objects):
    result = stack(objects)
    assert result["problems"] == []
    return by_identity(result["objects"])[name.replace("/", "/mon/")]


def with_text(key, text):
    return {"kind": "Secret", "data": {key: base64.b64encode(gzip.compress(text.encode())).decode()}}


def receiver(key, url):
    receivers = [{"name": "hook", "webhook_configs": [{"url": url}]}]
    return custom("VMAlertmanagerConfig", {"route": {"receiver": "hook"}, "receivers": receivers}, key)


@pytest.mark.parametrize(
    ("kind", "name", "before", "after", "expected"),
    [
        (
            "VMAgent",
            "Secret/vmagent-main",
            [static_scrape("a/same"), static_scrape("a/goes"), static_scrape("a/differs")],
            [static_scrape("a/same"), static_scrape("a/comes"), static_scrape("a/differs", path="/hidden")],
            [
                "+ job staticScrape/a/comes/0",
                "~ job staticScrape/a/differs/0: metrics_path",
                "- job staticScrape/a/goes/0",
            ],
        ),
        (
            "VMAlert",
            "ConfigMap/vm-main-rulefiles-0",
            [vmrule("a/b", "same"), vmrule("a/c", "differs")],
            [vmrule("a/b", "same"), vmrule("a/c", "differs", expr="up == 1"), vmrule("a/d", "comes")],
            ["+ rule group comes", "~ rule group differs: rules"],
        ),
        (
            "VMAlertmanager",
            "Secret/vmalertmanager-main-config",
            [receiver("a/b", "http://hidden.example/1")],
            [receiver("a/b", "http://hidden.example/2"), receiver("a/c", "http://hidden.example/3")],
            ["~ receiver a-b-hook: webhook_configs", "+ receiver a-c-hook", "+ route to a-c-hook"],
        ),
        (
            "VMAuth",
            "Secret/vmauth-config-main",
            [vmuser("a/b", bearerToken="hidden-1"), vmuser("a/c", username="hidden", password="hidden")],
            [vmuser("a/b", bearerToken="hidden-2")],
            ["~ user a/b: bearer_token", "- user a/c"],
        ),
    ],
)
def test_each_item_that_comes_goes_or_changes_is_named_and_no_value(kind, name, before, after, expected):
    old, new = (holder(name, [parent(kind), *selected]) for selected in (before, after))

    assert (named_changes(old, new), named_changes(new, new)) == (expected, [])


def test_the_operators_layout_is_no_change_but_a_route_that_opens_is():
    routes = {"unauthorizedUserAccessSpec": {"url_map": [{"src_paths": ["/open"], "url_prefix": ["http://a.example"]}]}}
    users = [vmuser("a/b", password="hidden-1"), vmuser("a/c", password="hidden-2")]
    document = next(iter(stack([parent("VMAuth"), *users])["configs"].values()))
    document["users"][1]["password"] = "hidden-3"

    theirs = with_text("config.yaml.gz", yaml.safe_dump(document))
    ours = holder("Secret/vmauth-config-main", [parent("VMAuth", routes), *users])

    assert named_changes(theirs, ours) == [
        "+ unauthorized route ['/open']",
        "+ unauthorized user",
        "~ user a/c: password",
    ]


def test_a_document_that_does_not_parse_is_not_quoted():
    lines = named_changes(with_text("jobs.yaml", "- [hidden\n"), with_text("jobs.yaml", "- job_name: a\n"))

    assert lines == ["Its documents cannot be compared, since one of them is not valid YAML."]
