"""Nothing is left out in silence for lack of trust or of rights, and no placeholder becomes a credential."""

import pytest

from tests.support.stack import (
    SECRETS,
    custom,
    faults,
    parent,
    pod_of,
    problems_filter,
    rendered,
    stack,
    static_scrape,
    vmrule,
    vmuser,
)

pytestmark = pytest.mark.usefixtures("warned")
AGENT = "Secret/mon/vmagent-main/vmagent.yaml.gz"


def pods(**spec):
    return custom("VMPodScrape", {"podMetricsEndpoints": [{}], **spec}, "mon/web")


def probe(**targets):
    return custom("VMProbe", {"vmProberSpec": {"url": "prober"}, "targets": targets}, "mon/web")


def inline(discovery):
    return parent("VMAgent", {"inlineScrapeConfig": f"- {{job_name: a, kubernetes_sd_configs: [{discovery}]}}"})


BEYOND_THE_NAMESPACE = [
    (custom("VMNodeScrape", {}, "mon/web"), "spec"),
    (pods(namespaceSelector={"any": True}), "spec.namespaceSelector"),
    (pods(namespaceSelector={"matchNames": ["mon", "shop"]}), "spec.namespaceSelector"),
    (pods(attach_metadata={"node": True}), "spec.attach_metadata"),
    (probe(kubernetes=[{"role": "node"}]), "spec.targets.kubernetes[0]"),
    (probe(ingress={"namespaceSelector": {"any": True}}), "spec.targets.ingress.namespaceSelector"),
    (custom("VMScrapeConfig", {"kubernetesSDConfigs": [{"role": "pod"}]}, "mon/web"), "spec.kubernetesSDConfigs[0]"),
]


@pytest.mark.parametrize(
    "given",
    [
        *([parent("VMAgent"), each] for each, field in BEYOND_THE_NAMESPACE),
        [parent("VMAgent"), static_scrape("shop/web")],
        [parent("VMAlert"), vmrule("shop/web")],
        [parent("VMAuth"), vmuser("shop/web")],
        [parent("VMAlertmanager"), custom("VMAlertmanagerConfig", {}, "shop/web")],
        [parent("VMAlert", {"notifier": {"selector": {}}}), custom("VMAlertmanager", {}, "shop/web")],
    ],
)
def test_until_trust_is_decided_a_parent_that_would_lose_something_fails(given):
    [result] = [each for each in rendered(given, trusted_namespaces=None) if each.configuration.parent.name == "main"]

    [problem] = result.configuration.problems
    lost = "{kind} {metadata[namespace]}/web".format(**given[1])
    assert (result.objects, result.configuration.lacks_trust) == ([], True)
    assert [words in problem.msg for words in (lost, "trusted_namespaces")] == [True, True]
    assert stack(given, trusted_namespaces=["mon"])["problems"] == []


def test_a_parent_that_loses_nothing_needs_no_decision():
    given = [parent("VMAgent", {"staticScrapeSelector": {}}), static_scrape("shop/a"), static_scrape("mon/b"), pods()]

    result = stack(given, trusted_namespaces=None)

    assert (result["problems"], len(result["configs"][AGENT]["scrape_configs"])) == ([], 2)


def test_a_confined_parent_says_what_it_leaves_out_but_names_no_other_teams_object():
    [result] = rendered([parent("VMAlert"), vmrule("shop/secret-project")], trusted_namespaces=[])

    assert result.configuration.notes == [
        "It selects no VMRule of other namespaces, because mon is not among trusted_namespaces."
    ]


@pytest.mark.parametrize(("selected", "field"), BEYOND_THE_NAMESPACE)
def test_an_object_that_a_confined_agent_cannot_honour_is_broken(selected, field):
    confined = stack([parent("VMAgent"), selected], trusted_namespaces=[])
    with_account = stack([parent("VMAgent", {"serviceAccountName": "own"}), selected], trusted_namespaces=[])

    assert (faults(confined), confined["configs"][AGENT]["scrape_configs"]) == ({"mon/web": field}, [])
    assert "trusted_namespaces" in confined["problems"][0]["msg"]
    assert (with_account["problems"], len(with_account["configs"][AGENT]["scrape_configs"])) == ([], 1)


@pytest.mark.parametrize(
    ("selected", "expected"),
    [
        (pods(namespaceSelector={"any": True}), ["mon", "shop"]),
        (pods(namespaceSelector={"matchNames": ["shop"]}), ["shop"]),
        (pods(namespaceSelector={"matchNames": ["other"]}), None),
        (pods(attach_metadata={"node": True}), None),
        (custom("VMNodeScrape", {}, "mon/web"), None),
    ],
)
def test_with_a_list_of_namespaces_an_agent_discovers_in_those(selected, expected):
    result = stack([parent("VMAgent"), selected], namespaces=["shop", "mon"])

    jobs = result["configs"][AGENT]["scrape_configs"]
    assert [job["kubernetes_sd_configs"][0]["namespaces"]["names"] for job in jobs] == ([expected] if expected else [])
    assert ["option namespaces" in row["msg"] for row in result["problems"]] == ([] if expected else [True])


@pytest.mark.parametrize(("namespaces", "expected"), [([], []), (["mon"], [True])])
def test_an_agent_says_that_a_list_of_namespaces_narrows_its_jobs(namespaces, expected):
    [result] = rendered([parent("VMAgent"), pods(namespaceSelector={"any": True})], namespaces=namespaces)

    assert ["option namespaces" in note for note in result.configuration.notes] == expected


