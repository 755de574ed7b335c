"""The HTTP listeners and their routes."""

from __future__ import annotations

import asyncio
import logging
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from ...module_utils._base.data import Manifest
from ...module_utils._base.errors import InputError, SteadyStateError
from ...module_utils._features.pod_metrics.manifests import WEBHOOK_PATH
from . import metrics, validation
from .admission import answer
from .options import Address
from .parts import Parts

with suppress(ImportError):  # ansible-test imports each file without dependencies. `__main__` reports them.
    from aiohttp import web
    from aiohttp.http_exceptions import HttpProcessingError
    from prometheus_client import generate_latest

log = logging.getLogger(__name__)

# The API server takes no object of more than 3 MiB.
MAX_REQUEST_BYTES = 4 * 2**20
_TIMEOUT_SECONDS = 10  # seconds, for a request's body, for /ready, and for requests in flight at the end
_POLL_SECONDS = 0.02


class Listener:
    def __init__(self, address: Address, routes: Sequence[web.RouteDef]) -> None:
        self._address = address
        self._paths = [route.path for route in routes]
        self._in_flight = 0
        self._is_closing = False
        # web.middleware sets an attribute on its argument. A bound method does not allow that, but a partial does.
        counted = web.middleware(partial(self._count_in_flight))
        application = web.Application(client_max_size=MAX_REQUEST_BYTES, middlewares=[counted])
        application.add_routes(routes)
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=1, auto_decompress=False)

    async def open(self) -> None:
        address = self._address
        context = address.certificates.context if address.certificates else None
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, address.host or None, address.port, ssl_context=context).start()
        except OSError as error:
            why = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
            raise SteadyStateError(f"{address.flag}: cannot listen on {address.host}:{address.port}: {why}.") from None

    def __str__(self) -> str:
        sockets = ", ".join(f"{host}:{port}" for host, port, *rest in self._runner.addresses)
        return f"{' and '.join(self._paths)} on {sockets}{' with TLS' if self._address.certificates else ''}"

    async def close(self) -> None:
        """Take no new connection, and finish the requests. aiohttp alone would drop one whose body is still coming."""
        self._is_closing = True
        for site in self._runner.sites:
            await site.stop()
        await until(lambda: not self._in_flight)
        await self._runner.cleanup()

    async def _count_in_flight(
        self, request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        self._in_flight += 1
        try:
            response = await handler(request)
        finally:
            self._in_flight -= 1
        if self._is_closing:
            response.force_close()
        return response


async def until(condition: Callable[[], bool]) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            while not condition():
                await asyncio.sleep(_POLL_SECONDS)


def webhook_routes(parts: Parts) -> list[web.RouteDef]:
    """With no watch or no parents, that controller is switched off, and everything passes as it is."""

    async def mutate(body: bytes) -> Manifest:
        watch = parts.config
        config = watch.config if watch else None
        reviewed = answer(body, None if watch and watch.is_elsewhere else config)
        if watch and not config:
            raise _Unavailable("KServe's ConfigMap has not been read yet, or is malformed.")
        return reviewed

    async def validate(body: bytes) -> Manifest:
        return await asyncio.to_thread(validation.answer, body, parts.parents)

    return [web.post(WEBHOOK_PATH, _reviewing(mutate)), web.post(validation.PATH, _reviewing(validate))]


class _Unavailable(SteadyStateError):
    """The request is sound, but cannot be judged yet."""


def _reviewing(judge: Callable[[bytes], Awaitable[Manifest]]) -> Callable[[web.Request], Awaitable[web.Response]]:
    results = ("patched", "unchanged", "refused", "malformed", "unavailable")
    counters = {result: metrics.ADMISSIONS.labels(result) for result in results}

    def error_response(status: int, text: str) -> web.Response:
        counters["malformed" if status < 500 else "unavailable"].inc()
        log.warning("An admission request was answered with %d: %s", status, text)
        return web.Response(status=status, text=f"{text}\n")

    async def review(request: web.Request) -> web.Response:
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                body = await request.read()
            reviewed = await judge(body)
        except web.HTTPRequestEntityTooLarge:
            return error_response(413, f"The body is over the limit of {MAX_REQUEST_BYTES} bytes.")
        except TimeoutError:
            return error_response(408, f"The body did not arrive within {_TIMEOUT_SECONDS} s.")
        except (OSError, HttpProcessingError, web.RequestPayloadError):
            return error_response(400, "The body broke off.")
        except SteadyStateError as error:
            return error_response(400 if isinstance(error, InputError) else 503, str(error))
        response = reviewed["response"]
        counters["patched" if "patch" in response else "unchanged" if response["allowed"] else "refused"].inc()
        return web.json_response(reviewed)

    async def timed(request: web.Request) -> web.Response:
        started = time.perf_counter()
        response = await review(request)
        metrics.ADMISSION_SECONDS.observe(time.perf_counter() - started)
        return response

    return timed


def metrics_routes(parts: Parts) -> list[web.RouteDef]:
    def exposition() -> bytes:
        counter = parts.counter
        return generate_latest() + (counter.exposition() if counter else b"")

    async def scrape(request: web.Request) -> web.Response:
        # Rendering thousands of series would block admission requests, so it runs in a thread.
        body = await asyncio.to_thread(exposition)
        return web.Response(body=body, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})

    return [web.get("/metrics", scrape)]


def probe_routes(
    troubles: Callable[[], Sequence[str]], is_ready: Callable[[], bool], is_stopping: Callable[[], bool]
) -> list[web.RouteDef]:
    async def health(request: web.Request) -> web.Response:
        found = troubles()
        return web.Response(status=500 if found else 200, text=f"{' '.join(found) or 'ok'}\n")

    async def ready(request: web.Request) -> web.Response:
        await until(lambda: is_ready() or is_stopping())
        return web.Response(text="ok\n") if is_ready() else web.Response(status=500, text="not synced; see the log\n")

    return [web.get("/health", health), web.get("/ready", ready)]
