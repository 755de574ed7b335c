"""The auth-provider `oidc`: uses the kubeconfig's ID token, and refreshes it when it has expired.

Many issuers accept a refresh token only once. So none is sent unless its successor can be saved where kubectl will
look for it.
"""

from __future__ import annotations

import base64
import json
import math
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote_plus, urlencode, urljoin

from .._base.redaction import shown
from .errors import ConfigError
from .file_fields import file_or_data
from .kubeconfig_writer import editing_auth_provider
from .pools import open_pool, proxy_for
from .settings import Settings
from .tls import TlsConfig
from .urls import basic_authorization, origin, parse_url

try:
    import urllib3
except ImportError:  # Endpoint reports the missing library.
    urllib3 = None  # type: ignore[assignment]

_EARLY_SECONDS = 10  # as client-go, so that a token does not expire on its way
_MOST_REDIRECTS = 10
_AUTHORITY = "idp-certificate-authority"


def current_id_token(settings: Settings) -> tuple[str, float]:
    """Return the ID token, and the time until which it can be used."""
    context = settings.context
    config = context.user["auth-provider"].get("config") or {}
    if _usable_until(config) <= time.time():
        if context.user_file is None:
            raise ConfigError(
                f"{context.label}: the OIDC id-token has expired. It was not refreshed, because the new tokens cannot "
                "be saved in a mapping or a vaulted file, and the login would be lost. Give the path of a plain file."
            )
        with editing_auth_provider(context.user_file, context.user_name) as saved:
            # kubectl or another task may have refreshed it since the kubeconfig was read.
            if _usable_until(saved.config) <= time.time():
                tokens = _Issuer(saved.config, settings).refresh()
                saved.update(tokens)
                if "id-token" not in tokens:
                    raise ConfigError("The OIDC issuer gave no id_token. Log in again, with the scope openid.")
            config = saved.config
    return str(config["id-token"]), _usable_until(config)


def _usable_until(config: Mapping[str, Any]) -> float:
    try:
        payload = str(config["id-token"]).split(".")[1]
        return float(json.loads(base64.urlsafe_b64decode(payload + "==")).get("exp", math.inf)) - _EARLY_SECONDS
    except (LookupError, ValueError, TypeError, AttributeError):
        return 0


class _Issuer:
    def __init__(self, config: Mapping[str, Any], settings: Settings) -> None:
        for name in ("refresh-token", "idp-issuer-url", "client-id"):
            if not config.get(name):
                raise ConfigError(
                    f"{settings.context.label}: the OIDC id-token is missing or has expired, "
                    f"and the auth-provider has no {name} to refresh it with. Log in again."
                )
        self._config = config
        self._settings = settings
        self._url = str(config["idp-issuer-url"]).rstrip("/")
        self._label = f"The OIDC issuer {origin(parse_url(self._url, 'idp-issuer-url', 'https'))}"
        self._tls = TlsConfig(file_or_data(config, _AUTHORITY), f"The kubeconfig's {_AUTHORITY}")

    def refresh(self) -> dict[str, str]:
        """Return the new tokens, under the kubeconfig's names for them."""
        url = self._token_endpoint()
        client, secret = str(self._config["client-id"]), str(self._config.get("client-secret") or "")
        form = {"grant_type": "refresh_token", "refresh_token": self._config["refresh-token"]}
        # Issuers take the client's secret either in a header or in the form. kubectl tries them in this order.
        response = self._post(url, form, {"Authorization": basic_authorization(quote_plus(client), quote_plus(secret))})
        if 400 <= response.status < 500:
            response = self._post(
                url, {**form, "client_id": client, **({"client_secret": secret} if secret else {})}, {}
            )
        answer = _json_object(response)
        if response.status != 200:
            code = f", {shown(answer['error'])}" if answer.get("error") else ""
            raise ConfigError(f"{self._label} refused the refresh-token (HTTP {response.status}{code}). Log in again.")
        return {name.replace("_", "-"): str(answer[name]) for name in ("id_token", "refresh_token") if answer.get(name)}

    def _token_endpoint(self) -> str:
        url = f"{self._url}/.well-known/openid-configuration"
        for redirects in range(_MOST_REDIRECTS):
            response = self._request("GET", url)
            if not response.get_redirect_location():
                break
            url = urljoin(url, response.get_redirect_location())
        if endpoint := _json_object(response).get("token_endpoint"):
            return str(endpoint)
        raise ConfigError(f"{self._label} names no token_endpoint (HTTP {response.status}). Check idp-issuer-url.")

    def _post(self, url: str, form: Mapping[str, Any], headers: Mapping[str, str]) -> Any:
        headers = {**headers, "Content-Type": "application/x-www-form-urlencoded"}
        return self._request("POST", url, body=urlencode(form), headers=headers)

    def _request(self, method: str, url: str, **request: Any) -> Any:
        settings = self._settings
        address = parse_url(url, "An address that the OIDC issuer gave", "https")
        proxy = proxy_for(address, None, settings.no_proxy, settings.proxies)
        try:
            with open_pool(address, self._tls, proxy) as pool:
                return pool.request_encode_url(
                    method, url, redirect=False, retries=False, timeout=settings.timeout, **request
                )
        except urllib3.exceptions.SSLError:
            raise ConfigError(f"{self._label} has a certificate that is not trusted. Check {_AUTHORITY}.") from None
        except (urllib3.exceptions.HTTPError, OSError, ValueError):
            raise ConfigError(f"{self._label} cannot be reached. Check idp-issuer-url and the network.") from None


def _json_object(response: Any) -> dict[str, Any]:
    try:
        answer = json.loads(response.data)
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}
