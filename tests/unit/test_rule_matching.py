"""The index of rules finds just those that trying each one would."""

import itertools
import random
from fnmatch import fnmatchcase

from ansible_collections.steadystate.k8s.plugins.module_utils._features.converge.targets.matching import Match, Matcher

_PATTERNS = [
    "",
    "*",
    "a",
    "ab",
    "a*",
    "*b",
    "a*b",
    "ab*ab",
    "*a*",
    "?b",
    "a?",
    "[ab]",
    "[!a]b",
    "a[",
    "a]b",
    "[]a]*",
    "[*]",
]
_VALUES = ["", "a", "b", "ab", "bb", "abab", "aab", "a[", "a]b", "]", "*"]
_LABELS = [{}, {"app": "a"}, {"app": "b"}, {"tier": ""}, {"app": "a", "tier": "b"}]
_FIELDS = ("api_version", "kind", "namespace", "name")


def test_it_finds_the_matching_rules_in_their_order():
    chance = random.Random(0)
    matches = [Match({field: pattern}, {}) for field in _FIELDS for pattern in _PATTERNS]
    for number in range(100):
        patterns = {field: chance.choice(_PATTERNS) for field in chance.sample(_FIELDS, number % 3)}
        matches.append(Match(patterns, chance.choice(_LABELS)))
    matcher = Matcher(matches)

    for name, labels in itertools.product(_VALUES * 4, [*_LABELS, {"app": ["not text"]}]):
        values = {**{field: chance.choice(_VALUES) for field in _FIELDS}, "name": name}
        metadata = {"name": name, "labels": labels}
        manifest = {"apiVersion": values["api_version"], "kind": values["kind"], "metadata": metadata}

        assert list(matcher.matching(manifest, values["namespace"] or None)) == [
            index
            for index, match in enumerate(matches)
            if match.labels.items() <= labels.items()
            and all(fnmatchcase(values[field], pattern) for field, pattern in match.patterns.items())
        ]
