"""The configuration of a VMAlertmanager."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from ...._base.data import Manifest
from ...._base.field_tables import each, object_of, rows, then
from ..core.admission import Candidate, admit
from ..core.loaded import Loaded, own_holder
from ..core.own_text import check_no_key_is_repeated
from ..core.references import REFERENCE, mounted_value, read_bytes
from ..core.results import Configuration, Document, base_name
from ..core.scope import Scope
from ..core.selection import select
from ..languages.matchers import matchers_fault
from .base import Base, read_base
from .named_files import check_template
from .origins import KIND, origins_of, stored_in
from .routes import MATCHERS
from .selected_configs import SPEC, candidate_as_loaded, candidate_of, namespace_matchers
from .server_tables import SERVER_SECTIONS

KEY = "alertmanager.yaml.gz"
_BLACKHOLE = "blackhole"
_DEFAULT = {"global": {"resolve_timeout": "5m"}, "route": {"receiver": _BLACKHOLE}, "receivers": [{"name": _BLACKHOLE}]}
_SERVER_KEYS = {"webConfig": "webserver_config.yaml", "gossipConfig": "gossip_config.yaml"}


def _template(reference: Manifest, scope: Scope) -> Manifest:
    """A pod mounts the ConfigMap. Offline there is no pod, so the key becomes a file beside the TLS files."""
    if scope.run.folder_of:
        content = read_bytes("ConfigMap", reference, scope, trims=False)
    else:
        content = mounted_value("ConfigMap", reference, scope)
    if content is None:
        return reference
    if scope.run.folder_of:
        scope.extra_files[f"templates/{reference['name']}/{reference['key']}"] = content
    check_template(reference["name"], reference["key"], content, scope)
    return reference


_FIELDS = object_of(
    {
        **SERVER_SECTIONS,
        **rows("templates", each(then(REFERENCE, _template))),
        **rows("enforcedTopRouteMatchers", MATCHERS),
    },
    is_partial=True,
)


def generate(parent: Scope, spec: Manifest) -> Configuration:
    fields = _FIELDS(spec, parent)
    if any(matchers_fault(each, parent.version.release) for each in namespace_matchers(spec, "x")):
        parent.refuse("cannot be the label of a matcher.", "enforcedNamespaceLabel")
    base = read_base(parent, spec)
    name = f"{base_name(parent.kube_object, spec)}-config"
    loaded = Loaded(parent, [KIND], lambda: stored_in(own_holder(parent, "Secret", name), KEY, parent.run.writer), name)
    selected_objects = select(parent, spec, KIND, "config", loaded)
    if parent.faults:
        return Configuration.of(parent, [], [])
    writer = parent.run.writer
    sections = [
        Document("Secret", name, key, fields[field], writer.text(fields[field]))
        for field, key in _SERVER_KEYS.items()
        if field in fields
    ]

    @lru_cache(maxsize=1)
    def document(admitted: tuple[Candidate, ...]) -> Document:
        if candidates or "templates" in fields or "tracingConfig" in fields:
            data = _merged(base, admitted, fields, parent)
            return Document("Secret", name, KEY, data, origins_of(admitted) + writer.text(data), True)
        if not base.data:
            return Document("Secret", name, KEY, _DEFAULT, writer.text(_DEFAULT), True)
        with parent.at(base.field):
            check_no_key_is_repeated(base.text, parent)
        if "route" not in base.shape:
            data = _merged(base, admitted, fields, parent)
            parent.warn("has no route, so it gets one that sends nothing.", base.field)
            return Document("Secret", name, KEY, data, origins_of(admitted) + writer.text(data), True)
        return Document("Secret", name, KEY, base.data, base.text, True)

    candidates = [
        candidate_of(parent.scope_of(selected), parent, spec, base.shape.get("global", {}))
        for selected in selected_objects
    ]
    candidates = loaded.completed(candidates, candidate_as_loaded)
    reserved = [
        *(("receivers", each) for each in base.receivers),
        *(("time_intervals", each) for each in base.intervals),
    ]
    admitted = admit(
        parent,
        candidates,
        loaded.rank,
        reserved,
        lambda chosen: sum(len(each.content) for each in (document(tuple(chosen)), *sections)),
    )
    loaded.check_unnamed(len(document(tuple(admitted)).data.get("receivers") or ()))
    base.check_routes(parent, _names(admitted, "receivers"), _names(admitted, "time_intervals"))
    return Configuration.of(parent, [document(tuple(admitted)), *sections], [each.scope for each in candidates])


def validate_selected(scope: Scope, parents_spec: Manifest | None) -> None:
    SPEC(scope.kube_object.spec, scope)


def _names(admitted: Sequence[Candidate], key: str) -> list[str]:
    return [item["name"] for each in admitted for item in each.items.get(key, ())]


def _merged(base: Base, admitted: Sequence[Candidate], fields: Manifest, parent: Scope) -> Manifest:
    data = dict(base.data)
    if data.get("route") is None:
        data["route"] = {"receiver": _BLACKHOLE}
        if _BLACKHOLE not in base.receivers:
            data["receivers"] = [*(data.get("receivers") or ()), {"name": _BLACKHOLE}]
    if routes := [each.items["route"] for each in admitted if "route" in each.items]:
        data["route"] = {**data["route"], "routes": [*(data["route"].get("routes") or ()), *routes]}
    for key in ("receivers", "inhibit_rules", "time_intervals"):
        if added := [item for each in admitted for item in each.items.get(key, ())]:
            data[key] = [*(data.get(key) or ()), *added]
    data["templates"] = _templates(data.get("templates") or [], fields.get("templates", []), parent)
    if "tracingConfig" in fields:
        data["tracing"] = fields["tracingConfig"]
    return data


def _templates(of_base: list[str], references: Sequence[Manifest], parent: Scope) -> list[str]:
    folder = parent.run.folder_of(parent.kube_object) if parent.run.folder_of else "/etc/vm"
    paths = list(of_base)
    for reference in references:
        path = f"{folder}/templates/{reference['name']}/{reference['key']}"
        if path in paths:
            continue
        if reference["key"] in paths:
            paths[paths.index(reference["key"])] = path
        else:
            paths.append(path)
    return paths
