"""Which children a parent gets, what they may reach, and what is said about them."""

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import SteadyStateError
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.core import (
    objects,
    status,
)
from tests.support.stack import (
    SECRETS,
    broken,
    custom,
    faults,
    generated,
    parent,
    parent_for,
    secret,
    stack,
    static_scrape,
    vmrule,
    vmuser,
)

pytestmark = pytest.mark.usefixtures("warned")
AGENT = "Secret/mon/vmagent-main/vmagent.yaml.gz"
CHOSEN = {"matchLabels": {"chosen": "yes"}}
TOKEN = {"name": "login", "key": "token"}
DENY = {"arbitraryFSAccessThroughSMs": {"deny": True}}
CHILDREN = [
    {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a", "labels": {"chosen": "yes"}}},
    *(static_scrape(f"{namespace}/plain") for namespace in ("a", "a-b", "mon")),
    *(static_scrape(f"{namespace}/chosen", {"labels": {"chosen": "yes"}}) for namespace in ("a", "mon")),
    static_scrape("mon/deleted", {"deletionTimestamp": "2030-01-01T00:00:00Z", "labels": {"chosen": "yes"}}),
]


def selected(spec, children=CHILDREN, **options):
    jobs = stack([parent("VMAgent", spec), *children], **options)["configs"][AGENT]["scrape_configs"]
    return " ".join("/".join(job["job_name"].split("/")[1:3]) for job in jobs)


@pytest.mark.parametrize(
    ("selector", "namespace_selector", "options", "expected"),
    [
        (None, None, {}, "a-b/plain a/chosen a/plain mon/chosen mon/plain"),
        ({}, None, {}, "mon/chosen mon/plain"),
        (CHOSEN, None, {}, "mon/chosen"),
        (None, CHOSEN, {}, "a/chosen a/plain"),
        (CHOSEN, {}, {}, "a/chosen mon/chosen"),
        (None, {"matchLabels": {"kubernetes.io/metadata.name": "a-b"}}, {}, "a-b/plain"),
        ({"matchExpressions": [{"key": "chosen", "operator": "NotIn", "values": ["yes"]}]}, None, {}, "mon/plain"),
        ({"matchExpressions": [{"key": "chosen", "operator": "Exists"}]}, CHOSEN, {}, "a/chosen"),
        (CHOSEN, None, {"namespaces": ["mon", "a"]}, "mon/chosen"),
        (None, CHOSEN, {"namespaces": ["mon", "a-b"]}, ""),
        (None, CHOSEN, {"namespaces": ["mon", "a"]}, "a/chosen a/plain"),
        (None, None, {"namespaces": ["mon", "a-b"]}, "a-b/plain mon/chosen mon/plain"),
        (None, None, {"trusted_namespaces": ["a"]}, "mon/chosen mon/plain"),
        (None, CHOSEN, {"trusted_namespaces": []}, ""),
        (CHOSEN, {}, {"trusted_namespaces": ["mon"]}, "a/chosen mon/chosen"),
    ],
)
def test_selection(selector, namespace_selector, options, expected, warned):
    spec = {"staticScrapeSelector": selector, "staticScrapeNamespaceSelector": namespace_selector}

    assert selected(spec, **options) == expected
    assert bool(warned) == (options.get("trusted_namespaces") in ([], ["a"]))


def test_with_no_selector_nothing_is_selected_by_default():
    assert selected({"selectAllByDefault": False}) == ""


@pytest.mark.parametrize(
    ("kind", "spec", "keys"),
    [
        ("VMAgent", {"useLegacyNaming": True}, ["Secret/mon/main/vmagent.yaml.gz"]),
        ("VMAgent", {"ingestOnlyMode": True}, []),
        ("VMAgent", {"paused": True}, []),
        ("VMSingle", {}, []),
        ("VMSingle", {"ingestOnlyMode": False}, ["Secret/mon/vmsingle-main/scrape.yaml.gz"]),
        ("VMAlert", {"useLegacyNaming": True}, ["ConfigMap/mon/vm-main-rulefiles-0/rules.yaml"]),
        ("VMAlert", {"selectAllByDefault": False}, []),
        ("VMAlertmanager", {"useLegacyNaming": True}, ["Secret/mon/main-config/alertmanager.yaml.gz"]),
        ("VMAuth", {"useLegacyNaming": True}, ["Secret/mon/vmauth-config-main/config.yaml.gz"]),
        ("VMAuth", {"configSecret": "own"}, []),
        ("VMAuth", {"externalConfig": {"localPath": "/own"}}, []),
        ("VMAuth", {"externalConfig": {"secretRef": TOKEN}}, []),
    ],
)
def test_where_the_documents_go(kind, spec, keys):
    result = stack([parent(kind, spec)])

    assert (list(result["configs"]), result["problems"]) == (keys, [])


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ({"name": "only-in-mon", "key": "a", "optional": True}, "Secret shop/only-in-mon, which does not exist"),
        ({"name": "login", "key": "absent"}, "key absent"),
        ({"name": "login", "key": "binary"}, "not UTF-8"),
        ({"name": "raw", "key": "a"}, "not validly encoded"),
    ],
)
def test_a_broken_child_gives_nothing_not_even_its_good_endpoints_or_files(reference, words):
    endpoints = [
        {"targets": ["a"], "tlsConfig": {"keySecret": TOKEN}},
        {"targets": ["a"], "bearerTokenSecret": reference},
    ]
    others = [secret("mon/only-in-mon", {"a": "b"}), {**secret("shop/raw", {}), "data": {"a": "not base64"}}]

    result = generated([parent("VMAgent"), custom("VMStaticScrape", {"targetEndpoints": endpoints}), *SECRETS, *others])

    assert (result.documents[0].data["scrape_configs"], result.tls_files) == ([], {})
    assert [words in problem.msg for problem in result.all_problems] == [True]


