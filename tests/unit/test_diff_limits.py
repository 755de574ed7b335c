"""A diff stays small, and still shows what changed."""

import difflib
from random import Random

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._base.fields.compare import differences
from ansible_collections.steadystate.k8s.plugins.module_utils._engine.report.diffs import diff_entry
from ansible_collections.steadystate.k8s.plugins.module_utils._engine.report.excerpts import excerpts
from tests.support.objects import config_map, gadget_crd


def diff_of(before, after):
    entry = diff_entry(before, after, differences(before, after) if before and after else [])
    return entry["before"], entry["after"]


def test_a_long_text_is_cut_to_the_lines_around_each_change():
    lines = [f"line {number}\n" for number in range(50_000)]
    edited = [line.replace("line", "LINE") if line in ("line 100\n", "line 40000\n") else line for line in lines]

    before, after = diff_of(config_map(board="".join(lines)), config_map(board="".join(edited)))

    around = [
        "[...]",
        *(f"line {n}" for n in range(98, 103)),
        "[...]",
        *(f"line {n}" for n in range(39998, 40003)),
        "[...]",
    ]
    assert before == "data:\n  board: |\n" + "".join(f"    {line}\n" for line in around)
    assert after == before.replace("line 100\n", "LINE 100\n").replace("line 40000", "LINE 40000")


def test_a_long_line_is_shown_from_just_before_its_change():
    before, after = diff_of(*(config_map(board="x" * 10**6 + middle + "y" * 10**6) for middle in ("old", "new")))

    assert ("xold" in before, "xnew" in after, max(len(before), len(after)) < 1200) == (True, True, True)


def test_a_created_object_is_cut():
    before, after = diff_of(None, config_map(board="line\n" * 1000))

    assert (before, after.count("\n"), after.splitlines()[-1]) == ("", 201, "[806 more lines]")


@pytest.mark.parametrize("seed", range(100))
def test_excerpts_are_bounded_and_differ_whenever_the_texts_do(seed):
    random = Random(seed)
    old = [f"{random.randrange(random.choice([3, 10**6]))}\n" for number in range(random.choice([5, 300, 3000]))]
    new = list(old)
    for edit in range(random.choice([1, 3, 500])):
        at = random.randrange(len(new) + 1)
        new[at : at + random.randrange(3)] = random.choices([*old[:3], "new\n"], k=random.randrange(3))

    before, after = excerpts("".join(old), "".join(new))

    assert max(before.count("\n"), after.count("\n")) <= 201
    assert bool(list(difflib.unified_diff(before.splitlines(), after.splitlines()))) == (old != new)


def test_a_large_schema_is_summarised():
    fields = {f"field{number}": {"type": "string"} for number in range(100)}
    changed = {**fields, "field1": {"type": "integer"}, "extra": {"type": "array", "items": {"type": "string"}}}
    del changed["field0"]

    before, after = diff_of(gadget_crd("example.test", fields), gadget_crd("example.test", changed))

    start = "spec:\n  versions:\n  - name: v1\n    schema: a schema of "
    assert before == f"{start}101 fields\n"
    assert after == f"{start}102 fields; removed spec.field0; added spec.extra, spec.extra[]; changed spec.field1\n"
