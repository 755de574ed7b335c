"""One revision of a release, in the form in which Helm renders and stores it. No request is made here."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import field, replace
from datetime import datetime, timezone
from functools import cached_property
from typing import Any, NamedTuple

from ...._base import kinds
from ...._base.data import Manifest, dig
from ...._base.documents import Document, InputSize, Text, load
from ...._base.quick_dataclass import dataclass
from ...._engine import Identity

INSTALL, UPGRADE, ROLLBACK, DELETE = "install", "upgrade", "rollback", "delete"
DEPLOYED, FAILED, SUPERSEDED = "deployed", "failed", "superseded"
UNINSTALLING, UNINSTALLED = "uninstalling", "uninstalled"
_SOURCE_LINE = re.compile(r"^---\r?\n# Source: (.*?)\r?\n", re.MULTILINE)


class Part(NamedTuple):
    """One document of a manifest."""

    template: str
    text: str


class Hook(NamedTuple):
    position: int  # among all hooks of the revision
    name: str
    part: Part
    delete_policies: Sequence[str]


@dataclass(frozen=True)
class Revision:
    release: Manifest = field(repr=False)  # Helm's JSON
    digest: str  # of the input that Helm's JSON leaves out; empty if Helm wrote the record
    origin: str  # for messages

    @property
    def name(self) -> str:
        return str(self.release["name"])

    @property
    def number(self) -> int:
        return int(self.release["version"])

    @property
    def status(self) -> str:
        return str(self.release["info"]["status"])

    @property
    def is_pending(self) -> bool:
        return self.status.startswith("pending-")

    @property
    def event(self) -> str:
        """What made it. Only Helm's description says so, once it is no longer pending."""
        if self.is_pending:
            return self.status.removeprefix("pending-")
        first_word = str(self.release["info"].get("description", "")).partition(" ")[0]
        events = {"Install": INSTALL, "Release": INSTALL, "Upgrade": UPGRADE, "Rollback": ROLLBACK}
        return events.get(first_word, INSTALL if self.number == 1 else UPGRADE)

    @cached_property
    def parts(self) -> list[Part]:
        return parts_of(self.release.get("manifest") or "")

    def hooks_for(self, event: str) -> list[Hook]:
        """Return them in the order in which they run: by weight, and then by name."""
        hooks = [(at, each) for at, each in enumerate(self.release.get("hooks") or []) if event in each["events"]]
        return [
            Hook(at, each.get("name", ""), Part(each["path"], each["manifest"]), _delete_policies(each))
            for at, each in sorted(hooks, key=lambda pair: (pair[1].get("weight", 0), pair[1].get("name", "")))
        ]

    @property
    def hook_parts(self) -> list[Part]:
        return [Part(each["path"], each["manifest"]) for each in self.release.get("hooks") or []]

    def documents(
        self, parts: Iterable[Part], warn: Callable[[str], None] = lambda warning: None, size: InputSize | None = None
    ) -> list[Document]:
        texts = [Text(f"{self.origin} {template}", text, self.name) for template, text in parts]
        documents = load(None, [], warn, keeps_nulls=True, texts=texts, size=size and replace(size))
        return [_with_variables_folded(each) if each.manifest.get("kind") in _WORKLOADS else each for each in documents]

    def has_input_of(self, other: Revision) -> bool:
        """Whether both have the same chart and values, as far as Helm's record tells."""
        return (self.release.get("config") or {}) == (other.release.get("config") or {}) and (
            _content(self.release["chart"]) == _content(other.release["chart"])
        )

    @property
    def may_print_the_time(self) -> bool:
        """Helm's record has the chart's own templates, and those of no subchart."""
        templates = (base64.b64decode(each.get("data") or "") for each in self.release["chart"].get("templates") or ())
        return any(re.search(rb"\b(?:now|ago|tpl)\b", template) for template in templates)

    @property
    def whole_input(self) -> list[Any]:
        return [self.name, self.number, self.release.get("config") or {}, _content(self.release["chart"]), self.digest]

    def with_info(self, **info: Any) -> Revision:
        return replace(self, release={**self.release, "info": {**self.release["info"], **info}})

    def with_parts(self, parts: Sequence[Part]) -> Revision:
        manifest = "".join(f"---\n# Source: {template}\n{text}" for template, text in parts)
        return replace(self, release={**self.release, "manifest": manifest})

    def with_last_run(self, hook: Hook, **last_run: str) -> Revision:
        hooks = list(self.release["hooks"])
        earlier = hooks[hook.position].get("last_run") or {}
        hooks[hook.position] = {**hooks[hook.position], "last_run": {**earlier, **last_run}}
        return replace(self, release={**self.release, "hooks": hooks})

    def summary(self) -> dict[str, Any]:
        about = dig(self.release, "chart", "metadata", default={})
        return {"name": self.name, "revision": self.number, "chart": about.get("name"), "version": about.get("version")}


_WORKLOADS = {kind for group, kind in kinds.POD_SPECS}


def written_identity(manifest: Manifest) -> Identity:
    """Return it with the namespace as the template wrote it, which may be none."""
    namespace, name = (str(dig(manifest, "metadata", key, default="")) for key in ("namespace", "name"))
    return (*kinds.group_kind(manifest), namespace, name)


def parts_of(manifest: str) -> list[Part]:
    """Helm puts a comment with the template's name before each document. A post-renderer may have removed those."""
    before, *rest = _SOURCE_LINE.split(manifest)
    return [*([Part("manifest", before)] if before.strip() else []), *map(Part, rest[::2], rest[1::2])]


def part_for(template: str, manifests: Sequence[Manifest]) -> Part:
    return Part(template, "---\n".join(f"{json.dumps(each, ensure_ascii=False)}\n" for each in manifests))


def now() -> str:
    return datetime.now(timezone.utc).isoformat().replace("+00:00", "Z")


def _delete_policies(hook: Manifest) -> Sequence[str]:
    return list(hook.get("delete_policies") or ["before-hook-creation"])


def _content(chart: Manifest) -> list[Any]:
    """Helm 4 also records when each file was changed, which does not count."""
    files = sorted(
        (each["name"], each.get("data") or "") for key in ("templates", "files") for each in chart.get(key) or []
    )
    about = {key: value for key, value in (chart.get("metadata") or {}).items() if key != "dependencies"}
    return [about, chart.get("values") or {}, files]


def _with_variables_folded(document: Document) -> Document:
    """Charts let values repeat a variable, and count on the last one to win. Server-side apply refuses that."""
    pod = dig(document.manifest, *kinds.POD_SPECS.get(kinds.group_kind(document.manifest), ("",)))
    for key in ("initContainers", "containers"):
        containers = dig(pod, key)
        for container in containers if isinstance(containers, list) else []:
            if isinstance(env := dig(container, "env"), list):
                last = {str(dig(variable, "name")): position for position, variable in enumerate(env)}
                container["env"] = [env[position] for position in sorted(last.values())]
    return document