@pytest.mark.parametrize(("keeps", "expected"), [(False, b" \xff\x1c"), (True, b" \xff\x1c\xc2\xa0\n")])
def test_only_the_end_of_a_value_is_trimmed_and_a_tls_file_need_not_be_text(keeps, expected):
    child = static_scrape(tlsConfig={"keySecret": {"name": "s", "key": "k"}})
    given = [parent("VMAgent"), child, secret("shop/s", {"k": b" \xff\x1c\xc2\xa0\n"})]

    assert generated(given, disable_secret_key_space_trim=keeps).tls_files == {"shop_s_k": expected}


class Unreliable(objects.Inventory):
    error = None

    def get(self, kind, namespace, name):
        if name == "login":
            raise self.error
        return super().get(kind, namespace, name)


def test_a_forbidden_read_breaks_the_child_and_any_other_failure_the_parent():
    source = Unreliable([parent("VMAgent"), static_scrape(bearerTokenSecret=TOKEN)], print)

    source.error = objects.Forbidden("No.")
    forbidden = generated([], source)
    source.error = SteadyStateError("The server timed out.")
    failed = generated([], source)

    assert (len(forbidden.documents), list(broken(forbidden))) == (1, ["shop/web"])
    assert (failed.documents, [str(each) for each in failed.all_problems]) == (
        [],
        ["VMAgent mon/main: The server timed out."],
    )


def receiver(**configs):
    return custom("VMAlertmanagerConfig", {"receivers": [{"name": "a", **configs}]})


def webhook(**http_config):
    return receiver(webhook_configs=[{"url": "http://a", "http_config": http_config}])


OAUTH2 = {"client_id": {"secret": TOKEN}, "token_url": "http://a"}


@pytest.mark.parametrize(
    "child",
    [
        static_scrape(bearerTokenFile="/f"),
        static_scrape(basicAuth={"password_file": "/f"}),
        static_scrape(authorization={"credentialsFile": "/f"}),
        static_scrape(oauth2={**OAUTH2, "client_secret_file": "/f"}),
        static_scrape(oauth2={**OAUTH2, "client_secret": TOKEN, "tls_config": {"caFile": "/f"}}),
        static_scrape(tlsConfig={"keyFile": "/f"}),
        static_scrape(vm_scrape_params={"proxy_client_config": {"bearer_token_file": "/f"}}),
        custom("VMScrapeConfig", {"fileSDConfigs": [{"files": ["http://a"]}]}),
        custom("VMScrapeConfig", {"httpSDConfigs": [{"url": "http://a", "tlsConfig": {"certFile": "/f"}}]}),
        custom("VMScrapeConfig", {"dockerSDConfigs": [{"host": "unix:///f"}]}),
        webhook(bearer_token_file="/f"),
        webhook(http_headers={"A": {"files": ["/f"]}}),
        receiver(incidentio_configs=[{"url_file": "/f"}]),
        vmuser(tlsConfig={"caFile": "/f"}),
    ],
)
@pytest.mark.parametrize(
    ("spec", "home", "trusted", "is_allowed"),
    [
        ({}, "mon", ["mon"], False),
        ({}, "mon", ["mon", "shop"], True),
        ({}, "shop", None, True),
        ({"arbitraryFSAccessThroughSMs": {"deny": False}}, "mon", ["mon"], True),
        (DENY, "shop", ["*"], False),
    ],
)
def test_only_an_object_that_is_trusted_may_name_a_file(child, spec, home, trusted, is_allowed):
    given = [parent_for(child["kind"], spec, key=f"{home}/main"), child, *SECRETS]

    problems = stack(given, trusted_namespaces=trusted)["problems"]

    assert ["names a file" in row["msg"] for row in problems] == ([] if is_allowed else [True])


