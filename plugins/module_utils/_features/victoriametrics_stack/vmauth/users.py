"""One VMUser: its item of `users`, and its credential Secret."""

from __future__ import annotations

import base64
import string
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ...._base.data import Manifest, dig, is_object_name
from ...._base.field_tables import (
    ANYTHING,
    FLAG,
    NUMBER,
    TEXT,
    TEXT_MAP,
    TEXTS,
    at_most_one,
    checked,
    each,
    filled,
    map_of,
    object_of,
    rows,
    snake,
    then,
    unwritten,
)
from ..core.admission import Candidate, UniqueKey
from ..core.fields import in_language, needing
from ..core.marks import SecretText
from ..core.objects import RESERVED_PREFIXES, KubeObject, stored_value
from ..core.references import FILLED_SECRET, find, secret_that
from ..core.results import base_name
from ..core.scope import Scope
from ..core.yaml_text import parse_yaml
from ..languages.pem import public_key_fault
from ..languages.regexes import unanchored_fault
from ..languages.urls import scheme_fault
from .placeholders import check_jwt_placeholders
from .routes import METRIC_LABELS, OPTIONS, add_routes, check_retry_codes, routes_of

_PASSWORD_LENGTH = 32
# It does not say which, since that would tell one tenant another's password.
_CLASH = "has the credentials of another VMUser."


class User(NamedTuple):
    item: Manifest
    secret: Manifest | None


def _tenant_fault(number: int) -> str | None:
    return None if 0 <= number < 2**32 else f"must be from 0 to {2**32 - 1}."


def _finish_jwt(source: Manifest, jwt: Manifest, scope: Scope) -> None:
    if keys := jwt.pop("public_keys", []) + jwt.pop("public_key_refs", []):
        jwt["public_keys"] = keys
    if len({"skip_verify", "public_keys", "oidc"} & set(jwt)) != 1:
        scope.refuse("needs exactly one of skipVerify, public keys and oidc.")
    for key in ("oidc", "match_claims", "default_vm_access_claim"):
        if key in jwt:
            scope.needs(f"jwt.{key}")


_JWT_ACCESS = object_of(
    {
        **snake("metricsAccountID metricsProjectID logsAccountID logsProjectID", checked(_tenant_fault, NUMBER)),
        **snake("metricsExtraFilters metricsExtraLabels logsExtraFilters logsExtraStreamFilters", TEXTS),
    }
)
_JWT = object_of(
    {
        **snake("skipVerify", FLAG),
        **snake("publicKeys", each(checked(public_key_fault, even_if_empty=True))),
        **snake("publicKeyRefs", each(secret_that(public_key_fault))),
        **snake("matchClaims", map_of(in_language(unanchored_fault))),
        **rows("oidc", object_of(rows("issuer", checked(scheme_fault, even_if_empty=True)), "issuer")),
        **rows("defaultVMAccessClaim*>default_vm_access_claim", _JWT_ACCESS),
    },
    finish=[_finish_jwt],
)
_CREDENTIAL = then(TEXT, lambda text, scope: SecretText(text))
_SPEC = object_of(
    {
        **OPTIONS,
        **METRIC_LABELS,
        **rows("name username"),
        **snake("password bearerToken", _CREDENTIAL),
        **rows("passwordRef tokenRef", FILLED_SECRET),
        **rows("jwt", needing("jwt", _JWT)),
        **unwritten("targetRefs", filled(each(ANYTHING))),
        **unwritten("generatePassword disable_secret_creation useLegacyNaming", FLAG),
        **unwritten("managedMetadata", object_of(rows("labels annotations", TEXT_MAP))),
    },
    "targetRefs",
    unless={"tokenRef": "passwordRef"},
    finish=[at_most_one("username bearerToken jwt"), at_most_one("password passwordRef"), check_retry_codes],
)


