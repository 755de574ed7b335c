"""Starts the real programs with the flags and the files of generated pods. Only paths and addresses are mapped.

The reloader is not packaged, so its init container is played here, by its flags. Use this in a network of its own.
"""

import gzip
import os
import re
import socket
from contextlib import ExitStack

from tests.support.programs import path_of
from tests.support.stack import by_identity, files_of, pod_of
from tools.control_plane.processes import eventually, spawn, stop

BINARIES = {
    "vmsingle": "victoria-metrics",
    "vmagent": "vmagent",
    "vmalert": "vmalert",
    "vmauth": "vmauth",
    "alertmanager": "prometheus-alertmanager",
}
# Debian's Alertmanager reads its templates from /usr/share, so it gets its package's in a mount namespace of its own.
_WITH_OWN_SHARE = ["unshare", "--mount", "sh", "-c", 'mount --bind "${0%/bin/*}/share" /usr/share && exec "$0" "$@"']
_SERVICE_ADDRESS = re.compile(r"(?:[a-z0-9-]+\.)?([a-z0-9-]+)\.([a-z0-9-]+)\.svc:([0-9]+)")


class Pods(ExitStack):
    """One pod of each workload whose program is packaged, each on a loopback address of its own."""

    def __init__(self, objects, folder):
        super().__init__()
        self.objects = by_identity(objects)
        self.folder = folder
        self.workloads = {
            each["metadata"]["name"]: each
            for each in objects
            if "template" in each.get("spec", {}) and pod_of(each)["containers"][0]["name"] in BINARIES
        }
        self.hosts = {name: f"127.0.1.{number}" for number, name in enumerate(self.workloads, 1)}

    def start_all(self):
        processes = {name: self._start(name) for name in self.workloads}
        for name, process in processes.items():
            port = pod_of(self.workloads[name])["containers"][0]["ports"][0]["containerPort"]
            eventually(lambda name=name, process=process, port=port: self._listens(name, process, port), name)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def with_addresses(self, text):
        """Follow each Service's selector and port to a pod."""

        def address(found):
            spec = self.objects[f"Service/{found[2]}/{found[1]}"]["spec"]
            target = next(port["targetPort"] for port in spec["ports"] if port["port"] == int(found[3]))
            for name, workload in self.workloads.items():
                if spec["selector"].items() <= workload["spec"]["template"]["metadata"]["labels"].items():
                    ports = pod_of(workload)["containers"][0]["ports"]
                    number = next(each["containerPort"] for each in ports if target in each.values())
                    return f"{self.hosts[name]}:{number}"
            raise AssertionError(f"{found[0]} selects no pod")

        return _SERVICE_ADDRESS.sub(address, text)

    def _listens(self, name, process, port):
        assert process.poll() is None, f"{name} has ended: {self.log(name)[-1500:]}"
        with socket.socket() as client:
            return client.connect_ex((self.hosts[name], port)) == 0

    def _start(self, name):
        workload = self.workloads[name]
        pod = pod_of(workload)
        main = pod["containers"][0]

        def mapped(text):
            return self.with_addresses(self._with_paths(name, main, text))

        for volume in [
            *pod.get("volumes", ()),
            *(each["metadata"] for each in workload["spec"].get("volumeClaimTemplates", ())),
        ]:
            self._fill(self.folder / name / volume["name"], volume, workload["metadata"]["namespace"], mapped)
        for container in pod.get("initContainers", ()):
            self._play_reloader(name, container, mapped)
        host = self.hosts[name]
        flags = [
            re.sub(r"(ListenAddr|listen-address)=:", rf"\1={host}:", mapped(flag)).replace("$(POD_IP)", host)
            for flag in main["args"]
        ]
        environment = {each["name"]: each.get("value", host) for each in main.get("env", ())}
        program = path_of(BINARIES.get(main["name"], main["name"]))
        has_own_share = main["name"] == "alertmanager" and (program.parents[1] / "share/prometheus").is_dir()
        command = [*(_WITH_OWN_SHARE if has_own_share else ()), program, *flags]
        process = spawn(command, self.folder / f"{name}.log", {**environment, "PATH": os.environ["PATH"]})
        self.callback(stop, process)
        return process

    def _with_paths(self, name, container, text):
        volumes = {each["mountPath"]: each["name"] for each in container.get("volumeMounts", ())}
        if not volumes:
            return text
        paths = "|".join(map(re.escape, sorted(volumes, key=len, reverse=True)))
        return re.sub(
            rf"(?<![\w.-])({paths})(?![\w.-])", lambda found: f"{self.folder}/{name}/{volumes[found[1]]}", text
        )

    def _fill(self, folder, volume, namespace, mapped):
        folder.mkdir(parents=True)
        if "secret" in volume:
            files = files_of(self.objects[f"Secret/{namespace}/{volume['secret']['secretName']}"])
            if "items" in volume["secret"]:
                files = {item["path"]: files[item["key"]] for item in volume["secret"]["items"]}
        elif "configMap" in volume:
            files = files_of(self.objects[f"ConfigMap/{namespace}/{volume['configMap']['name']}"])
        else:
            return
        for key, content in files.items():
            (folder / key).write_bytes(mapped(content.decode()).encode() if key.endswith("_config.yaml") else content)

    def _play_reloader(self, name, container, mapped):
        def values(flag):
            found = (each.partition("=")[2] for each in container["args"] if each.startswith(f"--{flag}="))
            return [self._with_paths(name, container, each) for each in found]

        def unpack(content, path):
            assert path.startswith(str(self.folder)), f"{path} is in no volume"
            (self.folder / path).parent.mkdir(exist_ok=True)
            (self.folder / path).write_text(mapped(gzip.decompress(content).decode()))

        for secret, key, path in zip(*map(values, ("config-secret-name", "config-secret-key", "config-envsubst-file"))):
            unpack(files_of(self.objects[f"Secret/{secret}"])[key], path)
        for watched, target in zip(values("watched-dir"), values("target-dir"), strict=True):
            for file in (self.folder / watched).iterdir():
                unpack(file.read_bytes(), f"{target}/{file.name}")
