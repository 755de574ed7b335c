"""Random life cycles go through the real Helm in one namespace and through converge in another, and must agree.

In every other sequence, the two tools take turns on the second namespace's release.
"""

import itertools
import json
import os
import subprocess
from random import Random

import pytest

from tests.support.charts import pass_as_administrator, write_chart
from tests.support.objects import config_map, gadget_crd, with_meta
from tests.support.random_charts import POLICIES, Witness, random_chart

_PER_TEST = 4


def pytest_generate_tests(metafunc):
    if "seeds" in metafunc.fixturenames:
        first, count = (metafunc.config.getoption(name) for name in ("sequence_seed", "sequences"))
        batches = [
            range(start, min(start + _PER_TEST, first + count)) for start in range(first, first + count, _PER_TEST)
        ]
        metafunc.parametrize("seeds", batches, ids=lambda seeds: f"from-{seeds[0]}")


@pytest.fixture(autouse=True)
def _helm_home(monkeypatch, tmp_path):
    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"HELM_{name}_HOME", str(tmp_path / "helm" / name))


class Side:
    """One namespace with its release."""

    def __init__(self, plane, run, namespace, folder):
        self.namespace = namespace
        self.folder = folder / namespace
        self._plane = plane
        self._run = run
        self._witness = Witness(plane.cluster, namespace)

    def helm(self, *arguments):
        environment = {
            **os.environ,
            "KUBECONFIG": str(self._plane.kubeconfig),
            "KUBECACHEDIR": str(self.folder / "cache"),
        }
        command = ["helm", "-n", self.namespace, *map(str, arguments)]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    def converge(self, entry, **options):
        options.update(namespace=self.namespace, apply_set="shop", prune=True)
        return self._run("converge", helm=[{"release": "shop", **entry}], **options, fails=None)

    def play(self, step, number, is_by_helm, flags=()):
        """Return why it failed, or nothing."""
        if step[0] == "uninstall":
            arguments, entry, options = ["uninstall", "shop"], {}, {"state": "absent"}
        elif step[0] == "rollback":
            arguments, entry, options = ["rollback", "shop", step[1]], {"revision": step[1]}, {}
        else:
            chart = step[1].write(self.folder / str(number), self.namespace, step[2])
            arguments = ["upgrade", "--install", "shop", chart, f"--set=round={number}", "--disable-openapi-validation"]
            entry, options = {"chart": chart, "values": {"round": number}}, {}
        if is_by_helm:
            done = self.helm(*arguments, *flags)
            return done.stderr if done.returncode else ""
        return self.converge(entry, **options).get("msg", "")

    def order(self):
        """The hooks' events, and `objects` for each stretch in which the members come, change or go."""
        events = [
            each if each[1].startswith("hook") else "objects"
            for each in self._witness.events()
            if each[1].startswith(("hook", "member"))
        ]
        return [event for event, repeats in itertools.groupby(events)]

    def objects(self, was_left=False):
        """Once the kept member has been outside its release, Helm 3 and Helm 4 disagree on which of its keys go."""

        def data(each):
            return {} if was_left and each["metadata"]["name"] == "member-4" else each.get("data")

        def marks(metadata):
            return metadata.get("annotations", {}).get("meta.helm.sh/release-name"), metadata.get("labels", {}).get(
                "app.kubernetes.io/managed-by"
            )

        found = self._plane.cluster.list("v1", "ConfigMap", self.namespace)
        return {
            each["metadata"]["name"]: (data(each), marks(each["metadata"]))
            for each in found
            if each["metadata"]["name"].startswith(("hook", "member"))
        }

    def statuses(self):
        labels = (each["metadata"]["labels"] for each in self._plane.cluster.list("v1", "Secret", self.namespace))
        return sorted((int(each["version"]), each["status"]) for each in labels)

    def history(self):
        """A failure's description quotes the error, in each tool's own words."""
        rows = json.loads(self.helm("history", "shop", "-o", "json").stdout or "[]")
        return [
            (row["revision"], row["status"], row["chart"], row["description"].partition("failed")[0]) for row in rows
        ]

    def has_kept_member_outside_its_release(self):
        return "member-4" in self.objects() and "member-4" not in self.helm("get", "manifest", "shop").stdout

    def has_crd(self):
        return bool(self._plane.cluster.get(gadget_crd(f"{self.namespace}.example.test")))


class Sequence:
    def __init__(self, seed):
        self.random = Random(seed)
        self._policies = {f"hook-{name}": self.random.choice(POLICIES) for name in "abcd"}
        self._has_crd = self.random.random() < 0.05
        self._chart = None
        self._contents = []  # for each revision: the number of the step that rendered it, or None if it failed

    def next_step(self, number):
        random, contents = self.random, self._contents
        good = [at + 1 for at, content in enumerate(contents) if content is not None and content != contents[-1]]
        kind = random.choice(
            ["apply", "apply", "apply", "fail", *["uninstall"] * bool(contents), *["rollback"] * 3 * bool(good)]
        )
        if kind == "uninstall":
            contents.clear()
            return ("uninstall",)
        if kind == "rollback":
            revision = random.choice(good)
            contents.append(contents[revision - 1])
            return ("rollback", revision)
        if kind == "apply" or not self._chart:
            self._chart = random_chart(random, self._policies, self._has_crd)
        event = "upgrade" if contents else "install"
        fault = random.choice(["object", f"pre-{event}", f"post-{event}"]) if kind == "fail" else None
        contents.append(None if fault else number)
        return ("apply", self._chart, fault)


