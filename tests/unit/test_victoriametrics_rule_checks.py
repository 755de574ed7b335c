"""What a VMRule's author is told, and which vmalert judges it. test_languages_agree.py compares the verdicts."""

import pytest

from tests.support.stack import custom, faults, generated, parent, problems_filter, secret, stack, vmrule

EXPR = "spec.groups[0].rules[0].expr"
WRITES = {"remoteWrite": {"url": "http://store.example"}}


def message(expr="up", kind=None, note="", **options):
    rule = vmrule(expr=expr, annotations={"note": note})
    rule["spec"]["groups"][0]["type"] = kind
    return "".join(problem["msg"] for problem in problems_filter(rule, **options))


def loaded_rules(result):
    documents = [each for name, each in result["configs"].items() if "rulefiles" in name]
    return [
        rule.get("alert") or rule["record"] for each in documents for group in each["groups"] for rule in group["rules"]
    ]


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        ("rat(x[5m])", "character 1: there is no function 'rat'. The nearest known name is rate."),
        ("up ==", "character 6: a metric, a function, a number or a string must come here, and not the end."),
        ("x => 1", "character 3: an operator or the end must come here, and not '='."),
        ("{job=api}", "character 6: a string in quotes must come here, and not 'api'."),
        ("x[5min]", "character 3: a duration, such as 5m, must come here, and not '5mi'."),
        (
            "sum(x) bye (job)",
            "character 8: an operator or the end must come here, and not 'bye'. The nearest known name is by.",
        ),
        ("histogram_count(x)", "there is no function 'histogram_count'."),
        ("a\n  + rate(b{c='d}[5m])", "line 2, character 14: a quote is not closed."),
        (r'x{path=~"/users/\d+"}', "Write a backslash twice."),
        (r"x{path=~`\p{Nope}`}", "there is no such class as the one at character 1."),
        ("ru(a)", "the number of arguments of 'ru' must be 2, and not 1."),
    ],
)
def test_a_mistake_in_an_expression_is_named_with_its_place(expr, expected):
    assert message(expr).startswith(f"{EXPR} is not MetricsQL at ")
    assert expected in message(expr)


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        (
            "{{ $value | humanise }}",
            "character 13: there is no function 'humanise'. The nearest known name is humanize.",
        ),
        ("at {{ $labels.app-name }}", "character 18: '-' cannot follow a name. Write such a label as (index"),
        ("{{ toDuration 1 }}", "there is no function 'toDuration'."),
        ("{{ $label.pod }}", "there is no variable '$label'. The nearest known name is $labels."),
        ("{{ with $x := 1 }}{{ end }}{{ $x }}", "there is no variable '$x'."),
        ("a\n{{ if 1 }}", "line 2, character 1: this if has no {{ end }}."),
    ],
)
def test_a_mistake_in_a_template_is_named_with_its_place(note, expected):
    assert message(note=note).startswith("spec.groups[0].rules[0].annotations.note is not a template at ")
    assert expected in message(note=note)


@pytest.mark.parametrize(
    ("kind", "expr", "expected"),
    [
        ("vlogs", "error", "it needs a stats pipe"),
        ("vlogs", "error | stat count()", "there is no pipe 'stat'. The nearest known name is stats."),
        ("vlogs", "error | stats by (_time:5m) count()", "a rule cannot group by _time"),
        ("vlogs", "error | count() n | uniq (n)", "the pipe uniq cannot follow the last stats"),
        ("graphite", "sumSeries(a.b", "a comma or ')' must come here"),
    ],
)
def test_a_group_is_checked_in_the_language_of_its_type(kind, expr, expected):
    assert expected in message(expr, kind)


