"""Random sources, and a check of their conversion that is independent of the conversion tables."""

import re

from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics.rules import Settings, convert

SETTINGS = Settings.parse({})
_STRINGS = ["a{}", "{}s", "{}MB", "https://example.com/{}", "/etc/prometheus/secrets/{}.json"]
_STRINGS += ["20{}", "09:{}", "Monday", "May", "warn"]


def from_schema(rng, schema, density, always_set=(), name=""):
    """Return a value that a CRD's schema allows. `always_set` names optional fields that are always given."""
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if "properties" in schema:
        required = schema.get("required", [])
        return {
            key: from_schema(rng, inner, density, always_set, key)
            for key, inner in schema["properties"].items()
            if key in required or f"{name}.{key}" in always_set or rng.random() < density
        }
    kind = schema.get("type") or rng.choice(["integer", "string"])
    if kind == "object":
        return {
            f"k{index}": from_schema(rng, schema["additionalProperties"], density, always_set) for index in range(2)
        }
    if kind == "array":
        items = [from_schema(rng, schema["items"], density, always_set, name) for each in range(rng.randint(1, 2))]
        return items[:1] if schema.get("x-kubernetes-list-type") in ("map", "set") else items
    if kind == "string":
        number = rng.randint(10, 59)
        pattern = schema.get("pattern", "")
        pattern = "^https://" if name == "proxyURL" else pattern  # the source's CRD takes any text there
        if "(?i)" in pattern:
            # Go accepts this flag anywhere in a pattern, and Python only at the start.
            pattern = "(?i)" + pattern.replace("(?i)", "")
        return next(text for form in _STRINGS if re.search(pattern, text := form.format(number)))
    return rng.random() < 0.5 if kind == "boolean" else rng.randint(1, 28)


def thinned(rng, value):
    """Return the value without some of its fields, and with some that no schema has."""
    if isinstance(value, list):
        return [thinned(rng, item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {key: thinned(rng, item) for key, item in value.items() if rng.random() < 0.85}
    is_users_map = any(isinstance(item, list) for item in kept.values()) and "a" in kept
    return {**kept, "unheardOf": "x"} if rng.random() < 0.2 and not is_users_map and value.keys() - {"a"} else kept


def unaccounted(source):
    """Return the fields that are neither reported nor carried, or both. One is carried if the target follows it."""
    conversion = convert(source, SETTINGS)
    faults = []
    for path, parent, key in _leaves(source["spec"], "spec"):
        value = parent[key]
        parent[key] = not value if isinstance(value, bool) else value + (1 if isinstance(value, int) else "~")
        altered = convert(source, SETTINGS)
        parent[key] = value
        is_reported = any(path == each or path.startswith((f"{each}.", f"{each}[")) for each in conversion.dropped)
        # Some fields decide what is dropped, such as a relabel rule's action.
        decides = altered.dropped != conversion.dropped
        if is_reported == (altered.target != conversion.target) and not decides and not _is_redundant(parent, key):
            faults.append(path)
    return faults


def _is_redundant(parent, key):
    """Whether the field has no effect: `regex` beside an operator, or `optional` on an empty Secret reference."""
    if key == "regex":
        return "~" in parent.get("matchType", "")
    return key == "optional" and not parent.get("name") and not parent.get("key")


def _leaves(value, path):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        below = f"{path}[{key}]" if isinstance(key, int) else f"{path}.{key}"
        yield from _leaves(item, below) if isinstance(item, (dict, list)) else [(below, value, key)]
