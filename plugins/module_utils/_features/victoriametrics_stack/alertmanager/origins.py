"""Says in a comment which items of Alertmanager's document are whose, and reads that back."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...._base.data import dig
from ...._base.errors import InputError
from ...._base.yaml_writer import YamlWriter
from ..core.admission import Candidate
from ..core.loaded import Name, Stored, stored_text
from ..core.objects import KubeObject
from ..core.yaml_text import parse_yaml
from .selected_configs import SECTIONS, items_of

KIND = "VMAlertmanagerConfig"
_HEADING = f"# The last items of each list are from these objects. The numbers count {', '.join(SECTIONS)}.\n"
_ORIGIN = re.compile(r"^# (\S+/\S+)((?: [0-9]{1,9}){4})$", re.MULTILINE)


def origins_of(admitted: Sequence[Candidate]) -> str:
    def line(candidate: Candidate) -> str:
        counts = (str(len(items_of(candidate.items, section))) for section in SECTIONS)
        return f"# {candidate.scope.kube_object.key} {' '.join(counts)}\n"

    return _HEADING + "".join(map(line, admitted))


def stored_in(holder: KubeObject | None, key: str, writer: YamlWriter) -> Stored:
    stored, text = Stored(holder), stored_text(holder, key)
    try:
        data = parse_yaml(text) if '\n"templates":' in text else None  # Any other is the base as it was given.
    except InputError:
        return stored
    lists = [dig(data, *(("route", "routes") if section == "route" else (section,))) for section in SECTIONS]
    remaining = {section: items if isinstance(items, list) else [] for section, items in zip(SECTIONS, lists)}
    if not text.startswith(_HEADING):
        stored.unnamed = len(remaining["receivers"])
        return stored
    for name, counts in reversed(_ORIGIN.findall(text)):
        texts = stored.texts[Name(KIND, name)] = []
        for section, count in zip(SECTIONS, map(int, counts.split())):
            start = max(len(remaining[section]) - count, 0)
            texts += [writer.text([{section: item}]) for item in remaining[section][start:]]
            del remaining[section][start:]
    return stored
