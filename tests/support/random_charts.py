"""Small random charts. All their objects are ConfigMaps, so one watch shows the order of everything."""

from dataclasses import dataclass

from tests.support.charts import write_chart
from tests.support.objects import config_map, gadget_crd, service, with_meta
from tools.control_plane.admin_client import ref

EVENTS = [f"{when}-{what}" for when in ("pre", "post") for what in ("install", "upgrade", "rollback", "delete")]
# With any other policy, Helm 3 fails on a hook that an earlier revision has left, and Helm 4 does not.
POLICIES = [None, "before-hook-creation", "hook-succeeded", "before-hook-creation,hook-succeeded,hook-failed"]
FACTS = {
    "round": "r{{ .Values.round }}",
    "state": "{{ .Release.IsInstall }} {{ .Release.IsUpgrade }} {{ .Release.Revision }}",
    "seen": 'r{{ (lookup "v1" "ConfigMap" .Release.Namespace "member-0").data | default dict | dig "round" "none" }}',
}


@dataclass
class RandomChart:
    templates: list
    has_crd: bool

    def write(self, folder, namespace, fault=None):
        """`fault` is the event whose first hook the server refuses, or `object` for the last object."""
        broken = []
        if fault == "object":
            broken = [service(ports=[{"port": -1}])]
        elif fault:
            marks = {"helm.sh/hook": fault, "helm.sh/hook-weight": "-9"}
            broken = [with_meta(config_map("hook-broken", **{"no key": "1"}), annotations=marks)]
        crds = {"crds/gadget.yaml": gadget_crd(f"{namespace}.example.test")} if self.has_crd else {}
        return write_chart(folder, *self.templates, *broken, **crds)


def random_chart(random, policies, has_crd):
    """`policies` has one for each hook's name, and stays the same for a release."""
    templates = [config_map("member-0", round=FACTS["round"])]
    for number in random.sample(range(1, 5), random.randint(0, 3)):
        facts = {key: FACTS[key] for key in random.sample(sorted(FACTS), random.randint(1, 3))}
        marks = {"helm.sh/resource-policy": "keep"} if number == 4 else {}
        lines = [f"  {key}: '{value}'" for key, value in facts.items()]
        text = "\n".join([_head(f"member-{number}", marks), *lines])
        condition = random.choice([None, None, None, ".Release.IsInstall", ".Release.IsUpgrade"])
        templates.append(f"{{{{ if {condition} }}}}\n{text}\n{{{{ end }}}}" if condition else text)
    for name in random.sample(sorted(policies), random.randint(0, len(policies))):
        marks = {
            "helm.sh/hook": ",".join(random.sample([*EVENTS, "test"], random.randint(1, 5))),
            "helm.sh/hook-weight": str(random.randint(-1, 1)),
            **({"helm.sh/hook-delete-policy": policies[name]} if policies[name] else {}),
        }
        templates.append(f"{_head(name, marks)}\n  round: '{FACTS['round']}'")
    return RandomChart(templates, has_crd)


def _head(name, annotations):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}, annotations: {annotations}}}\ndata:"


class Witness:
    """Tells what has happened to the ConfigMaps of one namespace, in order."""

    def __init__(self, cluster, namespace):
        self._cluster = cluster
        self._marker = ref("v1", "ConfigMap", "witness", namespace)
        self._version = cluster.create(self._marker)["metadata"]["resourceVersion"]

    def events(self):
        """Return those since the last call, as (type, name)."""
        since = self._version
        self._version = self._cluster.patch(self._marker, {"data": {"since": since}})["metadata"]["resourceVersion"]
        events = []
        for event in self._cluster.watch(self._cluster.path(self._marker, named=False), since):
            if event["object"]["metadata"]["resourceVersion"] == self._version:
                return events
            events.append((event["type"], event["object"]["metadata"]["name"]))
        raise AssertionError("the watch ended early")
