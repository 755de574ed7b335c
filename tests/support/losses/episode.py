"""A sequence of random steps in two namespaces. Its seed fixes the steps, but not the order of concurrent requests."""

import sys
from random import Random

from tests.support.losses import manifests
from tests.support.losses.kill import Kill
from tests.support.losses.model import Model
from tests.support.losses.oracle import Oracle, prediction_problems
from tests.support.losses.other_users import OtherUsers
from tests.support.losses.snapshot import Key, is_held, owner_uids, settled_snapshot, uid_of, without_doomed
from tests.support.losses.steps import User


class Episode:
    """`converge` takes each set's options and the common ones, and returns the result. `log` takes a line."""

    def __init__(self, plane, proxy, place, seed, converge, log):
        self._plane = plane
        self._proxy = proxy
        self._converge = converge
        self._log = log
        self._random = Random(seed)
        self._model = Model(place)
        self._user = User(self._model, self._random, log)
        self._other_users = OtherUsers(plane.cluster, self._model, self._random, log)
        self._snapshot = self._read()
        self._known_to_collector = set()

    def step(self):
        """Raise AssertionError if an invariant is violated."""
        self._other_users.act(self._snapshot)
        start = self._snapshot
        task = self._user.next_task(start, self._other_users.parts(start))
        concurrency = self._random.choice((1, 8))
        # A generator of its own, so that later steps do not depend on how many requests the product makes.
        kill_random = Random(self._random.random())
        if self._random.random() < (0.6 if task[0].to_recreate else 0.25):
            self._run_killed(task, concurrency, kill_random)
        self._run_clean(task, concurrency, start)

    def _run_killed(self, task, concurrency, random):
        predicted = self._predict(task, concurrency)
        kill = Kill(random, predicted)
        self._proxy.inject(kill, times=sys.maxsize)
        self._run(task, concurrency=concurrency, kubeconfig=str(self._proxy.kubeconfig))
        self._proxy.heal()
        self._log(f"killed at {kill.struck_at}" if kill.struck_at else "the run ended before the kill")
        oracle = self._oracle(task, self._released(self._read()))
        _raise_if_any(oracle.loss_problems(predicted))
        self._model.forget(oracle.lost, self._snapshot)

    def _run_clean(self, task, concurrency, start):
        predicted = self._predict(task, concurrency)
        result = self._run(task, concurrency=concurrency)
        self._log(f"result: {_describe(result)}")
        with_held = self._read()
        oracle = self._oracle(task, without_doomed(with_held))
        has_failed = bool(result.get("failed"))
        _raise_if_any(
            oracle.loss_problems(result),
            oracle.refusal_problems(result),
            prediction_problems(predicted, result),
            oracle.report_problems(result),
            [] if has_failed else oracle.convergence_problems(),
        )
        self._model.forget(oracle.lost, self._snapshot)
        if not has_failed:
            self._model.record_success(task, oracle.promises.to_take_back, start, self._snapshot)
            # The finalizers still hold their objects, which must not make this run write. A patch of one is an error.
            patched = {key for call in task if call.state == "patched" for key in call.named}
            if not any(is_held(live) for key, live in with_held.items() if key in patched):
                self._run_quiet(task)
        judged, self._snapshot = self._snapshot, self._released(with_held)
        _raise_if_any(f"{key} came or went with the finalizers" for key in sorted(set(judged) ^ set(self._snapshot)))

    def _run_quiet(self, task):
        with self._plane.cluster.audit() as requests:
            result = self._converge(self._sets(task))
        problems = [f"the run after the clean one wrote: {one.verb} {one.uri}" for one in requests if one.is_write]
        if result["changed"] or "failed" in result:
            problems.append(f"the run after the clean one gave: {_describe(result)}")
        _raise_if_any(problems)

    def _predict(self, task, concurrency):
        self._let_collector_see_new_owners()
        for call, options in zip(task, self._sets(task), strict=True):
            self._log(f"task: { ({**options, 'definition': list(map(str, call.named)), 'concurrency': concurrency}) }")
        with self._plane.cluster.expect_no_writes():
            predicted = self._converge(self._sets(task), concurrency=concurrency, check_mode=True)
        self._log(f"check mode: {_describe(predicted)}")
        return predicted

    def _run(self, task, **common):
        """A run may wait until a custom object is gone, or one that it recreates. Other finalizers outlast it."""
        awaited = [live for key, live in self._snapshot.items() if key.kind == "Widget" or key in task[0].to_recreate]
        with self._other_users.operating(awaited):
            return self._converge(self._sets(task), **common)

    def _sets(self, task):
        return [self._model.options(call, self._snapshot) for call in task]

    def _let_collector_see_new_owners(self):
        """The garbage collector orphans only the dependents that it has seen.

        It would delete one that another user has just created.
        """
        links = {(key.kind, uid_of(live), owner) for key, live in self._snapshot.items() for owner in owner_uids(live)}
        kinds = {kind for kind, uid, owner in links ^ self._known_to_collector}
        if kinds:
            self._plane.wait_for_collector(*map(self._canary, kinds))
        self._known_to_collector = links

    def _canary(self, kind):
        manifest = manifests.whole(self._model.place, Key(kind, "canary"))
        return {**manifest, "spec": {**manifest["spec"], "replicas": 0}} if kind == "StatefulSet" else manifest

    def _read(self):
        return settled_snapshot(self._plane.cluster, self._model.place)

    def _released(self, snapshot):
        while self._other_users.release(snapshot.values()):
            snapshot = self._read()
        return snapshot

    def _oracle(self, task, after):
        before, self._snapshot = self._snapshot, after
        return Oracle(self._model, task, before, after)


def _describe(result):
    def describe_row(row):
        extras = "".join(f" {name}={row[name]}" for name in ("reason", "collected", "spared") if row.get(name))
        return f"{row['action']} {row['name']}{extras}"

    return ", ".join([*map(describe_row, result["changes"]), result.get("msg", f"changed={result['changed']}")])


def _raise_if_any(*groups):
    if problems := [problem for group in groups for problem in group]:
        raise AssertionError("\n".join(problems))
