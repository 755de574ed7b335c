"""What would stop a program is refused with its field. tests/integration has the real programs' word on it."""

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.languages.pem import (
    public_key_fault,
    tls_faults,
)
from tests.support import pem
from tests.support.stack import (
    SECRETS,
    custom,
    parent,
    parent_for,
    problems_filter,
    secret,
    stack,
    static_scrape,
    vmuser,
)

pytestmark = pytest.mark.usefixtures("warned")
ROUTED = "route: {receiver: a}\nreceivers: [{name: a}]\n"
UPDATING = (
    "route: {receiver: a}\n"
    "receivers: [{name: a, slack_configs: [{api_url: 'https://slack.com/api/chat.postMessage', update_message: true}]}]"
)
FILTERED = {"url_prefix": "http://a", "ip_filters": {"allow_list": ["127.0.0.1"]}}


def login(key):
    return {"name": "login", "key": key}


def hook(tls=None, url="https://hook.example"):
    receiver = {"name": "a", "webhook_configs": [{"url": url, "http_config": {"tls_config": tls}}]}
    return custom("VMAlertmanagerConfig", {"route": {"receiver": "a"}, "receivers": [receiver]})


def route(**fields):
    return vmuser(targetRefs=[{"static": {"url": "http://a"}, **fields}])


def aggregating(rule=None, **config):
    return {"streamAggrConfig": {"rules": [{"interval": "1m", "outputs": ["max"], **(rule or {})}], **config}}


def fields(result):
    return [row["field"].removeprefix("spec.") for row in result["problems"]]


HOOK = "receivers[0].webhook_configs[0]"
TLS = f"{HOOK}.http_config.tls_config"
CHILDREN = [
    (
        static_scrape(relabelConfigs=[{"action": "labeldrop", "regex": "null"}]),
        "targetEndpoints[0].relabelConfigs[0].regex",
    ),
    (static_scrape(relabelConfigs=[{"action": "drop", "if": "null"}]), "targetEndpoints[0].relabelConfigs[0].if"),
    (static_scrape(bearerTokenSecret={"name": "slips", "key": "nothing"}), "targetEndpoints[0].bearerTokenSecret"),
    (route(hosts=["~"]), "targetRefs[0].hosts[0]"),
    (route(src_query_args=["db=~[ab]+"]), "targetRefs[0].src_query_args[0]"),
    (route(target_path_suffix="/{{.MetricsTenant}}"), "targetRefs[0].target_path_suffix"),
    (vmuser(headers=["A: {{.LogsAccountID}}"]), "headers[0]"),
    (vmuser(jwt={"skipVerify": True}, headers=["A: {{.Nope}}"]), "headers[0]"),
    (vmuser(jwt={"skipVerify": True, "matchClaims": {"email": "*@example.test"}}), "jwt.matchClaims.email"),
    (vmuser(jwt={"oidc": {"issuer": "id.example"}}), "jwt.oidc.issuer"),
    (vmuser(jwt={"publicKeys": [pem.certificate()]}), "jwt.publicKeys[0]"),
    (vmuser(ip_filters={"allow_list": ["127.0.0.1"]}), "ip_filters"),
    (hook({"ca": {"secret": login("empty")}}), f"{TLS}.ca"),
    (hook({"ca": {"secret": login("token")}}), f"{TLS}.ca"),
    (hook({"cert": {"secret": login("pem-cert")}, "keySecret": {"name": "slips", "key": "key"}}), f"{TLS}.keySecret"),
    (hook({"caFile": "/etc/vm/secrets/unmounted/ca"}), f"{TLS}.caFile"),
    (hook(url="https://hook.example/{{ .Status"), f"{HOOK}.url"),
]


@pytest.mark.parametrize(("child", "field"), CHILDREN, ids=[field for child, field in CHILDREN])
def test_an_object_that_would_stop_the_program_is_broken_alone(child, field):
    slips = secret("shop/slips", {"nothing": "null\n", "key": pem.private_key("other-ecdsa")})

    result = stack([parent_for(child["kind"]), child, slips, *SECRETS])

    assert fields(result) == [field]
    assert len(result["configs"]) == 1
    assert "shop" not in str(result["configs"])


