import json
import re
from pathlib import Path

import pytest
import yaml
from ansible.errors import AnsibleFilterError

from tests.support.stack import (
    SECRETS,
    custom,
    faults,
    parent,
    parent_for,
    problems_filter,
    secret,
    stack,
    static_scrape,
    vmrule,
    vmuser,
)
from tests.support.stack_runs import PARENT_KINDS

pytestmark = pytest.mark.usefixtures("warned")
SKIP = {"annotations": {"operator.victoriametrics.com/skip-validation": "true"}}


def refusals():
    for table in yaml.safe_load((Path(__file__).parents[1] / "support/stack_refusals.yaml").read_text()):
        for field, part in table["rows"]:
            spec = place = json.loads(json.dumps(table.get("template", {})))
            for step in re.findall(r"\w+", table.get("at", "")):
                place = place[int(step) if step.isdigit() else step]
            place.update(part)
            path = ".".join(filter(None, ["spec", table.get("at"), field]))
            yield pytest.param(custom(table["kind"], spec), path, id=f"{table['kind']}-{path}")


@pytest.mark.parametrize(("manifest", "field"), list(refusals()))
def test_a_fault_is_named_by_its_field_and_harms_no_other_object(manifest, field):
    bystander = (
        parent("VMAgent", key="other/main") if manifest["kind"] in PARENT_KINDS else parent_for(manifest["kind"])
    )

    [row] = problems_filter(manifest)
    beside = stack([bystander, manifest, *SECRETS])

    assert row == {"kind": manifest["kind"], "namespace": "shop", "name": "web", "field": field, "msg": row["msg"]}
    assert row["msg"].startswith(f"{field} ")
    assert beside["problems"] == [row]
    assert len(beside["configs"]) == 1
    assert "shop" not in str(beside["configs"])


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("VMSingle", {"storageDataPath": "/a", "storage": {"resources": {"requests": {"storage": "1Gi"}}}}),
        (
            "VMSingle",
            {
                "volumes": [{"name": "data"}],
                "volumeMounts": [{"name": "data", "mountPath": "/a"}],
                "storageDataPath": "/a",
            },
        ),
        ("VMSingle", {"downsampling": {"dedupInterval": "1s"}, "license": {"key": "a"}}),
        ("VMCluster", {"vmselect": {"volumeMounts": [{"name": "vmselect-cachedir", "mountPath": "/a"}]}}),
        ("VMCluster", {"vminsert": {"serviceSpec": {"useAsDefault": True, "spec": {"type": "NodePort"}}}}),
        ("VMAlertmanager", {"serviceSpec": {"useAsDefault": True, "spec": {"type": "ClusterIP", "clusterIP": "None"}}}),
        ("VMUser", {"targetRefs": [{"name": "of-the-parent"}]}),
        ("VMScrapeConfig", {"scrapeClass": "of-the-parent"}),
        ("VLogs", {}),
        ("VLCluster", {"vlinsert": {"extraArgs": {"storageNode": "elsewhere:9491"}}}),
        ("VTCluster", {"select": {"serviceSpec": {"useAsDefault": True, "spec": {"type": "NodePort"}}}}),
        ("VLAgent", {"remoteWrite": [{"url": "http://a"}], "k8sCollector": {"enabled": True}}),
    ],
)
def test_what_only_looks_wrong_is_valid(kind, spec):
    assert problems_filter(custom(kind, spec)) == []


@pytest.mark.parametrize(("kind", "longest"), [("VMAuth", 56), ("VMAlertmanager", 37)])
def test_a_name_must_leave_room_for_the_service_and_the_pods(kind, longest):
    def fields(length):
        return [row["field"] for row in problems_filter(custom(kind, {}, f"shop/{'a' * length}"))]

    assert (fields(longest), fields(longest + 1)) == ([], ["metadata.name"])


def with_regex(regex):
    return static_scrape(relabelConfigs=[{"action": "labeldrop", "regex": regex}])


def with_if(selector):
    return static_scrape(relabelConfigs=[{"action": "keep", "if": selector}])


def with_template(text):
    return vmrule(annotations={"a": text})


def with_expression(text):
    return vmrule(expr=text)


def with_matcher(text):
    return custom("VMAlertmanagerConfig", {"inhibit_rules": [{"source_matchers": [text]}]})


def with_duration(text):
    return static_scrape(interval=text)


