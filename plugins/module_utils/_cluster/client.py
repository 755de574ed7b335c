"""The verbs of the Kubernetes API, on plain dicts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .._base.data import Manifest, dig
from .._base.quick_dataclass import dataclass
from .discovery import PODS, Discovery, Resource
from .errors import ApiError, KindNotServed
from .host_environment import HostEnvironment
from .settings import Settings, resolve
from .transport import Request, Transport

if TYPE_CHECKING:
    from .._base.label_selectors import Requirement

PAGE_SIZE = 500
LOOKUP_PAGE_SIZE = 200  # Secrets and ConfigMaps can be large, and a page is in memory three times while it is parsed.
# Selects everything. The Operator SDK's proxy answers a list from its cache unless the selector is set-based.
_EVERYTHING = "!steadystate.k8s/never-set"
_LIST_RESTARTS = 3
_WHOLE = "application/json"
_METADATA_ONLY = f"application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{_WHOLE}"


@dataclass(frozen=True)
class Page:
    items: list[Manifest]
    resource_version: str
    is_first: bool = True
    is_last: bool = True


@dataclass(frozen=True)
class Write:
    """Who writes, whether for real, and who hears the server's warnings about it."""

    manager: str
    dry_run: bool = False
    warn: Callable[[str], None] | None = None

    @property
    def query(self) -> dict[str, str]:
        return {"fieldManager": self.manager, "fieldValidation": "Strict", "dryRun": "All" if self.dry_run else ""}