PARENTS = [
    (
        "VMAlertmanager",
        {"configRawYaml": "route: {receiver: a, group_wiat: 1s}\nreceivers: [{name: a}]"},
        "configRawYaml.route.group_wiat",
        "Did you mean group_wait?",
    ),
    (
        "VMAlertmanager",
        {"configRawYaml": UPDATING},
        "configRawYaml.receivers[0].slack_configs[0].update_message",
        "needs alertmanager 0.32",
    ),
    ("VMAlertmanager", {"configRawYaml": f"{ROUTED}route: {{receiver: a}}"}, "configRawYaml", "twice"),
    ("VMAlertmanager", {"retention": "1y"}, "retention", "-data.retention"),
    ("VMAlertmanager", {"webConfig": {"basic_auth_users": {"a": "plain"}}}, "webConfig.basic_auth_users.a", "bcrypt"),
    ("VMSingle", {"retentionPeriod": "1h"}, "retentionPeriod", "1d or more"),
    ("VLSingle", {"retentionPeriod": "1h"}, "retentionPeriod", "1d or more"),
    ("VMCluster", {"retentionPeriod": "30m", "vmstorage": {}}, "retentionPeriod", "months"),
    (
        "VMCluster",
        {"vmstorage": {}, "vminsert": {"extraArgs": {"search.maxSeries": "1"}}},
        "vminsert.extraArgs.search.maxSeries",
        "no flag of vminsert 1.150",
    ),
    ("VMSingle", {"extraArgs": {"retentionFilter": "a:1d"}}, "extraArgs.retentionFilter", "enterprise"),
    ("VMSingle", {"license": {"key": "a"}, "image": {"tag": "v1.150.0"}}, "license.key", "community"),
    (
        "VMSingle",
        {"extraArgs": {"maxBackfillAge": "1d"}, "image": {"tag": "v1.140.0"}},
        "extraArgs.maxBackfillAge",
        "needs vmsingle 1.148",
    ),
    ("VMAlert", {"evaluationInterval": "1d"}, "evaluationInterval", "no unit above h"),
    ("VMAlert", {"extraArgs": {"tls": "true"}}, "extraArgs.tls", "-tlsCertFile"),
    ("VMAgent", {"remoteWrite": [{"url": "http://a"}, {"url": "b:8428/write"}]}, "remoteWrite[1].url", "schemes"),
    ("VMAgent", aggregating({"interval": "1d"}), "streamAggrConfig.rules[0].interval", "no unit above h"),
    (
        "VMAgent",
        aggregating({"keep_metric_names": True, "outputs": ["min", "max"]}),
        "streamAggrConfig.rules[0].keep_metric_names",
        "single",
    ),
    ("VMAgent", aggregating(ignoreFirstSampleInterval="1m"), "streamAggrConfig.ignoreFirstSampleInterval", "no flag"),
    ("VMAgent", aggregating(dedupInterval="7s"), "streamAggrConfig.dedupInterval", "evenly"),
    (
        "VMAgent",
        {"inlineScrapeConfig": "- {job_name: a, scrape_intervall: 1s}"},
        "inlineScrapeConfig[0].scrape_intervall",
        "scrape_interval?",
    ),
    ("VMAuth", {"unauthorizedUserAccessSpec": FILTERED}, "unauthorizedUserAccessSpec.ip_filters", "enterprise"),
]


@pytest.mark.parametrize(("kind", "spec", "field", "words"), PARENTS, ids=[row[2] for row in PARENTS])
def test_a_parent_that_would_not_start_fails_before_it_gives_anything(kind, spec, field, words):
    manifest = custom(kind, spec) if kind in ("VMCluster", "VLSingle") else parent(kind, spec)

    result = stack([manifest])

    assert (fields(result), result["objects"]) == ([field], [])
    assert words in result["problems"][0]["msg"]
    assert problems_filter(manifest) == result["problems"]


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("VMAlertmanager", {"configRawYaml": UPDATING, "image": {"tag": "v0.32.0"}}),
        ("VMAlertmanager", {"retention": "5d"}),
        ("VMAuth", {"unauthorizedUserAccessSpec": FILTERED, "license": {"key": "a"}}),
        ("VMAgent", {"remoteWrite": [{"url": "kafka://broker:9092/?topic=a"}], "license": {"key": "a"}}),
        ("VMSingle", {"extraArgs": {"search.maxSeries": "$(MOST)", "search.maxQueryLen": "%{LONGEST}"}}),
        ("VMSingle", {"extraArgs": {"nope": "1"}, "containers": [{"name": "vmsingle", "args": ["-tls=false"]}]}),
        ("VMAgent", {"inlineScrapeConfig": "- {job_name: a, scrape_interval: '%{EVERY}'}"}),
        (
            "VMAgent",
            {"inlineScrapeConfig": "- {job_name: a, b: c}", "extraArgs": {"promscrape.config.strictParse": "false"}},
        ),
    ],
)
def test_what_the_parents_own_program_takes_is_not_refused(kind, spec):
    assert stack([parent(kind, spec)])["problems"] == []