@pytest.mark.parametrize(
    ("discovery", "is_refused"),
    [
        ("{role: node}", True),
        ("{role: pod}", True),
        ("{role: pod, namespaces: {names: [shop]}}", True),
        ("{role: pod, namespaces: {names: [mon]}, attach_metadata: {node: true}}", True),
        ("{role: pod, namespaces: {names: [mon]}}", False),
        ("{role: pod, namespaces: {own_namespace: true}}", False),
        ("{role: node, api_server: 'https://other.example'}", False),
    ],
)
@pytest.mark.parametrize("trusted", [None, []])
def test_an_inline_job_that_needs_rights_which_it_lacks_fails_the_parent(discovery, is_refused, trusted):
    [result] = rendered([inline(discovery)], trusted_namespaces=trusted)

    fields = [each.field for each in result.configuration.problems]
    assert (fields, result.configuration.lacks_trust) == (["spec.inlineScrapeConfig"] * is_refused, is_refused)
    assert stack([inline(discovery)])["problems"] == []


@pytest.mark.parametrize(
    ("kind", "selected", "field"),
    [
        ("VMAuth", vmuser(bearerToken="%{NOPE}"), "spec.bearerToken"),
        ("VMAuth", vmuser(password="a%{NOPE}"), "spec.password"),
        ("VMAuth", vmuser(username="%{NOPE}"), "spec.username"),
        ("VMAuth", vmuser(headers=["Authorization: Bearer %{NOPE}"]), "spec.headers[0]"),
        ("VMAuth", vmuser(tokenRef={"name": "login", "key": "odd"}), "spec.tokenRef"),
        ("VMAgent", static_scrape(params={"token": ["%{NOPE}"]}), "spec.targetEndpoints[0].params.token[0]"),
        (
            "VMAgent",
            static_scrape(bearerTokenSecret={"name": "login", "key": "odd"}),
            "spec.targetEndpoints[0].bearerTokenSecret",
        ),
    ],
)
def test_a_placeholder_in_a_credential_breaks_its_object_unless_it_is_listed(kind, selected, field):
    given = [parent(kind), selected, *SECRETS]

    result = stack(given)

    assert (faults(result), "NOPE" in str(result["problems"])) == ({"shop/web": field}, False)
    assert "placeholder" not in str(stack(given, allowed_env_placeholders=["NOPE"])["problems"])


@pytest.mark.parametrize("selected", [vmuser(bearerToken="%{NOPE}"), static_scrape(params={"token": ["%{NOPE}"]})])
def test_such_a_placeholder_is_also_found_in_an_object_alone(selected):
    assert ["placeholder" in row["msg"] for row in problems_filter(selected)] == [True]
    assert problems_filter(selected, allowed_env_placeholders=["NOPE"]) == []


def test_a_rule_in_extra_args_adds_to_those_that_are_selected():
    [result] = rendered([parent("VMAlert", {"extraArgs": {"rule": "/own/*.yaml"}}), vmrule()])

    flags = pod_of(result.workloads[0].manifest)["containers"][0]["args"]
    assert [each for each in flags if each.startswith("-rule=")] == [
        '-rule="/etc/vmalert/rules-out/rules-src-0/*.yaml"',
        '-rule="/own/*.yaml"',
    ]


def test_a_users_headers_reach_each_of_its_routes():
    refs = [{"static": {"url": "http://a"}, "paths": ["/a"], "headers": ["B: 2"]}, {"static": {"url": "http://b"}}]

    [document] = stack([parent("VMAuth"), vmuser(headers=["A: 1"], targetRefs=refs)])["configs"].values()

    assert [route["headers"] for route in document["users"][0]["url_map"]] == [["A: 1", "B: 2"], ["A: 1"]]


@pytest.mark.parametrize(
    ("own", "trusted", "is_broken"),
    [
        ({"static": {"url": "http://team.example"}}, ["mon"], True),
        ({"static": {"url": "http://team.example"}}, ["mon", "shop"], False),
        ({"static": {"url": "http://team.example"}, "headers": ["A: 1"]}, ["mon"], False),
        ({"paths": ["/a"]}, ["mon"], False),
    ],
)
def test_a_teams_own_server_gets_no_credential_of_a_default_target(own, trusted, is_broken):
    default = {"name": "store", "static": {"url": "http://store.example"}, "headers": ["Authorization: Bearer t"]}
    given = [parent("VMAuth", {"defaultTargetRefs": [default]}), vmuser(targetRefs=[{"name": "store", **own}])]

    assert faults(stack(given, trusted_namespaces=trusted)) == ({"shop/web": "spec.targetRefs[0]"} if is_broken else {})


@pytest.mark.parametrize(("spec", "expected"), [({}, ["mon/a"]), ({"ruleNamespaceSelector": {}}, ["mon/a", "shop/b"])])
def test_beside_a_list_of_namespaces_an_empty_namespace_selector_selects_in_all_of_them(spec, expected):
    given = [parent("VMAlert", {"ruleSelector": {}, **spec}), vmrule("mon/a"), vmrule("shop/b"), vmrule("other/c")]

    [result] = rendered(given, namespaces=["mon", "shop"])

    assert [each.key for each, problems in result.configuration.verdicts] == expected


def test_a_daemon_set_says_that_it_leaves_the_other_kinds_out():
    [result] = rendered([parent("VMAgent", {"daemonSetMode": True}), static_scrape()])

    assert result.configuration.notes == ["In daemonSetMode it selects no kind but VMPodScrape."]
