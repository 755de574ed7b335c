"""Every parent's configuration, and one object's problems."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..._data import Manifest, dig, group_of
from ..._errors import InputError, SteadyStateError
from ..._redaction import shown
from .alertmanager import generator as alertmanager
from .core.objects import GROUP, Problem, Resource
from .core.results import Configuration
from .core.scope import Run, Scope
from .parents.validation import checked_spec
from .rules import generator as rules
from .scrape import generator as scrape
from .scrape.kinds import KINDS as SCRAPE_KINDS
from .vmauth import balancer
from .vmauth import generator as vmauth


class ParentKind(NamedTuple):
    program: str
    generate: Callable[[Scope, Manifest], Configuration]
    tls_folder: str = ""  # in the pod
    children: tuple[str, ...] = ()
    validate_child: Callable[[Scope], None] = lambda scope: None


PARENTS = {
    "VMAgent": ParentKind(
        "vmagent", scrape.generate, "/etc/vmagent-tls/certs", tuple(SCRAPE_KINDS), scrape.validate_child
    ),
    "VMSingle": ParentKind("vmagent", scrape.generate, "/etc/vm-tls/certs", tuple(SCRAPE_KINDS), scrape.validate_child),
    "VMAlert": ParentKind("vmalert", rules.generate, "", ("VMRule",), rules.validate_child),
    "VMAlertmanager": ParentKind(
        "alertmanager",
        alertmanager.generate,
        "/etc/alertmanager/tls_assets",
        ("VMAlertmanagerConfig",),
        alertmanager.validate_child,
    ),
    "VMAuth": ParentKind("vmauth", vmauth.generate, "/opt/vmauth/config", ("VMUser",), vmauth.validate_child),
    "VMCluster": ParentKind("vmauth", balancer.generate),
    "VLSingle": ParentKind("victoria-logs", lambda parent, spec: Configuration.of(parent, [], [])),
}
CHILDREN = {child: parent for parent in PARENTS.values() for child in parent.children}


def is_active(parent: Resource) -> bool:
    return dig(parent.spec, "paused") is not True and not parent.metadata.get("deletionTimestamp")


def configurations(run: Run) -> list[Configuration]:
    """Return one for each parent that is served, and is neither paused nor being deleted."""
    parents = (parent for kind in PARENTS for parent in (run.source.of_kind(kind) if run.source else ()))
    return [configuration(each, run) for each in parents if run.settings.serves(each.namespace) and is_active(each)]


def configuration(parent: Resource, run: Run) -> Configuration:
    kind = PARENTS[parent.kind]
    scope = Scope(parent, run, kind.program)
    spec = checked_spec(scope)
    if scope.faults or (run.source is None and parent.asks_to_skip_validation):
        return Configuration.of(scope, [], [])
    scope.tls_folder = f"{run.folder_of(parent)}/tls" if run.folder_of else kind.tls_folder
    scope.denies_files = bool(dig(spec, "arbitraryFSAccessThroughSMs", "deny"))
    try:
        return kind.generate(scope, spec)
    except SteadyStateError as error:
        # Going on without what could not be read would drop a child that is not at fault.
        return Configuration(parent, [Problem(parent.kind, parent.namespace, parent.name, "", str(error))])


def problems_of(manifest: Manifest, run: Run) -> list[Problem]:
    """Validate one object alone. The run has no source."""
    resource = Resource(manifest)
    if group_of(manifest) != GROUP or resource.kind not in (*PARENTS, *CHILDREN, "VLogs"):
        kinds = ", ".join([*PARENTS, *CHILDREN])
        raise InputError(f"{shown(resource.kind)} {resource.key}: only these kinds of {GROUP} are validated: {kinds}.")
    if resource.kind in PARENTS:
        return configuration(resource, run).problems
    if resource.kind == "VLogs":
        run.warn(f"{resource}: this kind is retired, and is left alone. Use a VLSingle.")
        return []
    kind = CHILDREN[resource.kind]
    scope = Scope(resource, run, kind.program, is_parent=False)
    if not scope.faults:
        kind.validate_child(scope)
    return scope.problems


def all_problems(results: Iterable[Configuration]) -> list[Problem]:
    """A child that several parents select has each of its problems once."""
    return list(dict.fromkeys(problem for result in results for problem in result.all_problems))
