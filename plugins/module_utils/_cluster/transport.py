"""Sends requests: JSON, gzip, time limits, retries with back-off, the rate limit, and a count of it all."""

from __future__ import annotations

import json
import random
import re
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import field
from typing import Any
from urllib.parse import urlencode

from .._base.errors import SteadyStateError
from .._base.quick_dataclass import dataclass
from .credentials import Credentials
from .endpoint import Endpoint
from .errors import ApiError, ConfigError, Unreachable
from .ratelimit import RateLimiter
from .settings import Settings

try:
    import urllib3
except ImportError:  # Endpoint reports the missing library.
    urllib3 = None  # type: ignore[assignment]

# How often a request is tried, by what went wrong last.
_TRIES_THROTTLED = 12
_TRIES_TRANSIENT = 6
_TRIES_TIMED_OUT = 2
_TRIES_NEVER_CONNECTED = 3
_MAX_RETRY_AFTER = 60
_WARNING = re.compile(r'299 \S+ ("(?:[^"\\]|\\.)*")')
# An apply's body is parsed as YAML, which refuses or folds these unless escaped, and refuses escaped surrogate pairs.
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: Mapping[str, Any] = field(default_factory=dict)
    body: Any = field(default=None, repr=False)
    content_type: str = "application/json"
    accept: str = "application/json"
    resource: str = ""  # the plural, for metrics
    warn: Callable[[str], None] | None = None

    @property
    def target(self) -> str:
        query = urlencode({name: value for name, value in self.query.items() if value not in (None, "")})
        return f"{self.path}?{query}" if query else self.path

    @property
    def category(self) -> str:
        return "reads" if self.method == "GET" else "dry_runs" if self.query.get("dryRun") else "writes"


class Transport:
    """Safe to share between threads. Every write that goes through it must be safe to repeat."""

    def __init__(self, settings: Settings, warn: Callable[[str], None]) -> None:
        self._endpoint = Endpoint(settings, warn)
        self.url = self._endpoint.url
        self._timeout = settings.timeout
        self._warn = warn
        self._lock = threading.Lock()
        self._has_answered = False
        self.first_date = ""  # the Date header of the first answer: when the run began, by the server's own clock
        self.limiter = RateLimiter(settings.qps, settings.burst) if settings.qps else None
        self.counts = {"reads": 0, "writes": 0, "dry_runs": 0, "retries": 0}
        self.on_answer: Callable[[Request, float], None] | None = None

    def as_kubeconfig(self) -> dict[str, Any]:
        return self._endpoint.as_kubeconfig()

    def call(self, request: Request) -> Any:
        """Return the decoded answer, or raise ApiError or Unreachable."""
        data = self._with_retries(request, lambda response: response.read(), self._timeout)
        try:
            return json.loads(data)
        except ValueError:
            raise Unreachable(
                f"{self._endpoint.url} did not answer with JSON. Is it a Kubernetes API server?"
            ) from None

    def stream(self, request: Request, quiet_for: float) -> Iterator[Any]:
        """Yield a watch's events. A broken connection raises Unreachable; only the server's own end returns."""
        response = self._with_retries(request, lambda response: response, self._timeout + quiet_for)
        rest = b""
        try:
            for chunk in response.stream(65536):
                *lines, rest = (rest + chunk).split(b"\n")
                yield from (json.loads(line) for line in lines if line.strip())
            if rest.strip():
                yield json.loads(rest)
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            raise self._unreachable(error) from None
        finally:
            response.close()
            response.release_conn()

    def close(self) -> None:
        self._endpoint.close()

    def _with_retries(self, request: Request, consume: Callable[[Any], Any], timeout: float) -> Any:
        self._count(request.category)
        body = None if request.body is None else _encode(request.body)
        answer_lost = False
        was_refused = False
        tries = 0
        while True:
            tries += 1
            credentials = self._endpoint.credentials.get()
            pause = _back_off(tries)
            failure: SteadyStateError
            try:
                response = self._send(request, body, credentials, timeout)
                if response.status < 300:
                    return consume(response)
                failure = api_error = _api_error(response)
            except (urllib3.exceptions.HTTPError, OSError) as error:
                failure = self._unreachable(error)
                allowed = self._tries_for_connection_error(error)
                answer_lost = answer_lost or not isinstance(error, urllib3.exceptions.ConnectTimeoutError)
            else:
                api_error.after_lost_answer = answer_lost
                allowed = _tries_for_status(api_error)
                if api_error.code == 401:
                    self._endpoint.credentials.discard(credentials)
                    # One renewal is enough. A plugin gives a new token each time, however often they are refused.
                    if not was_refused and self._endpoint.credentials.get() != credentials:
                        allowed = tries + 1
                    was_refused = True
                answer_lost = answer_lost or api_error.code >= 500
                pause += _retry_after(response)
            if tries >= allowed:
                raise failure
            self._count("retries")
            time.sleep(pause)

    def _send(self, request: Request, body: bytes | None, credentials: Credentials, timeout: float) -> Any:
        headers = {"Accept": request.accept, "User-Agent": "steadystate.k8s"}
        if body is not None:
            headers["Content-Type"] = request.content_type
        if self.limiter:
            self.limiter.acquire()
        started = time.monotonic()
        try:
            response = self._endpoint.send(request.method, request.target, body, headers, credentials, timeout)
        except ValueError:
            # http.client's message quotes the header.
            raise ConfigError(
                "host, impersonate_user or impersonate_groups holds a character that HTTP cannot carry."
            ) from None
        self._has_answered = True
        self.first_date = self.first_date or response.headers.get("Date", "")
        if self.on_answer:
            self.on_answer(request, time.monotonic() - started)
        for quoted in _WARNING.findall(response.headers.get("Warning", "")):
            text = re.sub(r"\\(.)", r"\1", quoted[1:-1])
            (request.warn or self._warn)(text.encode("latin-1", errors="replace").decode(errors="replace"))
        return response

    def _tries_for_connection_error(self, error: Exception) -> int:
        if _is_untrusted(_root_cause(error)):
            return 1
        if _is_timeout(error):
            return _TRIES_TIMED_OUT
        server_exists = self._has_answered or isinstance(_root_cause(error), ConnectionResetError)
        return _TRIES_TRANSIENT if server_exists else _TRIES_NEVER_CONNECTED

    def _unreachable(self, error: Exception) -> Unreachable:
        server = f"The API server {self._endpoint.url}"
        if self._endpoint.proxy_url:
            server += f", or the proxy {self._endpoint.proxy_url} before it,"
        cause = _root_cause(error)
        if _is_untrusted(cause):
            why = getattr(cause, "verify_message", cause)
            return Unreachable(f"{server} has a certificate that is not trusted ({why}). Check host and ca_cert.")
        if _is_timeout(error):
            return Unreachable(
                f"{server} timed out (request_timeout is {self._timeout:g} s). Check it, then run again."
            )
        detail = getattr(cause, "strerror", None) or (
            str(cause) if isinstance(cause, OSError) else "the connection broke"
        )
        return Unreachable(f"{server} cannot be reached: {detail}. Check the address and the network, then run again.")

    def _count(self, what: str) -> None:
        with self._lock:
            self.counts[what] += 1