LANGUAGES = {
    with_regex: (
        [
            r"\pL\p{Greek}\z",
            r"\x{10FFFF}",
            r"\Q(\E",
            "(?<n>a)(?P<m>b)",
            "a(?i)b",
            "[[:alpha:]-]",
            "[]a]",
            "a{,5}",
            "a*?",
        ],
        [
            "(?=a)",
            "(?<!a)b",
            r"(a)\1",
            "(?>a)",
            "a*+",
            "a{1001}",
            "(a{50}){50}",
            "[z-a]",
            "[a",
            "a)",
            r"\Z",
            r"\Qa",
            "^*",
        ],
    ),
    with_if: (
        ["up", "{}", 'a:b{c!~"d.*",}', "{a='b' or c=`d`}", '{"a.b"="c"}'],
        [r'{a=~"\d"}', "{a=b}", '{a="b"', 'a{b=~"("}', "a b", "1", "inf", 'a{__name__="b"}', "rate(a)"],
    ),
    with_template: (
        [
            "}} {",
            "{{ $value",  # vmalert takes it for plain text
            "{{ $x := 1 }}{{ $x }}",
            '{{ "{{ end }}" }}',
            "{{- with $.Labels -}}a{{ else }}b{{ end }}",
        ],
        ["{{ new 1 }}", "{{ range $labels }}", "{{ end }}", "{{ else }}", "{{ $x }}", '{{ "a }}', "{{ }}"],
    ),
    with_expression: (
        ["WITH (f(x) = x) f(up)", "up # (", 'up{a="("}', r"a\(b", r'up{a="\""}'],
        [" ", "up)", 'up{a="b}', "sum(up", "up{]"],
    ),
    with_matcher: (
        ["a=b", '{a="b", c!~"d",}', '"a b"=""', "\u00e9=\u00e9", r'a="\u00e9\n"'],
        ["a", "a=", "a='b'", r'a=~"\d"', "{a=b", "a=b=c", r'a="\xff"'],
    ),
    with_duration: (["90", "1.5", "1h30m", "-5s", "2D", "100Ms", "1i"], ["1M", "s", "5 s", "1h-", "5x"]),
}


@pytest.mark.parametrize("make", LANGUAGES)
def test_each_language_takes_the_good_and_refuses_the_bad(make):
    good, bad = LANGUAGES[make]

    assert [text for text in good + bad if problems_filter(make(text))] == bad


@pytest.mark.parametrize("make", LANGUAGES)
def test_the_annotation_skips_only_four_languages_and_only_if_allowed(make):
    manifest = make(LANGUAGES[make][1][-1])
    manifest["metadata"].update(SKIP)

    assert problems_filter(manifest) != []
    assert bool(problems_filter(manifest, allow_skip_validation=True)) == (make in (with_matcher, with_duration))


def test_on_a_parent_the_annotation_skips_the_rules_but_not_the_types():
    assert problems_filter(custom("VMAgent", {"remoteWrite": []}, **SKIP)) == []
    assert faults({"problems": problems_filter(custom("VMAgent", {"remoteWrite": 1}, **SKIP))}) == {
        "shop/web": "spec.remoteWrite"
    }


def test_several_faults_are_found_at_once_up_to_a_limit():
    rows = problems_filter(custom("VMStaticScrape", {"targetEndpoints": [{"targets": ["a"], "interval": "x"}] * 50}))

    assert [row["field"] for row in rows] == [f"spec.targetEndpoints[{index}].interval" for index in range(20)]


def test_an_unknown_field_is_dropped_with_a_warning_of_one_line(warned):
    assert problems_filter(static_scrape(**{"intervall\nforged": "5s"})) == []
    assert warned == [
        r"VMStaticScrape shop/web: spec.targetEndpoints[0].'intervall\nforged' is not a known field, and was dropped."
    ]


def nested_route(depth):
    route = {}
    for level in range(depth):
        route = {"routes": [route]}
    return custom("VMAlertmanagerConfig", {"route": {**route, "receiver": "a"}, "receivers": [{"name": "a"}]})


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (nested_route(33), "limit of 32 routes"),
        (nested_route(5000), "limit of 128 levels"),
        (static_scrape(path="a" * 2**22), "limit of 3 MiB"),
        (with_regex("(" * 300 + ")" * 300), "limit of 200"),
        (static_scrape(path="\ud800"), "not valid Unicode"),
        (static_scrape(sampleLimit=float("nan")), "no JSON form"),
        (static_scrape("shop/Web_1"), "metadata.name"),
        (static_scrape("../web"), "metadata.namespace"),
        (static_scrape(metadata={"labels": ["a"]}), "metadata.labels"),
        (custom("VMScrapeConfig", {"ec2SDConfigs": [{"secretKey": {"name": "large", "key": "a"}}] * 20_000}), "16 MiB"),
        (vmuser(targetRefs=[{"static": {"urls": ["http://a"] * 20_000}, "target_path_suffix": "a" * 2**20}]), "16 MiB"),
        (with_template("{{/*}}" * 100_000), "this comment must end"),
        (custom("VMRule", "text"), "must be a mapping"),
        (
            custom("VMPodScrape", {"podTargetLabels": ["a"] * 20_000, "podMetricsEndpoints": [{}] * 20_000}),
            "limit of 16 MiB",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_past_a_limit_breaks_only_that_child(manifest, words):
    result = stack([parent_for(manifest["kind"]), manifest, secret("shop/large", {"a": "a" * 2**20})])

    assert [words in row["msg"] for row in result["problems"]] == [True]
    assert len(result["configs"]) == 1


def test_routes_may_be_nested_up_to_the_limit():
    assert problems_filter(nested_route(32)) == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: problems_filter({"apiVersion": "v1", "kind": "Pod"}), "only these kinds"),
        (lambda: problems_filter([]), "must be a mapping"),
        (lambda: stack({}), "must be a list"),
        (lambda: stack(["text"]), "item 1 must be a manifest"),
        (lambda: stack([], trusted=["a"]), "no option trusted"),
        (lambda: stack([], trusted_namespaces=["A B"]), "trusted_namespaces"),
        (lambda: stack([], allow_skip_validation="maybe"), "true or false"),
        (lambda: stack([], config_data_budget_bytes=0), "above 0"),
        (lambda: stack([], program_version=1.12), "as text"),
    ],
)
def test_a_wrong_call_is_an_error(call, message):
    with pytest.raises(AnsibleFilterError, match=message):
        call()
