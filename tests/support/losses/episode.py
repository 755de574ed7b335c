"""A sequence of random steps in one namespace. Its seed fixes the steps, but not the order of concurrent requests."""

import sys
from random import Random

from tests.support.losses import manifests
from tests.support.losses.kill import Kill
from tests.support.losses.model import Model
from tests.support.losses.oracle import Oracle, prediction_problems
from tests.support.losses.other_users import OtherUsers
from tests.support.losses.snapshot import Key, owner_uids, settled_snapshot, uid_of
from tests.support.losses.steps import User


class Episode:
    """`converge` takes the module's options and returns its result. `log` takes a line that tells what happens."""

    def __init__(self, plane, proxy, namespace, seed, converge, log):
        self._plane = plane
        self._proxy = proxy
        self._converge = converge
        self._log = log
        self._random = Random(seed)
        self._model = Model(namespace)
        self._user = User(self._model, self._random, log)
        self._other_users = OtherUsers(plane.cluster, self._model, self._random, log)
        self._snapshot = {}
        self._known_to_collector = set()

    def step(self):
        """Raise AssertionError if an invariant is violated."""
        self._other_users.act(self._snapshot)
        task = self._user.next_task(self._snapshot, self._other_users.parts(self._snapshot))
        concurrency = self._random.choice((1, 8))
        # A generator of its own, so that later steps do not depend on how many requests the product makes.
        kill_random = Random(self._random.random())
        if self._random.random() < 0.35:
            self._run_killed(task, concurrency, kill_random)
        self._run_clean(task, concurrency)
        self._run_quiet(task)

    def _run_killed(self, task, concurrency, random):
        options, predicted = self._predict(task, concurrency)
        kill = Kill(random, predicted)
        self._proxy.inject(kill, times=sys.maxsize)
        self._converge(**options, kubeconfig=str(self._proxy.kubeconfig))
        self._proxy.heal()
        self._log(f"killed at {kill.struck_at}" if kill.struck_at else "the run ended before the kill")
        _raise_if_any(self._oracle(task).loss_problems(predicted))
        self._model.forget_what_is_gone(self._snapshot)

    def _run_clean(self, task, concurrency):
        options, predicted = self._predict(task, concurrency)
        result = self._converge(**options)
        self._log(f"result: {_describe(result)}")
        oracle = self._oracle(task)
        _raise_if_any(
            oracle.loss_problems(result),
            [f"the run failed: {result['msg']}"] if result.get("failed") else [],
            prediction_problems(predicted, result),
            oracle.report_problems(result),
            oracle.convergence_problems(),
        )
        self._model.record_success(task)
        self._model.forget_what_is_gone(self._snapshot)

    def _run_quiet(self, task):
        with self._plane.cluster.audit() as requests:
            result = self._converge(**self._model.options(task, self._snapshot))
        problems = [f"the run after the clean one wrote: {one.verb} {one.uri}" for one in requests if one.is_write]
        if result["changed"] or "failed" in result:
            problems.append(f"the run after the clean one gave: {_describe(result)}")
        _raise_if_any(problems)

    def _predict(self, task, concurrency):
        self._let_collector_see_new_owners()
        options = {**self._model.options(task, self._snapshot), "concurrency": concurrency}
        self._log(f"task: { ({**options, 'definition': [key.name for key in task.named]}) }")
        with self._plane.cluster.expect_no_writes():
            predicted = self._converge(**options, check_mode=True)
        self._log(f"check mode: {_describe(predicted)}")
        _raise_if_any([f"check mode failed: {predicted['msg']}"] if predicted.get("failed") else [])
        return options, predicted

    def _let_collector_see_new_owners(self):
        """The garbage collector orphans only the dependents that it has seen.

        It would delete one that another user has just created.
        """
        links = {(key.kind, uid_of(live), owner) for key, live in self._snapshot.items() for owner in owner_uids(live)}
        kinds = {kind for kind, uid, owner in links ^ self._known_to_collector}
        if kinds:
            self._plane.wait_for_collector(*map(_canary, kinds))
        self._known_to_collector = links

    def _oracle(self, task):
        before = self._snapshot
        self._snapshot = settled_snapshot(self._plane.cluster, self._model.namespace)
        return Oracle(self._model, task, before, self._snapshot)


def _canary(kind):
    manifest = manifests.whole(Key(kind, "canary"))
    return {**manifest, "spec": {**manifest["spec"], "replicas": 0}} if kind == "StatefulSet" else manifest


def _describe(result):
    def describe_row(row):
        extras = "".join(f" {name}={row[name]}" for name in ("reason", "collected", "spared") if row.get(name))
        return f"{row['action']} {row['name']}{extras}"

    return ", ".join(map(describe_row, result["changes"])) or result.get("msg", f"changed={result['changed']}")


def _raise_if_any(*groups):
    if problems := [problem for group in groups for problem in group]:
        raise AssertionError("\n".join(problems))