@pytest.mark.parametrize(
    ("defaults", "child", "is_exposed"),
    [
        ("smtp_auth_password: p", receiver(email_configs=[{"to": "a", "from": "b", "smarthost": "c:25"}]), True),
        ("smtp_auth_password: p, smtp_smarthost: 'c:25'", receiver(email_configs=[{"to": "a", "from": "b"}]), False),
        ("opsgenie_api_key_file: /f", receiver(opsgenie_configs=[{"apiURL": "http://a"}]), True),
        ("opsgenie_api_key: k", receiver(opsgenie_configs=[{"apiURL": "http://a", "api_key": TOKEN}]), False),
        ("http_config: {bearer_token: t}", receiver(webhook_configs=[{"url": "http://a"}]), True),
        ("http_config: {bearer_token: t}", webhook(), False),
        (
            "http_config: {tls_config: {cert_file: /c, key_file: /k}}",
            receiver(webhook_configs=[{"url": "http://a"}]),
            True,
        ),
        (
            "http_config: {proxy_url: 'http://p', tls_config: {ca_file: /c}}",
            receiver(webhook_configs=[{"url": "http://a"}]),
            False,
        ),
        (
            "smtp_tls_config: {ca_file: /c}",
            receiver(email_configs=[{"to": "a", "from": "b", "smarthost": "c:25"}]),
            False,
        ),
        (
            "smtp_auth_secret_file: /f",
            receiver(email_configs=[{"to": "a", "from": "b", "smarthost": "c:25", "auth_secret": TOKEN}]),
            True,
        ),
        ("slack_app_token: t", receiver(slack_configs=[{"http_config": {"proxyURL": "http://b"}}]), True),
        ("slack_app_token: t", receiver(slack_configs=[{"channel": "b"}]), False),
        ("wechat_api_secret_file: /f", receiver(wechat_configs=[{"corp_id": "a", "api_url": "http://a"}]), True),
        ("wechat_api_secret_file: /f", receiver(wechat_configs=[{"corp_id": "a"}]), False),
        ("slack_api_url: 'https://a'", receiver(slack_configs=[{"http_config": {"proxyURL": "http://b"}}]), True),
        ("slack_api_url: 'https://a'", receiver(slack_configs=[{"channel": "b"}]), False),
    ],
)
def test_a_child_cannot_quietly_send_the_bases_credentials_to_its_own_server(defaults, child, is_exposed, warned):
    base = {"configRawYaml": f"global: {{{defaults}}}"}

    allowed, denied = (stack([parent("VMAlertmanager", {**base, **spec}), child, *SECRETS]) for spec in ({}, DENY))

    assert (allowed["problems"], len(warned), len(denied["problems"])) == ([], is_exposed, is_exposed)
    by_default = stack([parent("VMAlertmanager", base), child, *SECRETS], trusted_namespaces=["mon"])
    assert len(by_default["problems"]) == is_exposed


def test_only_the_parent_and_the_listed_variables_reach_the_programs_environment():
    given = [
        parent("VMAgent", {"externalLabels": {"a": "%{OWN}"}, "inlineScrapeConfig": "- job_name: '%{INLINE}'"}),
        static_scrape(path="%{NOPE}%{LISTED}%{LISTED_TOO}", labels={"%{KEY}": "a"}),
        *SECRETS,
    ]

    text = generated(given, allowed_env_placeholders=["LISTED"]).documents[0].text

    assert [part.partition("}")[0] for part in text.split("%{")[1:]] == ["OWN", "LISTED", "INLINE"]