def test_a_life_cycle_ends_as_it_does_under_helm(plane, run, new_namespace, renderers, tmp_path, seeds):
    for seed in seeds:
        major = 3 + seed // 2 % 2
        renderers(major)
        theirs, ours = (Side(plane, run, new_namespace(), tmp_path) for side in range(2))
        sequence, has_lost_sight, was_left = Sequence(seed), False, False
        for number in range(sequence.random.randint(2, 5)):
            step = sequence.next_step(number)
            is_by_helm = bool(seed % 2) and sequence.random.random() < 0.5
            where = f"seed {seed}, step {number}: {step}, by {'Helm' if is_by_helm else 'converge'}"
            their_failure = theirs.play(step, number, is_by_helm=True)
            if step[0] == "rollback" and "with the name" in their_failure:
                break  # Helm cannot roll back onto an object that has stayed although the last revision lacks it.
            # With no record to say otherwise, Helm 4 installs server-side, and minds who wrote a kept member.
            is_new_beside_kept = major == 4 and was_left and not ours.statuses()
            our_failure = ours.play(step, number, is_by_helm, ["--server-side=false"] * is_new_beside_kept)
            assert bool(their_failure) == bool(our_failure) == (step[0] == "apply" and bool(step[2])), (
                where,
                their_failure,
                our_failure,
            )
            has_lost_sight = has_lost_sight or bool(their_failure)
            was_left = was_left or theirs.has_kept_member_outside_its_release()
            assert ours.statuses() == theirs.statuses(), where
            assert_same_order(ours.order(), theirs.order(), where)
            assert_same_objects(ours.objects(was_left), theirs.objects(was_left), has_lost_sight, where)
        else:
            assert (ours.history(), ours.has_crd()) == (theirs.history(), theirs.has_crd()), where


def assert_same_order(ours, theirs, where):
    """Either tool may write a member that needs no change, if only to own it."""
    if "objects" not in ours or "objects" not in theirs:
        ours, theirs = ([each for each in events if each != "objects"] for events in (ours, theirs))
    assert ours == theirs, where


def assert_same_objects(ours, theirs, has_lost_sight, where):
    """After a failed revision Helm loses sight of some members, and some of their keys. We prune and remove those."""
    if not has_lost_sight:
        assert ours == theirs, where
        return
    assert all(name.startswith("member") for name in theirs.keys() - ours.keys()), where
    assert ours.keys() <= theirs.keys(), where
    for name, (data, marks) in ours.items():
        assert (data.items() <= theirs[name][0].items(), marks) == (True, theirs[name][1]), (
            where,
            name,
            data,
            theirs[name],
        )


@pytest.mark.parametrize(
    "step", ["upgrade", *(pytest.param(each, marks=pytest.mark.long) for each in ("install", "uninstall"))]
)
def test_a_run_that_is_killed_at_any_write_is_finished_with_no_hook_run_twice(
    plane, run, proxy, new_namespace, renderers, tmp_path, step
):
    def hook(name, when, **more):
        marks = {"helm.sh/hook": ",".join(f"{when}-{what}" for what in ("install", "upgrade", "delete")), **more}
        return with_meta(config_map(name), annotations=marks)

    hooks = [hook("hook-a", "pre", **{"helm.sh/hook-delete-policy": "hook-succeeded"}), hook("hook-b", "post")]
    charts = [
        write_chart(tmp_path / name, config_map(name, word="{{ randAlphaNum 8 }}"), *hooks)
        for name in ("member-old", "member-new")
    ]
    entry, options = {"chart": charts[1]}, {"state": "absent" if step == "uninstall" else "present"}
    for write in itertools.count(1):
        side = Side(plane, run, new_namespace(), tmp_path)
        if step != "install":
            side.converge({"chart": charts[0]})
        side.order()
        kill = Kill(write)
        proxy.heal()
        proxy.inject(kill, kill.is_dead, times=10**9)
        pass_as_administrator(proxy, plane)
        side.converge(entry, **options, kubeconfig=str(proxy.kubeconfig))
        if not kill.has_struck:
            break

        assert not side.converge(entry, **options).get("failed"), write

        added = [event[1] for event in side.order() if event[0] == "ADDED"]
        expected = {"install": [(1, "deployed")], "upgrade": [(1, "superseded"), (2, "deployed")], "uninstall": []}
        assert (added, side.statuses()) == (["hook-a", "hook-b"], expected[step]), write
        assert side.objects().keys() == {"hook-b", *(["member-new"] * (step != "uninstall"))}, write
    assert write > 10


class Kill:
    """From the chosen write on, nothing reaches the server. So the write before it is the last that took effect."""

    def __init__(self, write):
        self._left = write
        self.has_struck = False

    def is_dead(self, exchange):
        self._left -= exchange.is_write
        self.has_struck = self._left <= 0
        return self.has_struck

    def __call__(self, exchange):
        exchange.refuse(400, "BadRequest", "the run was killed")
