"""What one VMAlertmanagerConfig adds to the base."""

from __future__ import annotations

from ...._base.data import Manifest
from ...._base.field_tables import FILLED, each, object_of, rows, with_unique_names
from ..core.admission import Candidate, UniqueKey
from ..core.scope import Scope
from ..core.yaml_text import parse_yaml
from .inheritance import check_inheritance
from .intervals import TIME_INTERVAL
from .named_files import check_named_files
from .receiver_tables import RECEIVERS
from .routes import INTERVAL_KEYS, MATCHERS, SELECTED_ROUTE, all_routes, check_names

_NAME_IS_TAKEN = "gives a prefixed name that the base or another VMAlertmanagerConfig already has."
SECTIONS = ("route", "receivers", "inhibit_rules", "time_intervals")


def _check_route(source: Manifest, spec: Manifest, scope: Scope) -> None:
    receivers, intervals = ({item["name"] for item in spec.get(key, ())} for key in ("receivers", "time_intervals"))
    with scope.at("route"):
        check_names(spec.get("route", {}), receivers, intervals, scope)


_INHIBIT_RULE = object_of({**rows("source_matchers target_matchers", MATCHERS), **rows("equal", each(FILLED))})
SPEC = object_of(
    {
        **rows("route", SELECTED_ROUTE),
        **rows("receivers", with_unique_names(object_of({**rows("name", FILLED), **RECEIVERS}, "name"))),
        **rows("inhibit_rules", each(_INHIBIT_RULE)),
        **rows("time_intervals", with_unique_names(TIME_INTERVAL)),
    },
    finish=[_check_route],
)


def candidate_of(scope: Scope, parent: Scope, parent_spec: Manifest, defaults: Manifest) -> Candidate:
    """Its `items` is the converted spec, with prefixed names and the parent's matchers."""
    candidate = Candidate(scope)
    spec = {} if scope.faults else SPEC(scope.kube_object.spec, scope)
    if not scope.faults:
        check_inheritance(spec.get("receivers", []), defaults, scope)
        check_named_files(spec.get("receivers", []), scope, parent, parent_spec)
    if scope.faults:
        return candidate
    prefix = f"{scope.kube_object.namespace}-{scope.kube_object.name}-"
    for key in ("receivers", "time_intervals"):
        for item in spec.get(key, ()):
            item["name"] = prefix + item["name"]
    confinement = namespace_matchers(parent_spec, scope.kube_object.namespace)
    for rule in spec.get("inhibit_rules", ()) if confinement else ():
        rule.update({key: rule.get(key, []) + confinement for key in ("source_matchers", "target_matchers")})
    if "route" in spec:
        _finish_route(spec["route"], prefix, confinement, parent_spec)
    candidate.items = spec
    candidate.unique_keys = _unique_keys(spec)
    candidate.write({section: item} for section in SECTIONS for item in items_of(spec, section))
    return candidate


def candidate_as_loaded(scope: Scope, texts: list[str]) -> Candidate:
    spec: Manifest = {}
    for entry in parse_yaml("".join(texts)) or ():
        [(section, item)] = entry.items()
        spec[section] = item if section == "route" else [*spec.get(section, ()), item]
    return Candidate(scope, spec, texts, _unique_keys(spec))


def items_of(spec: Manifest, section: str) -> list[Manifest]:
    items = spec.get(section, [])
    return items if isinstance(items, list) else [items]


def _unique_keys(spec: Manifest) -> list[UniqueKey]:
    return [
        UniqueKey((key, item.get("name")), _NAME_IS_TAKEN, (key, index, "name"))
        for key in ("receivers", "time_intervals")
        for index, item in enumerate(spec.get(key, ()))
    ]


def namespace_matchers(parent_spec: Manifest, namespace: str) -> list[str]:
    label = parent_spec.get("enforcedNamespaceLabel") or "namespace"
    return [] if parent_spec.get("disableNamespaceMatcher") else [f'{label} = "{namespace}"']


def _finish_route(top: Manifest, prefix: str, confinement: list[str], parent_spec: Manifest) -> None:
    for path, route in all_routes(top):
        if "receiver" in route:
            route["receiver"] = prefix + route["receiver"]
        route.update({key: [prefix + name for name in route[key]] for key in INTERVAL_KEYS if key in route})
    if not parent_spec.get("disableRouteContinueEnforce"):
        top["continue"] = True
    if matchers := top.get("matchers", []) + confinement + parent_spec.get("enforcedTopRouteMatchers", []):
        top["matchers"] = matchers
