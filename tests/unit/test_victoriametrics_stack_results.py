"""Whole expected results, from tests/support/stack_results/."""

import copy
import gzip
import json

import pytest
import yaml

from tests.support.stack import RESULTS, generated, objects_of, problems_filter, stack

pytestmark = [pytest.mark.oldest, pytest.mark.usefixtures("warned")]


def typed(value):
    """In Python, 1 equals True."""
    return json.dumps(value, sort_keys=True, indent=1)


@pytest.mark.parametrize("case", RESULTS.values(), ids=RESULTS)
def test_the_filter_gives_the_expected_document(case, warned):
    objects = objects_of(case)
    before = copy.deepcopy(objects)

    result = stack(objects, **case.get("options", {}))

    assert result["problems"] == []
    assert typed(list(result["configs"].values())) == typed([case["expected"]])
    assert objects == before
    assert not any("not a known field" in warning for warning in warned)


def reversed_keys(value):
    if isinstance(value, dict):
        return {key: reversed_keys(value[key]) for key in reversed(value)}
    return [reversed_keys(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("case", RESULTS.values(), ids=RESULTS)
def test_the_bytes_hold_the_document_whatever_the_order_of_the_input(case):
    objects = objects_of(case)

    [first], [second] = (
        generated(each, **case.get("options", {})).documents for each in (objects, reversed_keys(objects)[::-1])
    )

    assert first.content == second.content
    assert first.content[4:8] == bytes(4)  # gzip's time
    assert typed(yaml.safe_load(gzip.decompress(first.content))) == typed(case["expected"])


@pytest.mark.parametrize("name", [name for name, case in RESULTS.items() if not {"annotations"} & set(case)])
def test_what_can_be_generated_is_valid_alone(name):
    objects = objects_of({**RESULTS[name], "others": []})
    # A child that leaves gaps for its class lacks fields that the CRD requires.
    objects = [each for each in objects if "spec" in each and each["spec"].get("scrapeClass") != "oauth2"]

    assert [row for each in objects for row in problems_filter(each, **RESULTS[name].get("options", {}))] == []
