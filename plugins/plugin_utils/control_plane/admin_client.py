"""An administrator's client for setting up and checking the cluster. It shares no code with the collection."""

from __future__ import annotations

import contextlib
import json
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import yaml

from .processes import eventually

with contextlib.suppress(ImportError):  # The keeper reports a missing library.
    import urllib3

Manifest = dict[str, Any]
PRODUCT_USER = "steadystate"
ADMIN_USER = "test-admin"


class Refused(Exception):
    def __init__(self, code: int, text: str) -> None:
        super().__init__(f"{code}: {text}")
        self.code = code


@dataclass(frozen=True)
class Request:
    """A line of the audit log."""

    user: str
    verb: str
    uri: str
    resource: str
    namespace: str
    time: float

    @property
    def is_dry_run(self) -> bool:
        return "dryRun=All" in self.uri

    @property
    def is_write(self) -> bool:
        return self.verb not in ("get", "list", "watch") and not self.is_dry_run


def ref(api_version: str, kind: str, name: str, namespace: str | None = None) -> Manifest:
    """Return just enough of a manifest to name an object."""
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata}


def read_manifests(path: Path) -> list[Manifest]:
    # CRDs hold a bare `=`, which PyYAML takes for a YAML 1.1 type that it cannot construct.
    loader = type("Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
    loader.add_constructor("tag:yaml.org,2002:value", lambda self, node: node.value)  # type: ignore[attr-defined]
    return [document for document in yaml.load_all(path.read_bytes(), loader) if document]


class AdminClient:
    def __init__(self, url: str, token: str, ca_cert: Path, audit_log: Path, kubectl: Sequence[object]) -> None:
        self._url = url
        self._token = token
        self._pool = urllib3.PoolManager(ca_certs=str(ca_cert), maxsize=8, retries=False, timeout=60)
        self._audit_log = audit_log
        self._kubectl = [str(word) for word in kubectl]
        self._resources: dict[tuple[str, str], Manifest] = {}

    def request(
        self, method: str, path: str, body: Any = None, content_type: str = "application/json", **query: str
    ) -> Any:
        response = self._pool.request(
            method,
            f"{self._url}{path}?{urlencode(query)}",
            body=None if body is None else json.dumps(body),
            headers={"Authorization": f"Bearer {self._token}", "Content-Type": content_type},
        )
        if response.status >= 400:
            raise Refused(response.status, response.data.decode())
        return (
            json.loads(response.data) if "json" in response.headers.get("Content-Type", "") else response.data.decode()
        )

    def watch(self, path: str, since: str = "0") -> Iterator[Manifest]:
        """Yield an event for each object of a collection, unless `since` is given, and then one for each change."""
        response = self._pool.request(
            "GET",
            f"{self._url}{path}?watch=true&resourceVersion={since}",
            headers={"Authorization": f"Bearer {self._token}"},
            preload_content=False,
            timeout=urllib3.Timeout(connect=60, read=None),
        )
        if response.status >= 400:
            raise Refused(response.status, response.data.decode())
        rest = b""
        with contextlib.closing(response):
            for chunk in response.stream():
                *lines, rest = (rest + chunk).split(b"\n")
                yield from map(json.loads, lines)

    def answers(self, path: str) -> bool:
        try:
            self.request("GET", path)
        except (Refused, urllib3.exceptions.HTTPError):
            return False
        return True

    def get(self, manifest: Manifest) -> Any:
        """Return the live object, or None."""
        try:
            return self.request("GET", self.path(manifest))
        except Refused as error:
            if error.code != 404:
                raise
            return None

    def list(self, api_version: str, kind: str, namespace: str | None = None, **query: str) -> Any:
        items = self.request("GET", self.path(ref(api_version, kind, "", namespace)), **query)["items"]
        return [{"apiVersion": api_version, "kind": kind, **item} for item in items]

    def create(self, manifest: Manifest, manager: str = ADMIN_USER, **query: str) -> Any:
        return self.request("POST", self.path(manifest, named=False), manifest, fieldManager=manager, **query)

    def apply(self, manifest: Manifest, manager: str = ADMIN_USER, **query: str) -> Any:
        content_type = "application/apply-patch+yaml"
        return self.request(
            "PATCH", self.path(manifest), manifest, content_type, fieldManager=manager, force="true", **query
        )

    def patch(self, manifest: Manifest, patch: Any, manager: str = ADMIN_USER, subresource: str = "") -> Any:
        """Send a merge patch, or a JSON patch when given a list."""
        content_type = "application/merge-patch+json" if isinstance(patch, dict) else "application/json-patch+json"
        path = self.path(manifest) + (f"/{subresource}" if subresource else "")
        return self.request("PATCH", path, patch, content_type, fieldManager=manager)

    def delete(self, manifest: Manifest) -> None:
        self.request("DELETE", self.path(manifest), {"gracePeriodSeconds": 0, "propagationPolicy": "Background"})

    def kubectl(self, *arguments: str, stdin: str | None = None) -> str:
        done = subprocess.run([*self._kubectl, *arguments], input=stdin, capture_output=True, text=True, check=False)
        if done.returncode:
            raise Refused(done.returncode, done.stderr)
        return done.stdout

    def install_crds(self, *files: Path) -> None:
        crds = [self.apply(crd) for file in files for crd in read_manifests(file)]
        for spec in (crd["spec"] for crd in crds):
            version = next(version["name"] for version in spec["versions"] if version["storage"])
            wanted = (f"{spec['group']}/{version}", spec["names"]["kind"])
            eventually(lambda wanted=wanted: self._discover(*wanted), f"{wanted} to be served")  # type: ignore[misc]

    def account(self, namespace: str, name: str, rules: Sequence[Manifest] = (), cluster_wide: bool = False) -> str:
        """Create a ServiceAccount that is granted `rules`, and return its token."""
        self.apply(ref("v1", "ServiceAccount", name, namespace))
        if rules:
            self.grant(namespace, name, rules, None if cluster_wide else namespace)
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{name}/token"
        return str(self.request("POST", path, {"spec": {"expirationSeconds": 7200}})["status"]["token"])

    def grant(self, namespace: str, account: str, rules: Sequence[Manifest], where: str | None) -> None:
        """Grant `rules` to a ServiceAccount, in the namespace `where` or cluster-wide."""
        group = "rbac.authorization.k8s.io"
        kind = "Role" if where else "ClusterRole"
        name = f"{namespace}-{account}"
        self.apply({**ref(f"{group}/v1", kind, name, where), "rules": [*rules]})
        subject = {"kind": "ServiceAccount", "name": account, "namespace": namespace}
        role = {"apiGroup": group, "kind": kind, "name": name}
        self.apply({**ref(f"{group}/v1", f"{kind}Binding", name, where), "subjects": [subject], "roleRef": role})
        eventually(lambda: self.allows(namespace, account, rules[0], where), "the grant to count")

    def allows(self, namespace: str, account: str, rule: Manifest, where: str | None) -> bool:
        resource, subresource = [*rule["resources"][0].split("/"), ""][:2]
        attributes = {
            "verb": rule["verbs"][0],
            "group": rule["apiGroups"][0],
            "resource": resource,
            "subresource": subresource,
        }
        attributes.update(namespace=where or "", name=rule.get("resourceNames", [""])[0])
        spec = {"user": f"system:serviceaccount:{namespace}:{account}", "resourceAttributes": attributes}
        return bool(
            self.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec})["status"][
                "allowed"
            ]
        )

    @contextmanager
    def audit(self) -> Iterator[Sequence[Request]]:
        """Yield a list that holds, after the block, all requests except this client's and the control plane's."""
        requests: list[Request] = []
        start = self._audit_log.stat().st_size if self._audit_log.exists() else 0
        yield requests
        if self._audit_log.exists():
            with open(self._audit_log, "rb") as log:
                log.seek(start)
                requests.extend(_request(json.loads(line)) for line in log if line.endswith(b"\n"))

    @contextmanager
    def expect_no_writes(self) -> Iterator[Sequence[Request]]:
        with ExitStack() as stack:
            requests = stack.enter_context(self.audit())
            yield requests
        if writes := [f"{request.verb} {request.uri}" for request in requests if request.is_write]:
            raise AssertionError(f"Expected no write, but the audit log has {writes}")

    def path(self, manifest: Manifest, named: bool = True) -> str:
        api_version = manifest["apiVersion"]
        metadata = manifest["metadata"]
        resource = self._resources.get((api_version, manifest["kind"])) or self._discover(api_version, manifest["kind"])
        if not resource:
            raise Refused(404, f"{api_version} {manifest['kind']} is not served")
        scope = f"/namespaces/{metadata['namespace']}" if resource["namespaced"] and metadata.get("namespace") else ""
        name = f"/{metadata['name']}" if named and metadata.get("name") else ""
        return f"{_root(api_version)}{scope}/{resource['name']}{name}"

    def _discover(self, api_version: str, kind: str) -> Manifest | None:
        if self.answers(_root(api_version)):
            for resource in self.request("GET", _root(api_version))["resources"]:
                if "/" not in resource["name"]:
                    self._resources[api_version, resource["kind"]] = resource
        return self._resources.get((api_version, kind))


def _root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def _request(event: Manifest) -> Request:
    target = event.get("objectRef", {})
    return Request(
        user=event["user"].get("username", ""),
        verb=event["verb"],
        uri=event["requestURI"],
        resource=target.get("resource", ""),
        namespace=target.get("namespace", ""),
        time=datetime.fromisoformat(event["requestReceivedTimestamp"]).timestamp(),
    )