def candidate_of(scope: Scope, default_refs: Sequence[Manifest] | None) -> Candidate:
    candidate = Candidate(scope)
    spec = scope.kube_object.spec
    item = {} if scope.faults else _SPEC(spec, scope)
    if scope.faults:
        return candidate
    has_jwt = "jwt" in item and "tokenRef" not in item
    check_jwt_placeholders(item, has_jwt, scope)
    with scope.at("targetRefs"):
        routes = routes_of(spec["targetRefs"], default_refs, scope, has_jwt)
    secret_name = None if spec.get("disable_secret_creation") else base_name(scope.kube_object, spec)
    _settle_credentials(item, _stored_credentials(secret_name, scope) if secret_name else {}, scope)
    if scope.faults:
        return candidate
    add_routes(item, routes)
    candidate.write([item])
    candidate.items = User(item, _credential_secret(secret_name, item, scope.kube_object) if secret_name else None)
    candidate.unique_keys = [UniqueKey(identity_of(item), _CLASH)]
    if secret_name:
        fault = f"would have the Secret {secret_name}, which is another object's."
        candidate.unique_keys.append(UniqueKey(("Secret", scope.kube_object.namespace, secret_name), fault))
    return candidate


def candidate_as_loaded(scope: Scope, texts: list[str]) -> Candidate:
    item = parse_yaml(texts[0])[0]
    return Candidate(scope, User(item, None), texts, [UniqueKey(identity_of(item), _CLASH)])


def identity_of(item: Manifest) -> tuple[str, object]:
    """vmauth also takes a token as a user name with no password, and joins the two with a colon."""
    if "jwt" in item:
        claims = item["jwt"].get("match_claims") or {}
        return "jwt", ",".join(sorted(f"{key}={pattern}" for key, pattern in claims.items()))
    return "basic", f"{item.get('bearer_token') or item.get('username')}:{item.get('password', '')}"


def _settle_credentials(item: Manifest, stored: dict[str, str], scope: Scope) -> None:
    """Leave the item with one way to sign in."""
    kube_object = scope.kube_object
    token = item.pop("tokenRef", item.pop("bearer_token", None))
    username = item.pop("username", None) or stored.get("username") or kube_object.name
    password = item.pop("passwordRef", None) or item.pop("password", None)
    if token:
        item.pop("jwt", None)
        item["bearer_token"] = token
    if token or "jwt" in item:
        return
    if not password and kube_object.spec.get("generatePassword"):
        if kube_object.spec.get("disable_secret_creation"):
            scope.refuse("needs a Secret for the password, which disable_secret_creation forbids.", "generatePassword")
        password = stored.get("password") or _generated_password(scope)
    item.update({"username": username, **({"password": password} if password else {})})


def _generated_password(scope: Scope) -> str:
    """Several VMAuths may select one user, who has one Secret."""
    run = scope.run
    if scope.kube_object.key not in run.passwords:
        letters = string.ascii_letters + string.digits
        run.passwords[scope.kube_object.key] = "".join(
            run.randomness.choice(letters) for count in range(_PASSWORD_LENGTH)
        )
    return SecretText(run.passwords[scope.kube_object.key])


def _stored_credentials(name: str, scope: Scope) -> dict[str, str]:
    user = scope.kube_object
    if not is_object_name(name):
        scope.refuse("would have a Secret with a name of more than 253 characters.")
        return {}
    secret = find("Secret", user.namespace, name, scope, is_optional=True) if scope.reads else None
    if secret is None:
        return {}
    if not user.is_owner_of(secret):
        scope.refuse(f"would have the {secret}, which exists and which this VMUser does not own.")
        return {}
    with suppress(ValueError):
        return {key: SecretText((stored_value(secret, key) or b"").decode()) for key in ("username", "password")}
    scope.refuse(f"has the {secret}, whose user name or password is not UTF-8 text.")
    return {}


def _credential_secret(name: str, item: Manifest, user: KubeObject) -> Manifest:
    def managed(field: str) -> Manifest:
        entries = dig(user.spec, "managedMetadata", field, default={})
        return {
            key: value for key, value in entries.items() if value is not None and not key.startswith(RESERVED_PREFIXES)
        }

    labels = {
        **managed("labels"),
        "app.kubernetes.io/name": "vmuser",
        "app.kubernetes.io/instance": user.name,
        "app.kubernetes.io/component": "monitoring",
        "managed-by": "vm-operator",
    }
    metadata = {"name": name, "namespace": user.namespace, "labels": labels, "ownerReferences": [user.owner_reference]}
    keys = {"name": "name", "username": "username", "password": "password", "bearer_token": "bearerToken"}
    if managed("annotations"):
        metadata["annotations"] = managed("annotations")
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": metadata,
        "data": {stored: base64.b64encode(item[key].encode()).decode() for key, stored in keys.items() if key in item},
    }