@pytest.mark.parametrize(
    ("kind", "field", "text", "expected"),
    [
        (None, "expr", "(" * 50 + "up" + ")" * 50, "limit of 50 levels"),
        (None, "expr", "-" * 100_000 + "1", "limit of 50 levels"),
        (None, "expr", "up + " * 300_000 + "up", "limit of 1,048,576 characters"),
        (None, "expr", "ru(" * 40 + "a" + ", b)" * 40, "limit of 32 times its length"),
        (None, "expr", f"WITH (a0=x, {', '.join(f'a{n + 1}=a{n}+a{n}' for n in range(40))}) a40", "limit of 32 times"),
        (None, "expr", f"WITH (a0='x', {', '.join(f'a{n + 1}={{b=a{n}}}' for n in range(99))}) a99", "limit of 50"),
        (None, "expr", 'up{a=~"(?:%s){1000}"}' % ("x" * 1001), "limit of 1,000,000 characters"),
        ("graphite", "expr", "f(" * 100_000, "limit of 50 levels"),
        ("vlogs", "expr", "* | count() switch (case (a:in(" * 1000, "limit of 50 levels"),
        ("vlogs", "expr", "* | by (x) count() n" + " | copy * a*" * 100, "limit of 10,000 characters"),
        (None, "note", "{{ if 1 }}" * 51, "limit of 50 levels"),
        (None, "note", "{{ " + "(" * 100_000 + " }}", "limit of 50 levels"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_text_past_a_limit_breaks_its_object(kind, field, text, expected):
    assert expected in message(kind=kind, **{field: text})


def test_a_text_just_below_the_limits_is_valid():
    assert message("abs(" * 49 + "up" + ")" * 49, note="{{ if 1 }}" * 50 + "{{ end }}" * 50) == ""
    assert message("up + " * 50_000 + "up") == ""


@pytest.mark.parametrize(
    ("spec", "options", "is_broken"),
    [
        ({}, {}, False),
        ({"image": {"tag": "v1.119.0"}}, {}, True),
        ({"image": {"tag": "v1.120.0"}}, {"metrics_version": "v1.112.0"}, False),
        ({}, {"metrics_version": "v1.119.0"}, True),
        ({"containers": [{"name": "vmalert", "image": "mirror.example/vmalert:v1.119.0"}]}, {}, True),
        ({"image": {"tag": "v1.150.0"}}, {"program_version": "1.112.0"}, False),
        ({"image": {"tag": "stable"}}, {"program_version": "1.112.0"}, True),
    ],
)
def test_the_functions_are_those_of_the_parents_own_image(spec, options, is_broken):
    result = stack([parent("VMAlert", spec), vmrule(expr="rate_prometheus(x[5m])"), vmrule("shop/good")], **options)

    assert faults(result) == ({"shop/web": EXPR} if is_broken else {})
    assert all("needs version 1.120 of the program, which is 1.11" in each["msg"] for each in result["problems"])
    assert len(loaded_rules(result)) == (1 if is_broken else 2)


@pytest.mark.parametrize("tag", ["v1.199.0", "latest", "sha256:" + "a" * 64])
def test_an_image_that_is_newer_than_the_tables_may_know_a_name_but_not_another_grammar(tag, capsys):
    rules = [vmrule(expr=f"next_{tag[:2]}(x)", annotations={"a": "{{ next }}"}), vmrule("shop/bad", expr="next(x) bye")]

    result = stack([parent("VMAlert", {"image": {"tag": tag}}), *rules])

    assert faults(result) == {"shop/bad": EXPR}
    assert f"there is no function 'next_{tag[:2]}'" in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize(
    ("flag", "value", "rule"),
    [
        ("rule.validateExpressions", "false", {"expr": "sum(x) bye (job)"}),
        ("rule.validateTemplates", "false", {"labels": {"a": "{{ nothing }}"}}),
        ("rule.defaultRuleType", "vlogs", {"expr": "error | count()"}),
    ],
)
def test_the_parents_flags_decide_what_vmalert_checks(flag, value, rule):
    assert faults(stack([parent("VMAlert"), vmrule(**rule)])).keys() == {"shop/web"}
    assert faults(stack([parent("VMAlert", {"extraArgs": {flag: value}}), vmrule(**rule)])) == {}


@pytest.mark.parametrize("expr", ["up > %{LIMIT}", "rate(x[%{LIMIT}])", '%{LIMIT}{job="a"}'])
def test_a_variable_of_the_environment_may_stand_for_a_number_or_a_name(expr):
    assert message(expr, allowed_env_placeholders=["LIMIT"]) == ""
    assert message(f"{expr} bye", allowed_env_placeholders=["LIMIT"]).startswith(EXPR)
    assert message(expr).startswith(EXPR)


@pytest.mark.parametrize(
    ("spec", "records"),
    [
        ({"remoteWrite": None}, False),
        (WRITES, True),
        ({"remoteWrite": None, "extraArgs": {"remoteWrite.url": "http://store.example"}}, True),
        ({"remoteWrite": None, "extraEnvs": [{"name": "remoteWrite_url", "value": "http://store.example"}]}, True),
        ({"remoteWrite": None, "extraEnvsFrom": [{"secretRef": {"name": "flags"}}]}, True),
        ({"remoteWrite": None, "extraEnvsFrom": [{"secretRef": {"name": "flags"}, "prefix": "other_"}]}, False),
    ],
)
def test_a_vmalert_that_cannot_write_loads_only_the_alerting_rules_and_says_so(spec, records):
    rules = [{"record": "a:b", "expr": "sum(up)"}, {"alert": "Down", "expr": "up == 0"}]
    objects = [
        parent("VMAlert", spec),
        custom("VMRule", {"groups": [{"name": "g", "rules": rules}]}),
        secret("mon/flags", {"remoteWrite_url": "http://store.example"}),
    ]

    assert loaded_rules(stack(objects)) == (["a:b", "Down"] if records else ["Down"])
    assert generated(objects).notes == (
        [] if records else ["It has no remoteWrite, so the recording rules that it selects are left out."]
    )


@pytest.mark.parametrize(("tag", "is_loaded"), [("v1.150.0", False), ("v1.150.0-enterprise", True)])
def test_a_tenant_is_loaded_only_by_an_enterprise_image(tag, is_loaded, warned):
    rule = vmrule()
    rule["spec"]["groups"][0]["tenant"] = "1:2"

    result = stack([parent("VMAlert", {"image": {"tag": tag}}), rule])

    assert ("'tenant': '1:2'" in str(result["configs"])) == is_loaded
    assert faults(result) == ({} if is_loaded else {"shop/web": "spec.groups[0].tenant"})
