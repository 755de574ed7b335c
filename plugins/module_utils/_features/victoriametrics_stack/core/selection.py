"""The objects that a parent selects."""

from __future__ import annotations

from collections.abc import Collection

from ...._base.data import Manifest, some_of
from .loaded import Loaded
from .objects import Forbidden, KubeObject, Source
from .scope import Scope
from .selectors import SELECTOR, matches, selects_any

_NAME_LABEL = "kubernetes.io/metadata.name"


def select(parent: Scope, spec: Manifest, kind: str, prefix: str, loaded: Loaded) -> list[KubeObject]:
    """Return the selected objects of one kind, sorted. `prefix` starts the names of the parent's two selectors."""
    selector, namespace_selector = _selectors_of(parent, spec, prefix)
    source, settings, own = parent.run.source, parent.run.settings, parent.kube_object.namespace
    if parent.faults or source is None or not selects_any(spec, prefix):
        return []
    is_in_own = namespace_selector is None and selector is not None
    parent.run.platform.note_selection(kind, own if is_in_own else None, selector or {})
    matching = [
        each
        for each in source.of_kind(kind)
        if not each.metadata.get("deletionTimestamp") and matches(selector or {}, each.labels)
    ]
    unread = set(source.unread(kind))
    namespaces = set(filter(settings.serves, {each.namespace for each in matching} | unread))
    undecided: set[str] = set()
    if namespace_selector is not None:
        namespaces, undecided = _chosen_namespaces(namespace_selector, namespaces, source)
    elif is_in_own:
        namespaces &= {own}
    if not settings.trusts(own):
        parent.beyond_trust += [each for each in matching if each.namespace in namespaces and each.namespace != own]
        if settings.trusted_namespaces is not None:
            namespaces, undecided = namespaces & {own}, undecided & {own}
        else:  # Until someone has decided, nothing that is loaded goes for lack of trust.
            namespaces &= unread | {own}
    _note_gaps(parent, kind, unread & (namespaces | undecided), undecided, loaded)
    return [
        each for each in matching if each.namespace in namespaces or (each.namespace in undecided and loaded.has(each))
    ]


def may_select(parent: Scope, spec: Manifest, prefix: str, selected: KubeObject) -> bool:
    """With no source, a namespace's labels are not known, so a selector of those may match."""
    selector, namespace_selector = _selectors_of(parent, spec, prefix)
    if parent.faults or not selects_any(spec, prefix) or not matches(selector or {}, selected.labels):
        return False
    own = parent.kube_object.namespace
    if not parent.run.settings.trusts(own) or (namespace_selector is None and selector is not None):
        return selected.namespace == own
    return matches(_terms_on_name(namespace_selector or {}), {_NAME_LABEL: selected.namespace})


def _note_gaps(parent: Scope, kind: str, unread: Collection[str], undecided: Collection[str], loaded: Loaded) -> None:
    if unread:
        loaded.keep(kind, unread)
        parent.note(f"What it has loaded from {some_of(sorted(unread))} stays, since the run could not list there.")
    if undecided:
        names = some_of(sorted(undecided))
        parent.note(
            f"It selects nothing new in {names}, since the run lacks the right to get namespaces for their labels."
        )


def _selectors_of(parent: Scope, spec: Manifest, prefix: str) -> tuple[Manifest | None, Manifest | None]:
    return _selector_at(f"{prefix}Selector", spec, parent), _selector_at(f"{prefix}NamespaceSelector", spec, parent)


def _selector_at(key: str, spec: Manifest, parent: Scope) -> Manifest | None:
    with parent.at(key):
        return SELECTOR(spec[key], parent) if key in spec else None


def _chosen_namespaces(selector: Manifest, names: Collection[str], source: Source) -> tuple[set[str], set[str]]:
    """Return those that match, and those that may. The terms on a namespace's name need no read."""
    by_name = _terms_on_name(selector)
    possible = {name for name in names if matches(by_name, {_NAME_LABEL: name})}
    if all(len(selector.get(part, ())) == len(terms) for part, terms in by_name.items()):
        return possible, set()
    chosen, undecided = set(), set()
    for name in sorted(possible):
        try:
            namespace = source.get("Namespace", "default", name)
        except Forbidden:
            undecided.add(name)
        else:
            if matches(selector, {**(namespace.labels if namespace else {}), _NAME_LABEL: name}):
                chosen.add(name)
    return chosen, undecided


def _terms_on_name(selector: Manifest) -> Manifest:
    return {
        "matchLabels": {key: value for key, value in selector.get("matchLabels", {}).items() if key == _NAME_LABEL},
        "matchExpressions": [term for term in selector.get("matchExpressions", ()) if term["key"] == _NAME_LABEL],
    }
