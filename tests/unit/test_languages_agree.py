"""Our verdict on a text with one slip equals the real program's, in both directions.

STEADYSTATE_MUTANTS is how many texts each test makes, and STEADYSTATE_RULES names a folder of more rule files.
"""

import json
import os
import re
from functools import partial
from pathlib import Path

import pytest
import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.languages import (
    matchers,
    template_functions,
    templates,
)
from tests.support import language_judges as judges
from tests.support.mutants import count_of_mutants, mutants, seeds
from tests.support.programs import needs_programs, version_of
from tests.support.shared import SHARED
from tests.support.stack import custom, problems_filter, static_scrape

pytestmark = needs_programs


def public_rules():
    folders = [SHARED / "samples" / "kube-prometheus", os.environ.get("STEADYSTATE_RULES")]
    paths = [path for folder in folders if folder for path in sorted(Path(folder).rglob("*.y*ml"))]
    texts = [text for path in paths if "groups:" in (text := path.read_text(encoding="utf-8"))]
    documents = [yaml.load(text, yaml.CSafeLoader) for text in texts]
    groups = [group for each in documents for group in each.get("spec", each).get("groups") or ()]
    return [rule for group in groups for rule in group.get("rules") or ()]


def group_of(expr="up", note="", kind="prometheus"):
    return {"name": "g", "type": kind, "rules": [{"alert": "A", "expr": expr, "annotations": {"note": note}}]}


def assert_agreement(texts, ours, theirs):
    """Both are by position. Ours also gives the reason."""
    assert 0 < len(theirs) < len(texts), "The program took all or none, so nothing was compared."
    disagreements = [(texts[at], ours.get(at, "we take it")) for at in sorted(ours.keys() ^ theirs)]
    assert not disagreements, json.dumps(disagreements)


def release_of(program):
    return tuple(map(int, version_of(program).split(".")[:2]))


def refused_by_us(objects, version):
    rows = (problems_filter(each, program_version=version) for each in objects)
    return {at: problems[0]["msg"] for at, problems in enumerate(rows) if problems}


def is_misread(rule, fault):
    """We refuse this LogsQL on purpose, although vmalert takes it for something that its author did not write."""
    if re.search("time of day|day of the week|ipv4_range takes", fault):
        return True  # It reads 0:00 as ten o'clock, for example.
    # An old one takes much that is malformed, such as a quote that is not closed.
    return release_of("vmalert") < (1, 128) and bool(refused_by_us([rule], "1.128"))


def assert_vmalert_agrees(texts, make_group, folder):
    groups = [make_group(text) for text in texts]
    rules = [custom("VMRule", {"groups": [group]}) for group in groups]
    ours = refused_by_us(rules, version_of("vmalert"))
    theirs = judges.refused_by_vmalert(groups, folder)
    if groups[0]["type"] == "vlogs":
        ours = {at: fault for at, fault in ours.items() if at in theirs or not is_misread(rules[at], fault)}
    assert_agreement(texts, ours, theirs)


@pytest.mark.parametrize(
    ("language", "make_group"),
    [
        ("metricsql", group_of),
        ("graphite", partial(group_of, kind="graphite")),
        ("logsql", partial(group_of, kind="vlogs")),
        ("templates", lambda text: group_of(note=text)),
        ("regexes", lambda text: group_of(f"up{{job=~{json.dumps(text)}}}")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rule_is_refused_only_if_vmalert_refuses_it(language, make_group, tmp_path):
    texts = mutants(seeds(language), count_of_mutants(400))

    assert_vmalert_agrees(texts, make_group, tmp_path)


@pytest.mark.parametrize("field", ["expr", "note"])
def test_public_rules_and_slips_in_them_are_judged_as_vmalert_judges_them(field, tmp_path):
    rules = public_rules()
    if not rules:
        pytest.skip("../shared is not beside the checkout")
    notes = [
        str(text) for rule in rules for part in ("labels", "annotations") for text in (rule.get(part) or {}).values()
    ]
    valid = [str(rule["expr"]) for rule in rules] if field == "expr" else [text for text in notes if "{{" in text]
    texts = mutants(list(dict.fromkeys(valid)), count_of_mutants(400))

    assert_vmalert_agrees(texts, lambda text: group_of(**{field: text}), tmp_path)


@pytest.mark.parametrize(("language", "key"), [("selectors", "if"), ("regexes", "regex")])
def test_a_relabel_rule_is_refused_only_if_vmagent_refuses_it(language, key, tmp_path):
    texts = mutants(seeds(language), count_of_mutants(40))
    rules = [{"action": "replace", "source_labels": ["a"], "target_label": "b", key: text} for text in texts]

    ours = refused_by_us([static_scrape(relabelConfigs=[rule]) for rule in rules], version_of("vmagent"))
    theirs = judges.refused_one_by_one(partial(judges.vmagent_takes, folder=tmp_path), rules, ours)

    assert_agreement(texts, ours, theirs)


@pytest.mark.parametrize("language", ["matchers", "alertmanager-templates"])
def test_a_text_is_refused_only_if_alertmanager_refuses_it(language, tmp_path):
    texts = mutants(seeds(language), count_of_mutants(20))
    release = release_of("amtool")
    fault_of, takes = {
        "matchers": (matchers.matchers_fault, judges.amtool_takes_matchers),
        "alertmanager-templates": (
            partial(templates.template_verdict, dialect=template_functions.ALERTMANAGER),
            judges.amtool_takes_templates,
        ),
    }[language]

    ours = {at: fault for at, text in enumerate(texts) if (fault := fault_of(text, release=release))}
    theirs = judges.refused_one_by_one(partial(takes, folder=tmp_path), texts, ours)

    assert_agreement(texts, ours, theirs)