@pytest.mark.parametrize("tag", ["v1.999.0", "latest", "v1.100.0", "v1.150.0-enterprise"])
def test_an_image_that_the_tables_do_not_describe_gets_a_warning_for_an_unknown_flag(tag, warned):
    def problems(flags):
        return fields(stack([parent("VMAgent", {"image": {"tag": tag}, "extraArgs": flags})]))

    assert problems({"brandNew": "1"}) == []
    assert [each for each in warned if "spec.extraArgs.brandNew is no flag" in each]
    assert problems({"maxIngestionRate": "fast"}) == ["extraArgs.maxIngestionRate"]


def test_a_newer_image_gets_a_warning_for_an_unknown_key(warned):
    result = stack([parent("VMAlertmanager", {"image": {"tag": "v0.99.0"}, "configRawYaml": f"{ROUTED}brand_new: 1"})])

    assert [document["brand_new"] for document in result["configs"].values()] == [1]
    assert [each for each in warned if "spec.configRawYaml.brand_new is no key" in each]


def test_the_annotation_is_a_way_out_only_where_the_run_allows_it():
    spec = {"extraArgs": {"ofOurFork": "1"}, "inlineScrapeConfig": "- {job_name: a, of_our_fork: 1}"}
    agent = parent("VMAgent", spec, annotations={"operator.victoriametrics.com/skip-validation": "true"})

    assert fields(stack([agent], allow_skip_validation=True)) == []
    assert fields(stack([agent], allow_skip_validation=False)) == ["extraArgs.ofOurFork"]


@pytest.mark.parametrize(
    ("kind", "spec", "text", "field"),
    [
        ("VMAlertmanager", {"templates": [{"name": "own", "key": "a"}]}, "{{ .A | humanize }}", "templates[0]"),
        (
            "VMAlertmanager",
            {"configMaps": ["own"], "configRawYaml": f"{ROUTED}templates: [/etc/vm/configs/own/*]"},
            "{{ if .A }}",
            "configRawYaml.templates[0]",
        ),
        (
            "VMAuth",
            {"externalConfig": {"secretRef": {"name": "own", "key": "a"}}},
            "users: [{username: u}]",
            "externalConfig.secretRef.users[0]",
        ),
        (
            "VMAlert",
            {"notifier": None, "notifierConfigRef": {"name": "own", "key": "a"}},
            "timeout: soon",
            "notifierConfigRef.timeout",
        ),
        (
            "VMAgent",
            {
                "secrets": ["own"],
                "extraArgs": {"tls": "true", "tlsCertFile": "/etc/vm/secrets/own/a", "tlsKeyFile": "/k"},
            },
            "not PEM",
            "extraArgs.tlsCertFile",
        ),
    ],
)
def test_a_file_that_the_pod_mounts_is_judged_once_it_exists(kind, spec, text, field):
    holders = [secret("mon/own", {"a": text}, each) for each in ("Secret", "ConfigMap")]

    assert fields(stack([parent(kind, spec), *holders])) == [field]
    assert fields(stack([parent(kind, spec)])) == []


def test_no_message_quotes_the_text_of_a_secret(warned):
    text = ROUTED + "global: {smtp_auth_password hunter2: a, http_config: {proxy_connect_header: {hunter3: 1}}}"
    holder = secret("mon/own", {"alertmanager.yaml": text})

    result = stack([parent("VMAlertmanager", {"configSecret": "own"}), holder])

    assert len(result["problems"]) == 2
    assert "hunter" not in f"{result}{warned}"


