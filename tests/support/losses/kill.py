"""Ends a run at one of its requests, as far as the cluster can tell."""

import threading


class Kill:
    """A fault for FaultProxy. From the chosen request on, nothing reaches the server."""

    def __init__(self, random, predicted):
        # Most requests are reads, and a kill between two reads is like one at the next write.
        self._counts_only_writes = random.random() < 0.7
        writes = 1 + sum({"recreated": 2, "skipped": 0}.get(row["action"], 1) for row in predicted["changes"])
        others = predicted["api"]["reads"] + predicted["api"]["dry_runs"]
        self._number = random.randint(1, writes if self._counts_only_writes else writes + others)
        self._arrives = random.random() < 0.5
        self._count = 0
        self._lock = threading.Lock()
        self.struck_at = None

    def __call__(self, exchange):
        with self._lock:
            was_dead = self.struck_at is not None
            self._count += exchange.is_write or not self._counts_only_writes
            strikes = not was_dead and self._count == self._number
            arrives = strikes and self._arrives and exchange.is_write
            if strikes:
                fate = "whose answer is lost" if arrives else "which does not arrive"
                self.struck_at = f"{exchange.command} {exchange.path.partition('?')[0]}, {fate}"
        if not (was_dead or strikes):
            exchange.forward()
            return
        if arrives:
            exchange.ask_upstream().read()
        # A broken connection would be tried again for seconds. This answer is final, so the run ends at once.
        exchange.refuse(400, "BadRequest", "the run was killed")
