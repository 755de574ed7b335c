"""Keeps a connection's credentials current: when they expire, when their files rotate, and when they are refused."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from .credentials import Credentials
from .errors import ConfigError

REREAD_SECONDS = 60.0
# Every request that was waiting would otherwise start a failing plugin once more.
_FAILURE_SECONDS = 10.0


class CurrentCredentials:
    """Safe to share between threads.

    `use_certificate` is called with the first client certificate and with each new one, and may refuse it.
    `url_login` is the Authorization header for a login in the server's URL.
    """

    def __init__(
        self, obtain: Callable[[], Credentials], use_certificate: Callable[[bytes | None], None], url_login: str | None
    ) -> None:
        self._obtain = obtain
        self._use_certificate = use_certificate
        self._url_login = url_login
        self._prefers_url_login = False
        self._lock = threading.Lock()
        self._credentials = obtain()
        use_certificate(self._credentials.certificate)
        self._renew_at = _renewal_time(self._credentials)
        self._is_refused = False
        self._failure: ConfigError | None = None

    def get(self) -> Credentials:
        with self._lock:
            if time.time() >= self._renew_at:
                self._renew()
            if self._failure:
                raise ConfigError(str(self._failure))
            return self._to_send()

    def discard(self, refused: Credentials) -> None:
        """Note a 401, so that the next `get` gives other credentials if there are any."""
        with self._lock:
            if refused != self._to_send() or self._failure:
                return
            # A gateway may want the URL's login, which is all that kubectl sends, and a server the user's own token.
            self._prefers_url_login = bool(self._url_login) and not self._prefers_url_login
            if refused == self._credentials:
                self._credentials.discard()
                self._is_refused = True
                self._renew_at = 0

    def _to_send(self) -> Credentials:
        if self._url_login and (self._prefers_url_login or not self._credentials.authorization):
            return replace(self._credentials, authorization=self._url_login)
        return self._credentials

    def _renew(self) -> None:
        old = self._credentials
        # Files are empty, missing or mismatched for a moment while they are replaced. What they held still works.
        old_still_works = not old.is_issued and not self._is_refused
        try:
            new = self._obtain()
            if new.certificate != old.certificate:
                self._use_certificate(new.certificate)
        except ConfigError as error:
            self._failure = None if old_still_works else error
            self._renew_at = time.time() + min(_FAILURE_SECONDS, REREAD_SECONDS)
            return
        if old_still_works and not new.authorization:
            new = replace(new, authorization=old.authorization)
        self._credentials = new
        self._renew_at = _renewal_time(new)
        self._is_refused = False
        self._failure = None


def _renewal_time(credentials: Credentials) -> float:
    now = time.time()
    # If the clocks disagree, a credential seems to have expired when it is issued. It is not renewed for each request.
    return credentials.expires_at if credentials.is_issued and credentials.expires_at > now else now + REREAD_SECONDS
