"""Every parent's children or configuration, and one object's problems."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..._base.data import Manifest, dig, group_of
from ..._base.errors import InputError, SteadyStateError
from ..._base.redaction import shown
from .alertmanager import generator as alertmanager
from .core.objects import GROUP, KubeObject, Problem
from .core.results import Configuration
from .core.scope import Run, Scope
from .core.selection import may_select
from .core.versions import Version
from .parents.validation import checked_spec
from .rules import generator as rules
from .scrape import generator as scrape
from .scrape.kinds import KINDS as SCRAPE_KINDS
from .vmauth import balancer
from .vmauth import generator as vmauth
from .workloads.images import version_of
from .workloads.model import Children
from .workloads.overlay import Overlay
from .workloads.parent import Parent
from .workloads.pod_builder import PodBuilder
from .workloads.render import Outline, children_of, components_in_order, described, identity_of, outline_of


class ParentKind(NamedTuple):
    program: str
    generate: Callable[[Scope, Manifest], Configuration]
    tls_folder: str = ""  # in the pod
    selects: tuple[str, ...] = ()
    validate_selected: Callable[[Scope, Manifest | None], None] = lambda scope, parents_spec: None


def _no_documents(parent: Scope, spec: Manifest) -> Configuration:
    return Configuration.of(parent, [], [])


PARENTS = {
    "VMAgent": ParentKind(
        "vmagent", scrape.generate, "/etc/vmagent-tls/certs", tuple(SCRAPE_KINDS), scrape.validate_selected
    ),
    "VMSingle": ParentKind(
        "vmagent", scrape.generate, "/etc/vm-tls/certs", tuple(SCRAPE_KINDS), scrape.validate_selected
    ),
    "VMAlert": ParentKind("vmalert", rules.generate, "/etc/vmalert-tls/certs", ("VMRule",), rules.validate_selected),
    "VMAlertmanager": ParentKind(
        "alertmanager",
        alertmanager.generate,
        "/etc/alertmanager/tls_assets",
        ("VMAlertmanagerConfig",),
        alertmanager.validate_selected,
    ),
    "VMAuth": ParentKind("vmauth", vmauth.generate, "/opt/vmauth/config", ("VMUser",), vmauth.validate_selected),
    "VMCluster": ParentKind("vmauth", balancer.generate),
    "VLSingle": ParentKind("victoria-logs", _no_documents),
    "VLogs": ParentKind("victoria-logs", _no_documents),
    "VLCluster": ParentKind("vmauth", balancer.generate),
    "VLAgent": ParentKind("vlagent", _no_documents),
    "VTSingle": ParentKind("victoria-traces", _no_documents),
    "VTCluster": ParentKind("vmauth", balancer.generate),
}
SELECTED_KINDS = {kind: parent for parent in PARENTS.values() for kind in parent.selects}
_SELECTOR_PREFIXES = {
    **{name: kind.prefix for name, kind in SCRAPE_KINDS.items()},
    "VMRule": "rule",
    "VMAlertmanagerConfig": "config",
    "VMUser": "user",
}


def is_active(parent: KubeObject) -> bool:
    return dig(parent.spec, "paused") is not True and not parent.metadata.get("deletionTimestamp")


def children(run: Run, chosen: Iterable[KubeObject] | None = None) -> list[Children]:
    """Return one for each chosen parent. By default those are all that are served and active."""
    if run.source is None:
        return []
    parents = _active_parents(run) if chosen is None else list(chosen)
    overlay = Overlay(run.source)
    run = replace(run, source=overlay)
    results: dict[KubeObject, Children] = {}
    scrapers: dict[KubeObject, Outline] = {}
    for parent in parents:
        outline = _outline(parent, run)
        if isinstance(outline, Outline) and any(builder.scrapes for builder in outline.builders):
            scrapers[parent] = outline
        else:
            results[parent] = _children(outline)
        if isinstance(outline, Outline) and (parent in scrapers or not results[parent].configuration.problems):
            overlay.add(parent, outline.self_scrapes)
    results.update(_children_of_scrapers(scrapers, overlay, run))
    return [results[parent] for parent in parents]


def _children_of_scrapers(
    outlines: dict[KubeObject, Outline], overlay: Overlay, run: Run
) -> dict[KubeObject, Children]:
    """A parent that scrapes may fail after others have selected its new self-scrape. Those are then rendered again.

    The parents with new self-scrapes go first, so that one which keeps failing does not cost each run twice the work.
    """
    try:
        changing = {parent for parent in outlines if overlay.is_changed_by(parent)}
    except SteadyStateError as error:
        return {parent: Children(_unreadable(parent, error)) for parent in outlines}
    queue = deque(sorted(outlines, key=lambda parent: parent not in changing))
    results: dict[KubeObject, Children] = {}
    outdated: dict[KubeObject, None] = {}
    while queue:
        parent = queue.popleft()
        results[parent] = _children(_outline(parent, run) if parent in results else outlines[parent])
        outdated.pop(parent, None)
        if results[parent].configuration.problems:
            overlay.withdraw(parent)
            if parent in changing:
                again = [each for each in results if each not in outdated and not results[each].configuration.problems]
                outdated.update(dict.fromkeys(again))
                queue += again
    return results


def _outline(parent: KubeObject, run: Run) -> Outline | Configuration:
    """Return a Configuration only for a parent that has problems."""
    scope, spec = _checked(parent, run)
    try:
        outline = None if scope.faults else outline_of(scope, spec)
    except SteadyStateError as error:
        return _unreadable(parent, error)
    return Configuration.of(scope, [], []) if outline is None or scope.faults else outline


def _children(outline: Outline | Configuration) -> Children:
    if isinstance(outline, Configuration):
        return Children(outline)
    scope = outline.parent.scope
    try:
        result = PARENTS[scope.kube_object.kind].generate(scope, outline.parent.spec)
        return Children(result) if result.problems else children_of(outline, result)
    except SteadyStateError as error:
        return Children(_unreadable(scope.kube_object, error))


def without_clashes(results: Sequence[Children]) -> list[Children]:
    """With no cluster to say whose an object is, the oldest parent that wants a name gets it, and the others fail."""
    taken: dict[tuple[str, str, str], tuple[KubeObject, Manifest]] = {}
    failed = {}
    for result in sorted(results, key=lambda each: (each.configuration.parent.created, each.configuration.parent.key)):
        parent = result.configuration.parent
        wanted = {identity_of(manifest): (parent, manifest) for manifest in result.objects}
        # Several VMAuths may select one VMUser, and then give the same Secret.
        clash = next((key for key in wanted if key in taken and taken[key][1] != wanted[key][1]), None)
        if clash is None:
            taken.update(wanted)
        else:
            fault = f"spec gives the {clash[0]} {clash[2]}, which the {taken[clash][0]} has."
            failed[parent] = Configuration(parent, [Problem(parent.kind, parent.namespace, parent.name, "spec", fault)])
    return [
        Children(failed[each.configuration.parent]) if each.configuration.parent in failed else each for each in results
    ]


def configurations(run: Run) -> list[Configuration]:
    """Return one for each parent that is served, and is neither paused nor being deleted."""
    return [configuration(parent, run) for parent in _active_parents(run)]


def configuration(parent: KubeObject, run: Run) -> Configuration:
    scope, spec = _checked(parent, run)
    if scope.faults or (run.source is None and parent.asks_to_skip_validation):
        return Configuration.of(scope, [], [])
    try:
        if not run.folder_of:  # Files for a host come with no flags.
            described(Parent(scope, spec))
        return PARENTS[parent.kind].generate(scope, spec)
    except SteadyStateError as error:
        return _unreadable(parent, error)


def _active_parents(run: Run) -> list[KubeObject]:
    parents = (parent for kind in PARENTS for parent in (run.source.of_kind(kind) if run.source else ()))
    return [parent for parent in parents if run.settings.serves(parent.namespace) and is_active(parent)]


def _checked(parent: KubeObject, run: Run) -> tuple[Scope, Manifest]:
    kind = PARENTS[parent.kind]
    scope = Scope(parent, run, kind.program)
    spec = checked_spec(scope, lambda spec: _version_of(Parent(scope, spec)))
    scope.tls_folder = f"{run.folder_of(parent)}/tls" if run.folder_of else kind.tls_folder
    scope.denies_files = dig(spec, "arbitraryFSAccessThroughSMs", "deny")
    return scope, spec


def _version_of(parent: Parent) -> Version:
    """Return the version of the program that reads the parent's documents. Of a cluster, that is its balancer."""
    scope = parent.scope
    components = components_in_order(parent)
    if not components or (scope.run.folder_of and scope.program in parent.settings.program_version):
        return scope.version
    return version_of(PodBuilder(parent, components[0]), scope.program)


