"""One JSON object a line, for the json_log callback and the daemon."""

from __future__ import annotations

import json
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any

from ..module_utils._base.errors import InputError
from ..module_utils._base.quick_dataclass import dataclass
from ..module_utils._base.redaction import could_be_content, shown

KEYS = ("ts", "level", "caller", "msg")


@dataclass(frozen=True)
class LogFormat:
    names: Mapping[str, str]

    @classmethod
    def parse(cls, renames: str, option: str) -> LogFormat:
        """Read renames such as `ts:timestamp,msg:message`. `option` names the setting in errors."""
        names: dict[str, str] = {}
        for pair in renames.split(",") if renames.strip() else []:
            key, *new = (part.strip() for part in pair.split(":"))
            if key not in KEYS or key in names or len(new) != 1 or not new[0]:
                allowed = f"Write KEY:NAME, with each of {', '.join(KEYS)} at most once."
                quoted = shown(renames if could_be_content(renames) else pair.strip())
                raise InputError(f"{option}: {quoted} is not allowed. {allowed}")
            names[key] = new[0]
        names = {key: names.get(key, key) for key in KEYS}
        if len(set(names.values())) < len(KEYS):
            raise InputError(f"{option}: {shown(renames)} gives two keys the same name.")
        return cls(names)

    def line(self, ts: float, level: str, caller: str, msg: str, details: Mapping[str, Any] | None = None) -> str:
        """Return the line. A detail never displaces one of the four keys."""
        time = datetime.fromtimestamp(ts, timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        record: dict[str, Any] = dict(zip(self.names.values(), (time, level, caller, msg)))
        record.update({f"{key}_" if key in record else key: value for key, value in (details or {}).items()})
        return json.dumps(record, default=str)
