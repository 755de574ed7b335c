"""Random children, made by damaging those of the expected results in a few places."""

import copy
from functools import cache

from tests.support.stack import PARENT_OF, RESULTS, custom

_TEXTS = [
    *("", " ", "a", "a b", "A:b", ":", "y", "1e3", "0", "0s", "-1", "-5s", "1.5h", "1M", "5x", "1h1d", "400y", "1KB"),
    *(
        "(",
        "a{1001}",
        "(?=a)",
        "\\1",
        "[z-a]",
        "\\pL+",
        "a**",
        "*",
        "**/*",
        "[",
        "$1",
        "...",
        "__name__",
        "basic",
        "24:00",
    ),
    *("%{NOPE}", "%", '"', "\\", "'", "\n- job_name: x", "\u2028", "\x7f", "\x00", "\U0001f600", "#", "k" * 1100),
    *("http://", "http://a b", "http://a/%zz", "ftp://a", "http://a:b", "a:80", "HTTP://A", "http://[::1]:1/?a#b"),
    *("a=b", 'a=~"("', "a=", "{a}", '{a="b"', "a=~(", "{}", "drop", "keep_if_equal", "graphite", "labelmap", "Hashmod"),
    *("{{", "{{ end }}", "{{ $lables }}", "sunday:monday", "5:1", "-1:1", "Mars/Base"),
]
_REFERENCES = [
    {"name": name, "key": key} for name in ("login", "gone") for key in ("empty", "binary", "odd", "url", "no")
]
_OTHERS = [None, 0, -1, 7, 2**40, 2**70, 1.5, True, False, [], {}, [""], [None], [{}], ["a", "a"], {"": ""}, {"a": 1}]


@cache
def good_children(parent_kind):
    """Return each child that an old program takes under a parent with no settings, as its kind and its spec."""
    usable = (case for case in RESULTS.values() if not {"newer", "others", "annotations"} & set(case))
    children = [(kind, spec) for case in usable for kind, key, spec in case.get("children", [])]
    needs_its_parent = ("scrapeClass", "'basicAuth': {'password'", "'name': 'logs'", "{'to': 'b@example.org'}")
    return [
        (kind, spec)
        for kind, spec in children
        if PARENT_OF.get(kind, "VMAgent") == parent_kind and not any(word in str(spec) for word in needs_its_parent)
    ]


def random_child(random, parent_kind, name, damages):
    kind, spec = copy.deepcopy(random.choice(good_children(parent_kind)))
    if kind == "VMUser":  # or it would clash with its twins
        spec.pop("tokenRef", None)
        spec["username"] = name
    for group in spec.get("groups", []):
        group["name"] += name
    for turn in range(damages):
        _damage(random, spec)
    return custom(kind, spec, f"shop/{name}")


def _places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], (dict, list)):
            yield from _places(value[key])


def _damage(random, spec):
    # Only vmalert itself can judge an expression.
    places = [(holder, key) for holder, key in _places(spec) if key not in ("expr", "type") or "groups" not in spec]
    if not places:
        return
    holder, key = random.choice(places)
    choice = random.random()
    if choice < 0.2:
        del holder[key]
    elif choice < 0.35 and isinstance(holder, dict):
        # A field moves in from an object of the same sort.
        donor = random.choice([other for other, unused in places if isinstance(other, dict) and key in other])
        holder.update(copy.deepcopy([random.choice(list(donor.items()))]))
    elif choice < 0.85 and isinstance(holder[key], str):
        holder[key] = random.choice(_TEXTS)
    elif choice < 0.85 and isinstance(holder[key], dict) and "key" in holder[key]:
        holder[key] = dict(random.choice(_REFERENCES))
    else:
        holder[key] = copy.deepcopy(random.choice(_OTHERS))