def _unreadable(parent: KubeObject, error: SteadyStateError) -> Configuration:
    """Going on without what could not be read would drop a selected object that is not at fault."""
    return Configuration(parent, [Problem(parent.kind, parent.namespace, parent.name, "", str(error))])


def problems_of(manifest: Manifest, run: Run, parents: Iterable[KubeObject] = ()) -> list[Problem]:
    """Validate one object, in a run with no source.

    It passes if one of the `parents` that may select it would load it. If there is none, the default image judges.
    """
    kube_object = KubeObject(manifest)
    if group_of(manifest) != GROUP or kube_object.kind not in (*PARENTS, *SELECTED_KINDS):
        kinds = ", ".join([*PARENTS, *SELECTED_KINDS])
        raise InputError(
            f"{shown(kube_object.kind)} {kube_object.key}: only these kinds of {GROUP} are validated: {kinds}."
        )
    if kube_object.kind in PARENTS:
        return configuration(kube_object, run).problems
    kind = SELECTED_KINDS[kube_object.kind]
    judges: list[tuple[Scope, Manifest | None]] = [
        (scope.scope_of(kube_object), spec)
        for scope, spec in (_checked(parent, replace(run, warn=lambda text: None)) for parent in parents)
        if may_select(scope, spec, _SELECTOR_PREFIXES[kube_object.kind], kube_object)
    ]
    for scope, spec in judges or [(Scope(kube_object, run, kind.program, is_parent=False), None)]:
        scope.run = run  # The object's warnings count, unlike those of its parents.
        if not scope.faults:
            kind.validate_selected(scope, spec)
        if not scope.problems:
            break
    return scope.problems


def all_problems(results: Iterable[Configuration]) -> list[Problem]:
    """An object that several parents select has each of its problems once."""
    return list(dict.fromkeys(problem for result in results for problem in result.all_problems))
