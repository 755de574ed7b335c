"""The pages of docs/reference/, from the plugins' and the roles' own documentation."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from ansible_collections.steadystate.k8s.plugins.plugin_utils.settings_listing import without_markup
from tools.generate import NOTICE
from tools.generate.plugin_docs import CONNECTION, fragment, plugins
from tools.generate.roles import specs


def files() -> dict[str, str]:
    roles = dict(sorted(specs().items()))
    sections = {
        "connection": [_connection()],
        "modules": [_plugin(name, texts) for name, texts in plugins("modules").items()],
        "filters": [_plugin(name, texts) for name, texts in plugins("filter").items()],
        "lookups": [_plugin(name, texts) for name, texts in plugins("lookup").items()],
        "callbacks": [_plugin(name, texts) for name, texts in plugins("callback").items()],
        "roles": [[f"## {name}", *_about(spec), _table("Variable", spec["options"])] for name, spec in roles.items()],
    }
    return {
        f"docs/reference/{name}.md": "\n\n".join(
            [f"# {name.title()}", f"<!-- {NOTICE} -->"] + [block for entry in entries for block in entry if block]
        )
        + "\n"
        for name, entries in sections.items()
    }


def _connection() -> list[str]:
    documentation = fragment(CONNECTION)
    notes = [without_markup(note, "`") for note in documentation.get("notes", [])]
    return [
        "Every module that talks to a cluster takes these options.",
        *notes,
        _table("Option", documentation["options"]),
    ]


def _plugin(name: str, texts: Mapping[str, str]) -> list[str]:
    documentation = yaml.safe_load(texts["DOCUMENTATION"])
    fragments, options = documentation.get("extends_documentation_fragment", []), dict(documentation.get("options", {}))
    for other in fragments:
        options.update(fragment(other)["options"] if other != CONNECTION else {})
    return [
        f"## {name}",
        *_about(documentation),
        _table("Option", options),
        "It also takes the [connection options](connection.md)." if CONNECTION in fragments else "",
        _table("Returns", yaml.safe_load(texts.get("RETURN", "")) or {}),
        f"```yaml\n{texts['EXAMPLES'].strip()}\n```" if "EXAMPLES" in texts else "",
    ]


def _about(documentation: Mapping[str, Any]) -> list[str]:
    return [f"{documentation['short_description']}.", without_markup(documentation["description"], "`")]


def _table(heading: str, entries: Mapping[str, Any]) -> str:
    return "\n".join([f"| {heading} | Type | Description |", "|---|---|---|", *_rows(entries, "")]) if entries else ""


def _rows(entries: Mapping[str, Any], prefix: str) -> Iterator[str]:
    for name, entry in entries.items():
        notes = [without_markup(entry["description"], "`")]
        notes += ["Required."] if entry.get("required") else []
        notes += [f"One of {', '.join(f'`{choice}`' for choice in entry['choices'])}."] if "choices" in entry else []
        notes += (
            [f"Default: `{json.dumps(entry['default'])}`."] if entry.get("default") not in (None, "", [], {}) else []
        )
        notes += [f"Variable: `{variable['name']}`." for variable in entry.get("env", [])]
        kind = entry.get("type", "raw") + (f" of {entry['elements']}" if "elements" in entry else "")
        text = " ".join(notes).replace("|", "\\|")
        yield f"| `{prefix}{name}` | {kind} | {text} |"
        inner = entry.get("suboptions") or entry.get("options") or entry.get("contains") or {}
        yield from _rows(inner, f"{prefix}{name}.")
