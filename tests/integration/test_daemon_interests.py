"""A change starts a run only if a run used the object or would select it, and a run reads only what has changed."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.daemon_runs import RUNS, STACK, at_rest, manager
from tests.support.objects import with_meta
from tests.support.prometheus import source
from tests.support.stack_fixtures import OnFullPlane
from tests.support.stack_runs import agent_config, custom, static_scrape
from tests.support.vm_runners import child, desk, prepare_namespace
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually

POD = {"containers": [{"name": "a", "image": "a"}]}


def runs_after(daemon, change):
    before = daemon.metric(RUNS)
    change()
    return at_rest(daemon, 0.4) - before


def starts_a_run(daemon, change):
    before = daemon.metric(RUNS)
    change()
    eventually(lambda: daemon.metric(RUNS) > before, "a run")
    return at_rest(daemon, 0.4)


def labelled(labels):
    return {"metadata": {"labels": labels}}


class TestInterests(OnFullPlane):
    def test_among_the_vms_only_children_and_their_names_matter(self, plane, cluster, namespace):
        prepare_namespace(cluster, namespace)
        unrelated = cluster.create(ref("v1", "ConfigMap", "unrelated", namespace))
        in_the_way = cluster.create(ref("v1", "ConfigMap", "blocked", namespace))
        cluster.create(desk("desk", namespace, state="Stopped"))

        def change_the_unrelated():
            for number in range(20):
                cluster.patch(unrelated, {"data": {"count": str(number)}})
            cluster.delete(cluster.create(ref("v1", "Secret", "unrelated", namespace)))

        with manager(plane, "vmoperator_runner", {"vmoperator_runner_namespace": namespace}) as daemon:
            at_rest(daemon.ready())
            assert runs_after(daemon, change_the_unrelated) == 0
            # One that has a child's name and no labels, and then one that gains a child's labels and loses them.
            starts_a_run(daemon, lambda: cluster.create(ref("v1", "Pod", "desk", namespace) | {"spec": POD}))
            secret = child("Secret", "any-name", "desk", namespace)
            starts_a_run(daemon, lambda: cluster.create(secret))
            starts_a_run(daemon, lambda: cluster.patch(secret, labelled(dict.fromkeys(secret["metadata"]["labels"]))))

            starts_a_run(daemon, lambda: cluster.create(desk("blocked", namespace, state="Stopped")))
            cluster.delete(in_the_way)
            eventually(lambda: cluster.get(in_the_way), "the VM's own ConfigMap")

    def test_a_scrape_object_matters_only_while_it_is_selected_or_has_a_sources_name(
        self, stack, plane, cluster, namespace
    ):
        spec = {"selector": {}, "endpoints": [{"port": "own"}]}
        cluster.create(custom("VMAgent", namespace, serviceScrapeSelector={"matchLabels": {"team": "a"}}))
        in_the_way = cluster.create(custom("VMServiceScrape", namespace, "web", **spec))
        cluster.create(source("ServiceMonitor", namespace, "web"))
        scrape = custom("VMServiceScrape", namespace, "own", **spec)
        with manager(plane, STACK, {"reconcile_namespaces": [namespace]}) as daemon:
            operational = {"namespace": namespace, "status": "operational"}
            daemon.ready()
            eventually(lambda: daemon.metric("steadystate_victoriametrics_parent_status", **operational), "the agent")
            at_rest(daemon)
            assert runs_after(daemon, lambda: cluster.create(with_meta(scrape, labels={"team": "b"}))) == 0

            cluster.patch(scrape, labelled({"team": "a"}))
            eventually(lambda: "/own/0" in agent_config(cluster, namespace), "the job to come")
            cluster.patch(scrape, labelled(None))
            eventually(lambda: "/own/0" not in agent_config(cluster, namespace), "the job to go")
            cluster.delete(in_the_way)
            eventually(lambda: cluster.get(in_the_way), "the converted object")

    def test_a_long_list_is_kept_but_read_again_before_a_delete_and_after_a_break(
        self, stack, rests, plane, cluster, namespace, proxy
    ):
        def lists(requests):
            of_scrapes = [each.uri for each in requests if (each.verb, each.resource) == ("list", "vmstaticscrapes")]
            return [uri for uri in of_scrapes if "fieldSelector" not in uri]

        def jobs():
            return agent_config(cluster, namespace).count("staticScrape/")

        def relay_until_an_object_is_missed(request):
            request.send_response(200)
            request.send_header("Transfer-Encoding", "chunked")
            request.end_headers()
            for chunk in request.ask_upstream().stream(65536):
                if b'"missed"' in chunk:
                    request.reset()
                    return
                request.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(cluster.create, (static_scrape(namespace, f"s{number}") for number in range(100))))
        agent = cluster.create(custom("VMAgent", namespace, podDisruptionBudget={"maxUnavailable": 1}))
        stack()
        proxy.inject(relay_until_an_object_is_missed, lambda request: "/vmstaticscrapes?watch=true" in request.path)
        variables = {"reconcile_namespaces": [namespace]}
        with manager(plane, "victoriametrics_stack", variables, f"--kubeconfig={proxy.kubeconfig}") as daemon:
            at_rest(daemon.ready())
            with cluster.audit() as requests:
                cluster.create(static_scrape(namespace, "new"))
                cluster.patch(static_scrape(namespace, "s1"), {"spec": {"sampleLimit": 4321}})
                eventually(lambda: jobs() == 101 and "4321" in agent_config(cluster, namespace), "the changes")
                cluster.delete(static_scrape(namespace, "s2"))
                eventually(lambda: jobs() == 100, "the job to go")
                at_rest(daemon, 0.4)
            assert lists(requests) == []
            rests()

            with cluster.audit() as requests:
                cluster.patch(agent, {"spec": {"podDisruptionBudget": None}})
                budget = ref("policy/v1", "PodDisruptionBudget", "vmagent-main", namespace)
                eventually(lambda: not cluster.get(budget), "the budget to go")
                at_rest(daemon, 0.4)
            [delete] = [number for number, each in enumerate(requests) if each.verb == "delete" and each.is_write]
            assert lists(requests[:delete])

            cluster.create(static_scrape(namespace, "missed"))
            eventually(lambda: daemon.has_logged("Watching vmstaticscrapes"), "the watch to break")
            starts_a_run(daemon, lambda: cluster.patch(agent, labelled({"a": "b"})))
            assert jobs() == 101
            assert daemon.metric(RUNS, result="failure") == 0
