import threading

from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.election import THREAD, LeaseFirst


def test_a_renewal_does_not_queue_behind_other_requests():
    pauses = []
    limiter = LeaseFirst(1, 1, clock=lambda: 0, sleep=pauses.append)

    for name in ("watch", "watch", THREAD, "watch"):
        thread = threading.Thread(target=limiter.acquire, name=name)
        thread.start()
        thread.join()

    assert pauses == [1, 2]
