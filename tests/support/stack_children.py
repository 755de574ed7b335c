"""Short ways to render one parent, and to look at its children."""

from tests.support.stack import SECRETS, by_identity, custom, pod_of, rendered

WRITE = {"url": "http://store"}
_NEEDED = {
    "VLAgent": {"remoteWrite": [WRITE]},
    "VMAgent": {"remoteWrite": [WRITE]},
    "VMAlert": {"datasource": {"url": "http://store"}},
}


def reference(key, name="login"):
    return {"name": name, "key": key}


def selector(program):
    return {
        "app.kubernetes.io/name": program,
        "app.kubernetes.io/instance": "a",
        "app.kubernetes.io/component": "monitoring",
        "managed-by": "vm-operator",
    }


def parent_of(kind, spec=None, key="mon/a", **metadata):
    return custom(kind, {**_NEEDED.get(kind, {}), **(spec or {})}, key, **metadata)


class Given:
    """The children of the parent mon/a. Other objects may stand beside it, and the Secret mon/login always does."""

    def __init__(self, kind, spec=None, others=(), metadata=None, **options):
        self.warnings = []
        inputs = [parent_of(kind, spec, **metadata or {}), *others, *SECRETS]
        results = rendered(inputs, warn=self.warnings.append, **options)
        [self.children] = [each for each in results if str(each.configuration.parent) == f"{kind} mon/a"]
        self.objects = by_identity(self.children.objects)
        self.faults = [problem.field for problem in self.children.configuration.problems]

    def __getitem__(self, name):
        """Take KIND/NAME."""
        assert not self.faults, self.children.configuration.problems
        return self.objects[name.replace("/", "/mon/")]

    def names(self, *kinds):
        return sorted(key.replace("/mon/", "/") for key, each in self.objects.items() if each["kind"] in kinds)

    def workload(self, program=None):
        assert not self.faults, self.children.configuration.problems
        return next(each.manifest for each in self.children.workloads if program in (None, each.program))

    def pod(self, program=None):
        return pod_of(self.workload(program))

    def main(self, program=None):
        return self.pod(program)["containers"][0]

    def flags(self, start="", program=None):
        return [flag for flag in self.main(program)["args"] if flag.startswith(start)]

    @property
    def sidecar(self):
        return self.pod()["containers"][1]

    @property
    def warned_fields(self):
        return [warning.split()[2] for warning in self.warnings]


def names(items):
    return " ".join(item["name"] for item in items)


def mounts(container):
    """Return each as NAME:PATH, with :ro if it is read-only."""
    return [
        f"{each['name']}:{each['mountPath']}{':ro' * each.get('readOnly', False)}"
        for each in container.get("volumeMounts", ())
    ]


def ports(holder):
    """Return a container's or a Service's as NAME:NUMBER/PROTOCOL, with >TARGET if that is another."""
    found = []
    for port in holder["ports"]:
        number = port.get("port", port.get("containerPort"))
        target = port.get("targetPort", number)
        found.append(f"{port.get('name')}:{number}/{port['protocol']}{f'>{target}' * (target != number)}")
    return " ".join(found)