def test_a_parents_text_keeps_its_spelling_where_the_program_wants_text():
    job = "- {job_name: a, sample_limit: 010, honor_labels: yes, basic_auth: {username: no, password: 007},"
    job += " static_configs: [{targets: [a], labels: {version: 1.10, on: 2}}]}"

    [config] = stack([parent("VMAgent", {"inlineScrapeConfig": job})])["configs"].values()

    assert config["scrape_configs"] == yaml.safe_load(
        """
        - {job_name: a, sample_limit: 8, honor_labels: true, basic_auth: {username: "no", password: "007"},
           static_configs: [{targets: [a], labels: {version: "1.10", "on": 2}}]}
        """
    )


def test_a_base_with_no_route_gets_one_that_sends_nothing():
    [config] = stack([parent("VMAlertmanager", {"configRawYaml": "global: {resolve_timeout: 1m}"})])["configs"].values()

    assert (config["route"], config["receivers"]) == ({"receiver": "blackhole"}, [{"name": "blackhole"}])


def test_the_word_null_is_written_as_a_list_where_it_is_ours_or_was_given_so():
    endpoint = {"relabelConfigs": [{"action": "labeldrop", "regex": ["null"]}], "filterRunning": False}
    pods = custom("VMPodScrape", {"selector": {"matchLabels": {"a": "null"}}, "podMetricsEndpoints": [endpoint]})

    nodes = custom("VMNodeScrape", {"selector": {"matchLabels": {"a": "null"}}})

    [config] = stack([parent("VMAgent"), pods, nodes])["configs"].values()

    of_pods, of_nodes = (job["relabel_configs"] for job in config["scrape_configs"])
    assert [rule["regex"] for rule in (of_pods[0], of_pods[-1], of_nodes[0])] == [["null"]] * 3


@pytest.mark.parametrize("kind", ["ecdsa", "p384", "p521", "rsa", "ed25519"])
def test_a_key_must_be_that_of_its_certificate(kind):
    def refuses(key):
        certificate = pem.certificate(kind).encode()
        return [bool(fault) for fault in tls_faults(certificate, certificate, key.encode())]

    forms = ["PKCS8"] if kind == "ed25519" else ["PKCS8", "TraditionalOpenSSL"]
    for form in forms:
        assert refuses(f"words\n{pem.private_key(kind, form)}".replace("\n", "\r\n")) == [False, False, False]
        assert refuses(pem.private_key(kind, form, b"word")) == [False, False, True]
    assert refuses(pem.private_key("other-ecdsa")) == refuses(pem.private_key("other-rsa")) == [False, False, True]


def test_no_damage_to_a_pem_block_raises():
    certificate, key, public = pem.certificate(), pem.private_key(), pem.public_key()

    def damaged(text, places=None):
        return [text[:at] + mark + text[at + 1 :] for at in places or range(len(text)) for mark in ("", "A", "/")]

    refused = [tls_faults(each.encode(), each.encode(), key.encode())[0] for each in damaged(certificate)]
    refused += [tls_faults(None, certificate.encode(), each.encode())[2] for each in damaged(key)]

    assert len(list(filter(None, refused))) > len(refused) / 2
    # These characters hold the point, which then lies on no curve.
    assert all(public_key_fault(each) for each in damaged(public, range(70, 90)) if each != public)


@pytest.mark.parametrize(
    ("tag", "url", "words"),
    [
        ("v0.31.0", "slack", ["needs alertmanager 0.32"]),
        ("v0.32.0", "url", ["needs the api_url"]),
        ("v0.32.0", "slack", []),
    ],
)
def test_updating_a_slack_message_needs_a_new_image_and_slacks_own_address(tag, url, words):
    receiver = {"name": "a", "slack_configs": [{"api_url": login(url), "update_message": True}]}
    child = custom("VMAlertmanagerConfig", {"receivers": [receiver]})

    problems = stack([parent("VMAlertmanager", {"image": {"tag": tag}}), child, *SECRETS])["problems"]

    assert all(each in row["msg"] for each, row in zip(words, problems, strict=True))