def test_a_message_names_the_secret_and_never_its_value(warned):
    children = [receiver(webhook_configs=[{"url_secret": TOKEN}]), vmuser(jwt={"publicKeyRefs": [TOKEN]})]
    parents = [parent("VMAlertmanager"), parent("VMAuth"), parent("VMAgent", {"additionalScrapeConfigs": TOKEN})]

    rows = stack([*parents, *children, *SECRETS])["problems"]

    assert [row["kind"] for row in rows] == ["VMAgent", "VMAlertmanagerConfig", "VMUser"]
    assert all("the key token of the Secret login" in row["msg"] for row in rows[1:])
    assert "-token" not in str([rows, warned])


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([parent("VMAlertmanager", {"configSecret": "gone"})], {"mon/main": "spec.configSecret"}),
        ([parent("VMAlertmanager", {"configSecret": "login"})], {"mon/main": "spec.configSecret"}),
        ([parent("VMAgent"), custom("VMScrapeConfig", {"scrapeClass": "a"})], {"shop/web": "spec.scrapeClass"}),
        ([parent("VMAuth"), vmuser(targetRefs=[{"name": "a"}])], {"shop/web": "spec.targetRefs[0].name"}),
        ([parent("VMAuth"), vmuser(tokenRef={**TOKEN, "key": "empty"})], {"shop/web": "spec.tokenRef"}),
        ([parent("VMAuth"), vmuser(passwordRef={**TOKEN, "key": "empty"})], {"shop/web": "spec.passwordRef"}),
        (
            [parent("VMAlertmanager"), receiver(slack_configs=[{}])],
            {"shop/web": "spec.receivers[0].slack_configs[0].api_url"},
        ),
        (
            [parent("VMAgent", {"inlineScrapeConfig": "- job_name: staticScrape/shop/web/0"}), static_scrape()],
            {"shop/web": "spec"},
        ),
        (
            [
                parent(
                    "VMAgent",
                    {"inlineScrapeConfig": "- job_name: mon-job", "additionalScrapeConfigs": {**TOKEN, "key": "jobs"}},
                )
            ],
            {"mon/main": "spec.inlineScrapeConfig"},
        ),
        (
            [parent("VMAlertmanager", {"configRawYaml": "receivers: [{name: shop-web-a}]"}), receiver()],
            {"shop/web": "spec.receivers[0].name"},
        ),
        (
            [
                parent("VMAlert", {"enforcedNamespaceLabel": "a"}),
                custom(
                    "VMRule",
                    {
                        "groups": [
                            {"name": "g", "rules": [{"alert": "A", "expr": "up", "labels": {"a": a}} for a in "bc"]}
                        ]
                    },
                ),
            ],
            {"shop/web": "spec.groups[0].rules[1]"},
        ),
        (
            [
                parent("VMAuth"),
                custom("VMCluster", {}, "db/one"),
                vmuser(targetRefs=[{"crd": {"kind": "VMCluster/vmselect", "name": "one", "namespace": "db"}}]),
            ],
            {"shop/web": "spec.targetRefs[0].crd"},
        ),
    ],
)
def test_what_shows_only_beside_the_other_objects(given, expected):
    assert faults(stack([*given, *SECRETS])) == expected


def test_a_child_that_two_parents_select_has_its_problem_once():
    assert len(stack([parent("VMAlert"), parent("VMAlert", key="mon/second"), vmrule(expr="(")])["problems"]) == 1


def status_after(before, verdicts, generation=1, undecided=(), now="then"):
    child = objects.KubeObject({**vmrule(metadata={"generation": generation}), "status": before})
    problems = {name: [objects.Problem("", "", "", "", msg)] if msg else [] for name, msg in verdicts.items()}
    return status.selected_status(
        child, {name: status.Judgement(each) for name, each in problems.items()}, undecided, now
    )


def test_each_parent_keeps_one_condition_in_a_childs_status():
    one, two = (status.condition_type(objects.KubeObject(parent("VMAlert", key=f"mon/{name}"))) for name in "ab")

    first = status_after(None, {one: None})
    edited = status_after(first, {one: None}, generation=2, now="now")
    mixed = status_after(first, {one: None, two: "z"})
    failed = status_after(mixed, {one: "y", two: "z"}, now="now")

    applied = {
        "type": "a.mon.vmalert.victoriametrics.com/Applied",
        "status": "True",
        "reason": "ConfigParsedAndApplied",
    }
    applied.update(observedGeneration=1, lastTransitionTime="then", lastUpdateTime="then")
    assert first == {"conditions": [applied], "observedGeneration": 1, "updateStatus": "operational"}
    assert status_after(first, {one: None}, now="now") == status_after(first, {}, undecided=[one]) == first
    assert edited["conditions"] == [{**applied, "observedGeneration": 2, "lastUpdateTime": "now"}]
    assert (mixed["updateStatus"], mixed["reason"]) == ("operational", "z")
    assert (failed["updateStatus"], failed["reason"]) == ("failed", "y")
    assert [each["lastTransitionTime"] for each in failed["conditions"]] == ["now", "then"]
    assert status_after(failed, {}) == {"observedGeneration": 1, "updateStatus": "ignored"}
    assert status_after(None, {}) is None