class Cluster:
    """Safe to share between threads."""

    def __init__(self, settings: Settings, warn: Callable[[str], None]) -> None:
        for warning in settings.context.warnings:
            warn(warning)
        self.transport = Transport(settings, warn)
        self.discovery = Discovery(self.transport, settings.host_environment.run_folder)
        self.default_namespace = settings.context.namespace
        self.run_folder = settings.host_environment.run_folder
        self.operator_resource = settings.operator_resource

    def resource(self, api_version: str, kind: str) -> Resource:
        """Return the kind's resource, or raise KindNotServed. `discovery.find` returns None instead."""
        resource = self.discovery.find(api_version, kind)
        if resource is None:
            raise KindNotServed(api_version, kind)
        return resource

    def version(self) -> str:
        return str(self.version_info().get("gitVersion", ""))

    def version_info(self) -> Manifest:
        info: Manifest = self.transport.call(Request("GET", "/version", resource="version"))
        return info

    def own_user(self) -> Manifest:
        """Everyone may ask who they are. The review stores nothing, and is sent as a dry run to say so."""
        review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        path = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
        request = Request("POST", path, {"dryRun": "All"}, review, resource="selfsubjectreviews")
        user: Manifest = dig(self.transport.call(request), "status", "userInfo", default={})
        return user

    def get(self, resource: Resource, namespace: str | None, name: str) -> Manifest | None:
        try:
            return self._call("GET", resource, resource.path(namespace, name))
        except ApiError as error:
            if error.code != 404:
                raise
            return None

    def get_current(
        self, resource: Resource, namespace: str | None, name: str, metadata_only: bool = False
    ) -> Manifest | None:
        """Like `get`, but past the Operator SDK's cache, which lags behind writes. Use it after a conflict."""
        try:
            items = self.list(
                resource, namespace, field_selector=name_selector(name), metadata_only=metadata_only
            ).items
        except ApiError as error:
            if error.code not in (400, 403, 404, 405):
                raise
            return self.get(resource, namespace, name)
        return next((item for item in items if item["metadata"]["name"] == name), None)

    def pages(
        self,
        resource: Resource,
        namespace: str | None = None,
        label_selector: str = "",
        field_selector: str = "",
        first_limit: int = PAGE_SIZE,
        metadata_only: bool = False,
        is_quiet: bool = False,
    ) -> Iterator[Page]:
        """Yield a list page by page. If its continue token expires it starts over, with a page that `is_first`.

        With `is_quiet`, the user does not hear that a kind which they never named is deprecated.
        """
        warn = (lambda text: None) if is_quiet else None
        accept = _METADATA_ONLY if metadata_only else _WHOLE
        selectors = _selectors(label_selector, field_selector)
        return self._pages(resource, namespace, selectors, first_limit, PAGE_SIZE, accept=accept, warn=warn)

    def _pages(
        self,
        resource: Resource,
        namespace: str | None,
        selectors: Mapping[str, str],
        first_limit: int,
        later_limit: int,
        **request: Any,
    ) -> Iterator[Page]:
        token, restarts = "", 0
        while True:
            query = {**selectors, "limit": later_limit if token else first_limit, "continue": token}
            try:
                answer = self._call("GET", resource, resource.path(namespace), query=query, **request)
            except ApiError as error:
                if error.code != 410 or restarts == _LIST_RESTARTS:
                    raise
                token, restarts = "", restarts + 1
                continue
            items, metadata = answer.get("items") or [], answer.get("metadata") or {}
            for item in items:
                item["apiVersion"], item["kind"] = resource.api_version, resource.kind
            is_first, token = not token, metadata.get("continue", "")
            yield Page(items, metadata.get("resourceVersion", ""), is_first, is_last=not token)
            if not token:
                return

    def pages_for_lookup(self, resource: Resource, namespace: str | None, field_selector: str = "") -> Iterator[Page]:
        """List in place of many gets. The caller names each object that it uses to `note_interest`."""
        return self._pages(resource, namespace, _selectors("", field_selector), LOOKUP_PAGE_SIZE, LOOKUP_PAGE_SIZE)

    def get_unwatched(self, resource: Resource, namespace: str | None, name: str) -> Manifest | None:
        """Get an object that may not be watched. The daemon sees a change of it only in its next run."""
        return Cluster.get(self, resource, namespace, name)

    def note_interest(self, resource: Resource, namespace: str | None, name: str) -> None:
        """Say that the run depends on an object, which the daemon then watches. A get or a list says so by itself."""

    def note_selection(
        self, resource: Resource, namespace: str | None, selector: Sequence[Requirement], listed: Iterable[Manifest]
    ) -> None:
        """Say that of a list, the run uses only what the noted selectors match and what it names to `note_interest`."""

    def list(
        self,
        resource: Resource,
        namespace: str | None = None,
        label_selector: str = "",
        field_selector: str = "",
        metadata_only: bool = False,
    ) -> Page:
        """Return the whole list, of one namespace or of all, as of one resource version."""
        items: list[Manifest] = []
        version = ""
        for page in self.pages(resource, namespace, label_selector, field_selector, metadata_only=metadata_only):
            if page.is_first:
                items, version = [], page.resource_version
            items += page.items
        return Page(items, version)

    def watch(
        self,
        resource: Resource,
        namespace: str | None,
        resource_version: str,
        seconds: int,
        label_selector: str = "",
        field_selector: str = "",
        metadata_only: bool = False,
    ) -> Iterator[Manifest]:
        """Yield events, bookmarks included, until the server ends the watch. An expired version raises ApiError 410."""
        query = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": resource_version,
            "timeoutSeconds": seconds,
        }
        query.update(labelSelector=label_selector, fieldSelector=field_selector)
        accept = _METADATA_ONLY.replace("MetadataList", "Metadata") if metadata_only else _WHOLE
        request = Request("GET", resource.path(namespace), query, accept=accept, resource=resource.plural)
        for event in self.transport.stream(request, seconds):
            if event["type"] == "ERROR":
                raise ApiError(event["object"].get("code", 500), event["object"])
            yield event

    def create(self, resource: Resource, manifest: Manifest, write: Write) -> Manifest:
        return self._write("POST", resource, resource.path(manifest["metadata"].get("namespace")), write, manifest)

    def update(self, resource: Resource, manifest: Manifest, write: Write) -> Manifest:
        """Replace the object, provided that it still has the manifest's resourceVersion."""
        return self._write("PUT", resource, _path_of(resource, manifest), write, manifest)

    def apply(self, resource: Resource, manifest: Manifest, write: Write, force: bool = True) -> Manifest:
        query = {**write.query, "force": str(force).lower()}
        content_type = "application/apply-patch+yaml"
        path = _path_of(resource, manifest)
        return self._call(
            "PATCH", resource, path, query=query, body=manifest, content_type=content_type, warn=write.warn
        )

    def patch(self, resource: Resource, live: Manifest, patch: Any, write: Write, subresource: str = "") -> Manifest:
        """Send a merge patch, or a JSON patch if given a list. A resourceVersion in it makes it conditional."""
        content_type = "application/merge-patch+json" if isinstance(patch, dict) else "application/json-patch+json"
        path = _path_of(resource, live) + (f"/{subresource}" if subresource else "")
        return self._write("PATCH", resource, path, write, patch, content_type=content_type)

    def send_delete(self, resource: Resource, live: Manifest, write: Write, orphan: bool) -> None:
        """Delete with uid and resourceVersion preconditions. Only the engine's gate may call this."""
        preconditions = {key: live["metadata"].get(key) for key in ("uid", "resourceVersion")}
        # The server ignores the query of a DELETE that has a body; the query is there for audit logs.
        body = {
            "preconditions": preconditions,
            "propagationPolicy": "Orphan" if orphan else "Background",
            "dryRun": ["All"] if write.dry_run else [],
        }
        query = {"dryRun": write.query["dryRun"]}
        self._call("DELETE", resource, _path_of(resource, live), query=query, body=body, warn=write.warn)

    def send_eviction(self, pod: Manifest, write: Write) -> None:
        """Evict with a uid precondition. Only the engine's gate may call this."""
        metadata = pod["metadata"]
        body = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": metadata["name"], "namespace": metadata["namespace"]},
            "deleteOptions": {"preconditions": {"uid": metadata["uid"]}},
        }
        self._write("POST", PODS, f"{_path_of(PODS, pod)}/eviction", write, body)

    def is_predicted(self, resource: Resource, manifest: Manifest) -> bool:
        """Whether what is read of the object is what an earlier task in check mode would have left."""
        return False

    def note_unsent(self, resource: Resource, before: Manifest | None, after: Manifest | None, manager: str) -> None:
        """Say what a write does to an object. In check mode the later tasks of the run then see that."""

    def close(self) -> None:
        self.transport.close()

    def _write(self, method: str, resource: Resource, path: str, write: Write, body: Any, **request: Any) -> Manifest:
        return self._call(method, resource, path, query=write.query, body=body, warn=write.warn, **request)

    def _call(self, method: str, resource: Resource, path: str, **request: Any) -> Manifest:
        answer: Manifest = self.transport.call(Request(method, path, resource=resource.plural, **request))
        return answer


def connect(
    options: Mapping[str, Any],
    warn: Callable[[str], None],
    environ: Mapping[str, str] | None = None,
    host_environment: HostEnvironment | None = None,
) -> Cluster:
    """Check the connection options and load the credentials. No request is made yet."""
    return Cluster(resolve(options, environ or {}, host_environment), warn)


def name_selector(name: str) -> str:
    """Return the field selector that matches one name."""
    return "metadata.name=" + name.replace("\\", "\\\\").replace(",", "\\,").replace("=", "\\=")


def version_guard(manifest: Manifest) -> Manifest:
    """Return the step that makes a JSON patch conditional on the manifest's resourceVersion."""
    return {"op": "replace", "path": "/metadata/resourceVersion", "value": manifest["metadata"]["resourceVersion"]}


def _selectors(label_selector: str, field_selector: str) -> dict[str, str]:
    return {"labelSelector": ",".join(filter(None, [label_selector, _EVERYTHING])), "fieldSelector": field_selector}


def _path_of(resource: Resource, manifest: Manifest) -> str:
    return resource.path(manifest["metadata"].get("namespace"), manifest["metadata"]["name"])
