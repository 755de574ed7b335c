import asyncio

import pytest

from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon import listeners


@pytest.mark.parametrize(
    ("path", "ready_at_ask", "status"), [("/health", None, 200), ("/ready", None, 500), ("/ready", 2, 200)]
)
def test_ready_waits_for_the_first_lists_and_health_does_not(monkeypatch, path, ready_at_ask, status):
    monkeypatch.setattr(listeners, "_TIMEOUT_SECONDS", 30 if ready_at_ask else 0.05)
    asks = []

    def is_ready():
        asks.append(None)
        return ready_at_ask is not None and len(asks) >= ready_at_ask

    handlers = {route.path: route.handler for route in listeners.probe_routes(list, is_ready, lambda: False)}
    assert asyncio.run(handlers[path](None)).status == status
