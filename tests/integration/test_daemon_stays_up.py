"""The daemon keeps working through what its machine and its cluster do to it, or else fails /health."""

import json
import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from tests.support.daemon import COMMAND, Daemon, review_of
from tests.support.daemon_runs import RUNS, at_rest, children_of, manager
from tests.support.prometheus import source
from tests.support.running import STAND_IN_CRDS
from tests.support.spark import live
from tests.support.stack_fixtures import OnFullPlane
from tests.support.stack_runs import agent_config, custom
from tools.control_plane.admin_client import ref
from tools.control_plane.checkout import collections_path
from tools.control_plane.processes import eventually
from tools.control_plane.server import control_plane

CONVERT = "victoriametrics_convert"
EVERYTHING = [{key: ["*"] for key in ("apiGroups", "resources", "verbs")}]
POLLED = "steadystate_controller_polled_lists"
REFUSED = "steadystate_daemon_settings_refused"
RELOADS = "steadystate_daemon_settings_reloads_total"


def under(limit):
    """Return the daemon's command under a soft and hard limit, given as to ulimit."""
    return ["sh", "-c", f'ulimit {limit} && exec "$@"', "sh", *COMMAND]


def is_converted(cluster, namespace, name, timeout=30):
    cluster.create(source("ServiceMonitor", namespace, name))
    return eventually(lambda: cluster.get(custom("VMServiceScrape", namespace, name)), f"{name}'s target", timeout)


def mount(folder, variables):
    """Update a folder as the kubelet updates the volume of a ConfigMap."""
    data = folder / f"..{time.monotonic_ns()}"
    data.mkdir()
    (data / "settings.yml").write_text(yaml.safe_dump(variables))
    (folder / "..data_tmp").symlink_to(data.name)
    (folder / "..data_tmp").replace(folder / "..data")
    if not (folder / "settings.yml").is_symlink():
        (folder / "settings.yml").symlink_to("..data/settings.yml")
    return folder / "settings.yml"


def serves_more_than_it_can_watch(plane, namespaces, files, has_only_roles, controllers):
    cluster, first, last = plane.cluster, namespaces[0], namespaces[-1]
    token = cluster.account(first, "daemon", EVERYTHING, cluster_wide=not has_only_roles)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: cluster.grant(first, "daemon", EVERYTHING, name), namespaces * has_only_roles))
    kubeconfig = plane.write_kubeconfig(f"daemon-{first}", {"token": token})
    variables = {
        "reconcile_namespaces": namespaces,
        "spark_executor_metrics_ledger": {"namespace": first},
        "spark_executor_metrics_applications": True,
    }
    with manager(plane, controllers, variables, f"--kubeconfig={kubeconfig}", command=under(f"-n {files}")) as daemon:
        eventually(lambda: daemon.probe("/ready") == 200, "the daemon to be ready", 300)
        eventually(lambda: daemon.metric(RUNS, result="success") >= 2, "the run that follows the new watches", 300)
        live(cluster, last, "a", "Failed", "deleted")
        is_converted(cluster, last, "web", 300)
        if "stack" in controllers:
            cluster.create(custom("VMAgent", last))
            eventually(lambda: "/web/0" in agent_config(cluster, last), "the job", 600, 1)
        eventually(lambda: daemon.executors().get("failure") == 1, "the count", 60)
        assert bool(daemon.metric(POLLED)) == has_only_roles
        assert (daemon.probe("/health"), daemon.metric(RUNS, result="failure")) == (200, 0)
    assert [line["msg"] for line in daemon.logs() if line["level"] == "error"] == []


@pytest.mark.long
@pytest.mark.parametrize("has_only_roles", [False, True])
def test_300_namespaces_are_served_with_1024_files(has_only_roles):
    namespaces = [f"team-{number:03}" for number in range(300)]
    with control_plane(crds=sorted(STAND_IN_CRDS.glob("*.yaml"))) as plane:
        for name in namespaces:
            plane.cluster.create(ref("v1", "Namespace", name))
            plane.cluster.create(ref("v1", "ServiceAccount", "default", name))
        controllers = f"{CONVERT},victoriametrics_stack,spark_executor_metrics"
        serves_more_than_it_can_watch(plane, namespaces, 1024, has_only_roles, controllers)