def _encode(body: Any) -> bytes:
    text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    return _UNSAFE_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode()


def _api_error(response: Any) -> ApiError:
    body = response.read()
    if not response.get_redirect_location():
        return ApiError.from_body(response.status, body)
    # The new address is not quoted, since a login page's address can hold a secret.
    message = (
        f"The server answered with a redirect (HTTP {response.status}) that leads to another server, never ends, or "
        "would turn a write into a read. It was not followed. Set host to the API server's own address."
    )
    return ApiError(response.status, {"message": message})


def _tries_for_status(error: ApiError) -> int:
    if error.code == 429:
        return 1 if error.is_refused_by_budget else _TRIES_THROTTLED
    # Most 500s are permanent, such as an unknown field or a webhook that is down. Those from etcd are transient.
    from_storage = error.code == 500 and (error.reason in ("ServerTimeout", "Timeout") or "etcdserver:" in str(error))
    return _TRIES_TRANSIENT if error.code in (502, 503, 504) or from_storage else 1


def _back_off(tries: int) -> float:
    return float(min(0.1 * 2**tries, 5) * random.uniform(0.5, 1))


def _retry_after(response: Any) -> int:
    seconds = response.headers.get("Retry-After", "")
    return min(int(seconds), _MAX_RETRY_AFTER) if seconds.isdecimal() else 0


def _is_untrusted(cause: BaseException) -> bool:
    return isinstance(cause, (ssl.SSLCertVerificationError, urllib3.util.ssl_match_hostname.CertificateError))


def _is_timeout(error: Exception) -> bool:
    return isinstance(_root_cause(error), TimeoutError)


def _root_cause(error: BaseException) -> BaseException:
    """Dig the socket's or TLS's own error out of urllib3's wrappers."""
    while not isinstance(error, OSError):
        # ProxyError has what it wraps among its arguments.
        wrapped = (each for each in error.args if isinstance(each, BaseException))
        inner = error.__cause__ or error.__context__ or next(wrapped, None)
        if inner is None:
            break
        error = inner
    return error