class TestStaysUp(OnFullPlane):
    @pytest.fixture(autouse=True)
    def _tidy_up(self, cluster, namespace):
        """Other tests serve all namespaces, and would meet these."""
        yield
        for each in (source("ServiceMonitor", namespace, "any"), custom("VMServiceScrape", namespace)):
            cluster.request("DELETE", cluster.path(each, named=False))

    @pytest.fixture
    def start(self, plane, namespace):
        return lambda *flags, **options: manager(
            plane, CONVERT, {"reconcile_namespaces": [namespace]}, *flags, **options
        )

    def test_an_account_that_may_list_everywhere_watches_in_its_namespaces(
        self, plane, cluster, namespace, new_namespace
    ):
        namespaces = [namespace, *(new_namespace() for number in range(4))]
        token = cluster.account(namespace, "lister", [{**EVERYTHING[0], "verbs": ["list"]}], cluster_wide=True)
        for name in namespaces:
            cluster.grant(namespace, "lister", [{**EVERYTHING[0], "verbs": ["watch", "*"]}], name)
        flags = [
            f"--kubeconfig={plane.write_kubeconfig(f'lister-{namespace}', {'token': token})}",
            "--resync-period=600",
        ]
        with manager(plane, CONVERT, {"reconcile_namespaces": namespaces}, *flags) as daemon:
            eventually(lambda: daemon.probe("/ready") == 200, "the daemon to be ready")
            at_rest(daemon)
            is_converted(cluster, namespace, "web")
        assert [line["msg"] for line in daemon.logs() if line["level"] == "error"] == []

    def test_what_finds_no_room_for_a_watch_is_polled(self, plane, cluster, namespace):
        names = [f"{namespace}-{number}" for number in range(8)]
        for name in names:
            cluster.create(ref("v1", "Namespace", name))
        # There is room for 11 watches, and Spark alone would take 16.
        serves_more_than_it_can_watch(plane, names, 100, True, f"{CONVERT},spark_executor_metrics")

    def test_what_finds_no_room_is_watched_across_the_cluster_if_that_is_allowed(self, plane, cluster, namespace):
        *names, other = [f"{namespace}-{number}" for number in range(4)]
        for name in (*names, other):
            cluster.create(ref("v1", "Namespace", name))
        with manager(plane, CONVERT, {"reconcile_namespaces": names}, command=under("-n 110")) as daemon:
            runs = at_rest(daemon.ready(), 0.5)
            cluster.create(source("ServiceMonitor", other, "web"))
            is_converted(cluster, names[-1], "web")
            assert (at_rest(daemon, 0.5), daemon.metric(POLLED)) == (runs + 1, 0)

    def test_it_needs_no_temporary_folder_and_outlives_its_fork_server(
        self, start, plane, cluster, namespace, tmp_path
    ):
        login = plane.authority.issue("someone", "system:masters")
        user = {"client-certificate": str(login.cert), "client-key": str(login.key)}
        kubeconfig = plane.write_kubeconfig(f"certificate-{namespace}", user)
        (tmp_path / "tmp").mkdir()
        # Python would fall back on other folders, so the daemon is given none at all.
        (tmp_path / "sitecustomize.py").write_text(f"import tempfile; tempfile.tempdir = {str(tmp_path / 'tmp')!r}")
        environment = {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(collections_path())])}
        with start(f"--kubeconfig={kubeconfig}", env=environment) as daemon:
            at_rest(daemon.ready(), 0.3)
            shutil.rmtree(tmp_path / "tmp")
            is_converted(cluster, namespace, "first")
            assert daemon.metric(RUNS, result="failure") == 0

            [server] = children_of(daemon.process.pid)
            os.kill(server, signal.SIGKILL)
            is_converted(cluster, namespace, "second")

    @pytest.mark.parametrize(
        ("flags", "path", "trouble"),
        [
            ([], "/namespaces/", f"The controller {CONVERT} keeps failing."),
            pytest.param(
                ["--leader-elect", "--leader-lease-duration=3"],
                "/leases/",
                "Leader election keeps failing.",
                marks=pytest.mark.long,
            ),
        ],
    )
    def test_health_fails_while_nothing_gets_done(self, start, cluster, namespace, proxy, flags, path, trouble):
        flags = [*flags, f"--leader-lease={namespace}/daemon"] if flags else []
        with start(f"--kubeconfig={proxy.kubeconfig}", "--unhealthy-after=1", *flags) as daemon:
            assert daemon.ready().probe("/health") == 200
            proxy.inject(lambda request: request.refuse(403), lambda request: path in request.path, 10**6)
            cluster.create(source("ServiceMonitor", namespace, "first"))
            eventually(lambda: daemon.has_logged(trouble), "the daemon to say that it is down")
            assert (daemon.probe("/health"), daemon.probe("/ready")) == (500, 200)

            proxy.heal()
            is_converted(cluster, namespace, "second")
            eventually(lambda: daemon.probe("/health") == 200, "the daemon to be well again")

    @pytest.mark.long
    def test_health_fails_while_a_run_hangs_or_nothing_is_counted(self, plane, cluster, namespace, proxy):
        proxy.inject(lambda request: request.hang(), lambda request: "/servicemonitors?" in request.path)
        proxy.inject(lambda request: request.refuse(403), lambda request: "/pods?" in request.path, 10**6)
        flags = [f"--kubeconfig={proxy.kubeconfig}", "--unhealthy-after=1", f"--spark-ledger={namespace}/ledger"]
        with manager(plane, CONVERT, {"reconcile_namespaces": [namespace]}, *flags) as daemon:
            trouble = f"The controller {CONVERT} hangs. Counting Spark's jobs keeps failing."
            eventually(lambda: daemon.has_logged(trouble), "the daemon to say that it is down")
            assert daemon.probe("/health") == 500

    @pytest.mark.long
    def test_health_fails_at_once_when_every_process_is_killed(self, start, namespace, cluster, proxy):
        def kill_the_run(request):
            [run] = [each for child in children_of(daemon.process.pid) for each in children_of(child)]
            os.kill(run, signal.SIGKILL)
            request.reset()

        with start(f"--kubeconfig={proxy.kubeconfig}") as daemon:
            at_rest(daemon.ready(), 0.3)
            proxy.inject(kill_the_run, lambda request: request.is_write, 99)
            for number in range(3):
                assert daemon.probe("/health") == 200
                cluster.create(source("ServiceMonitor", namespace, f"web-{number}"))
                eventually(lambda number=number: daemon.metric(RUNS, result="failure") > number, "the run to fail")
            eventually(lambda: daemon.probe("/health") == 500, "the daemon to be down")

    def test_changed_settings_are_taken_up_and_the_last_good_ones_kept(self, plane, cluster, namespace, tmp_path):
        exempt = custom("VMRule", namespace, groups=[{"name": "g", "rules": [{"record": "a:b", "expr": "sum("}]}])
        exempt["metadata"]["annotations"] = {"operator.victoriametrics.com/skip-validation": "true"}
        common = {"reconcile_namespaces": [namespace], "spark_executor_metrics_ledger": {"namespace": namespace}}
        first = {**common, "reconcile_disabled_controllers": [CONVERT]}
        second = {**common, "victoriametrics_stack_allow_skip_validation": True, "spark_executor_metrics_prefix": "a_"}

        def is_admitted():
            answer = daemon.post(json.dumps(review_of(exempt)), "/validate-victoriametrics")
            return json.loads(answer.data)["response"]["allowed"]

        cluster.create(source("ServiceMonitor", namespace, "early"))
        flags = [f"--controllers={CONVERT},spark_executor_metrics", f"--settings={mount(tmp_path, first)}"]
        with Daemon(plane, *flags, "--resync-period=0", certificate=plane.authority.issue("daemon")) as daemon:
            daemon.ready()
            assert (is_admitted(), daemon.metric(RUNS)) == (False, 0)

            mount(tmp_path, second)
            eventually(lambda: cluster.get(custom("VMServiceScrape", namespace, "early")), "the converter to start")
            live(cluster, namespace, "a", "Running")
            eventually(lambda: daemon.metric("a_spark_executor_running_count") == 1, "the new prefix")
            assert is_admitted()

            mount(tmp_path, {**first, "victoriametrics_convert_prnue": True})
            eventually(lambda: daemon.metric(REFUSED), "the file to be refused")
            assert is_converted(cluster, namespace, "late")
            assert (is_admitted(), daemon.probe("/health")) == (True, 200)

            mount(tmp_path, {**second, "reconcile_disabled_controllers": [CONVERT], "reconcile_qps": 100})
            eventually(lambda: daemon.metric(RELOADS) == 2, "the file to be taken up")
            runs = daemon.metric(RUNS)
            cluster.create(source("ServiceMonitor", namespace, "unconverted"))
            assert (at_rest(daemon, 0.5), daemon.metric(REFUSED)) == (runs, 0)
            assert daemon.terminate() == 0
        [error] = [line["msg"] for line in daemon.logs() if line["level"] == "error"]
        assert error.endswith("Did you mean victoriametrics_convert_prune? The last good settings stay in use.")

    def test_a_leader_that_loses_its_lease_under_load_stops_and_the_next_finishes(
        self, start, plane, cluster, namespace, proxy
    ):
        """The first one's rate limit stretches its run past the end of its lease."""

        def replica(name, *flags, server=None):
            kubeconfig = plane.write_kubeconfig(
                f"{namespace}-{name}", {"token": cluster.account(namespace, name, EVERYTHING)}, server
            )
            lease = ["--leader-elect", f"--leader-lease={namespace}/daemon", "--leader-lease-duration=3"]
            return start(f"--kubeconfig={kubeconfig}", *lease, *flags)

        def targets():
            return len(cluster.list("operator.victoriametrics.com/v1beta1", "VMServiceScrape", namespace))

        for number in range(150):
            cluster.create(source("ServiceMonitor", namespace, f"web-{number}"))
        with cluster.audit() as requests, replica("first", "--qps=15", server=proxy.url) as first:
            eventually(targets, "the first write")
            with replica("second") as second:
                second.ready()
                assert not second.metric("steadystate_daemon_leader")
                proxy.inject(lambda request: request.hang(), lambda request: "/leases/" in request.path, 10**6)
                eventually(lambda: targets() == 150, "the next leader to finish")
                at_rest(second, 0.5)
                assert second.metric(RUNS, result="failure") == 0
            assert first.has_logged("was cut off")
            assert (first.metric("steadystate_daemon_leader"), first.probe("/health")) == (0, 200)

        writes = [(each.user.rpartition(":")[2], each.resource) for each in requests if each.is_write]
        takeover = writes.index(("second", "leases"))
        assert {user for user, resource in writes[:takeover]} == {"first"}
        assert {user for user, resource in writes[takeover:]} == {"second"}
        assert ("second", "vmservicescrapes") in writes
