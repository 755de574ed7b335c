"""The filter vmoperator_children, and the rules behind it."""

import base64
import json
import random
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
import yaml
from ansible.errors import AnsibleFilterError

from ansible_collections.steadystate.k8s.plugins.filter.vmoperator_children import FilterModule
from ansible_collections.steadystate.k8s.plugins.module_utils._base.quantity import value_of
from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator.runner import (
    access,
    config_file,
    differences,
)
from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator.runner.children import children_of
from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator.runner.existing import Existing
from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator.runner.settings import (
    SPECS,
    Settings,
)
from ansible_collections.steadystate.k8s.plugins.module_utils._options import OPTIONS
from tests.support.content import with_each_leaf_replaced
from tests.support.shared import shared_cases
from tests.support.vm_pools import pool
from tests.support.vm_runners import child, config_of, desk, disk
from tools.control_plane.checkout import ROOT, collections_path

children = FilterModule().filters()["vmoperator_children"]
WHOLE = yaml.safe_load((Path(__file__).parent / "expected" / "vm_children.yaml").read_text(encoding="utf-8"))
REPOSITORY = "/var/local/vmop-image-repository"
CLAIM = "PersistentVolumeClaim"


def config(vm, *more, **settings):
    return config_of(children(vm, *more, **settings)[0])


def names(manifests):
    return [f"{each['kind']}/{each['metadata']['name']}" for each in manifests]


def only(kind, manifests):
    [found] = [each for each in manifests if each["kind"] == kind]
    return found


def spice(**fields):
    return {"display": {"spice": fields}}


def cd(image):
    return {"disks": [{"cdrom": {"image": image}}]}


def comparable(manifests, has_own_logging):
    """Leave out what is random or parsed elsewhere, and turn requests into numbers."""
    for manifest in manifests:
        manifest.get("stringData", {}).pop("display-password", None)
        manifest.get("data", {}).pop("config.yaml", None)
        if not has_own_logging:
            manifest.get("data", {}).pop("logging.properties", None)
        for container in manifest.get("spec", {}).get("containers", []):
            requests = container.get("resources", {}).get("requests", {})
            requests.update({key: value_of(str(value)) for key, value in requests.items()})
    return manifests


def assert_gives(case, lacks_new_addresses=False):
    found = children(case["vm"], case["pools"], case.get("existing", []), **case["settings"])
    parsed = yaml.safe_load(found[0]["data"]["config.yaml"])
    if lacks_new_addresses:
        for network, expected in zip(
            parsed["/Runner"]["vm"]["network"], case["runner_config"]["/Runner"]["vm"]["network"]
        ):
            if network["type"] == "tap" and "mac" not in expected:
                assert re.fullmatch(r"02(:[0-9a-f]{2}){5}", network.pop("mac"))
    has_own_logging = "logging.properties" in case["expected"][0]["data"]
    assert json.dumps(parsed, sort_keys=True, indent=1) == json.dumps(case["runner_config"], sort_keys=True, indent=1)
    assert comparable(found, has_own_logging) == comparable(case["expected"], has_own_logging)


@pytest.mark.parametrize("case", shared_cases("vm-runners"))
def test_shared_case(case):
    if case.get("refused"):
        with pytest.raises(AnsibleFilterError, match=re.escape(case["refused"])):
            assert_gives(case)
    else:
        # The cases are older than the address that a new VM gets for a tap with no `mac`.
        assert_gives(case, lacks_new_addresses=not case.get("existing"))


@pytest.mark.oldest
def test_a_vm_with_every_field_gives_exactly_these_objects():
    assert_gives(json.loads(json.dumps(WHOLE)))


def test_the_smallest_vm_gets_the_defaults_in_the_frozen_format():
    vm = {**desk(), "spec": {"vm": {"maximumCpus": 1}}}

    config_map, secret, claim = children(vm)

    assert config_map["data"]["config.yaml"] == (
        '# Written by steadystate.k8s (format 1).\n"/Runner":\n  "dataDir": "/var/local/vm-data"\n'
        '  "updateTemplate": true\n  "guestShutdownStops": false\n  "resetCounter": 0\n  "vm":\n    "name": "desk"\n'
        '    "useTpm": false\n    "firmware": "uefi"\n    "bootMenu": false\n    "powerdownTimeout": 900\n'
        '    "cpuModel": "host"\n    "rtcBase": "utc"\n    "rtcClock": "rt"\n    "maximumCpus": 1\n'
        '    "maximumRam": "954 MiB"\n    "network": []\n    "drives": []\n    "display":\n      "outputs": 1\n'
        '      "spice":\n        "port": 5900\n        "usbRedirects": 2\n'
    )
    assert dict(line.split("=") for line in config_map["data"]["logging.properties"].splitlines()) == {
        "handlers": "java.util.logging.ConsoleHandler",
        "java.util.logging.ConsoleHandler.level": "ALL",
        "org.jdrupes.vmoperator.runner.qemu.level": "FINE",
    }
    assert len(base64.b64decode(secret["stringData"]["display-password"], validate=True)) == 16
    assert secret["stringData"] != children(vm)[1]["stringData"]
    assert "ownerReferences" not in config_map["metadata"]


def test_the_filter_and_the_modules_have_the_same_defaults():
    for module in ("vmoperator_runner", "vmoperator_vm"):
        assert {name: OPTIONS[module][name] for name in SPECS} == SPECS


@pytest.mark.parametrize(
    ("quantity", "maximum", "current"),
    [
        ("1.5Gi", "1536 MiB", "1536 MiB"),
        ("1200M", "1145 MiB", "1200 MB"),
        ("1.1Gi", "1127 MiB", "1181116006"),
        ("1e9", "954 MiB", "1 GB"),
        ("1000Mi", "1000 MiB", "1000 MiB"),
        ("1048576500m", "2 MiB", "1 MiB"),
        ("2Ti", "2 TiB", "2 TiB"),
        ("1000Ki", "1 MiB", "1000 KiB"),
    ],
)
def test_sizes_are_written_for_the_runner(quantity, maximum, current):
    machine = config(desk(maximumRam=quantity, currentRam=quantity))["vm"]

    assert (machine["maximumRam"], machine["currentRam"]) == (maximum, current)


def test_a_written_size_has_the_bytes_of_its_quantity():
    chance = random.Random(17)
    for turn in range(200):
        count = chance.randint(1, 999) * chance.choice([1000, 1024]) ** chance.randint(0, 5)
        number, space, unit = config(desk(currentRam=str(count)))["vm"]["currentRam"].partition(" ")
        assert value_of(number + unit.removesuffix("B")) == Fraction(count)


@pytest.mark.parametrize(
    ("image", "file"),
    [
        ("", ""),
        ("a%20b/../c+d.iso", f"{REPOSITORY}/c+d.iso"),
        ("what?.iso", f"{REPOSITORY}/what?.iso"),
        (f"{REPOSITORY}//a.iso", f"{REPOSITORY}/a.iso"),
        ("file:a%20b.iso", f"{REPOSITORY}/a b.iso"),
        (f"FILE://host{REPOSITORY}/a.iso", f"{REPOSITORY}/a.iso"),
        ("file:///mnt/iso/a.iso", "/mnt/iso/a.iso"),
        ("https://cds.example/a%2Cb.iso", "https://cds.example/a%2Cb.iso"),
    ],
)
def test_a_cd_is_a_file_of_the_repository_or_a_url(image, file):
    drives = config(desk(**cd(image)), allowed_cdrom_urls=["https://cds.example/", "file:///mnt/iso/"])["vm"]["drives"]

    assert drives == [{"type": "ide-cd", "file": file}]


def random_value(chance, depth=0):
    letters = ['"', "\\", "\n", "\r", "\t", "\x00", "\x7f", "\x85", "\u2028", "\ufeff", "é", "😀", ": ", " #", "-", " "]
    text = chance.choice(["off", "0644", "~", "<<", "1e3", "k" * 1100, "".join(chance.choices(letters, k=4)), ""])
    choices = [text, text, chance.randint(-9, 2**40), chance.choice([1.5, 1e20, 1e-7, 2.0]), True, None]
    if depth > 3 or chance.random() < 0.4:
        return chance.choice(choices)
    items = [random_value(chance, depth + 1) for count in range(chance.randint(0, 3))]
    return items if chance.random() < 0.5 else {f"{text}{number or ''}": item for number, item in enumerate(items)}


def test_any_data_is_read_back_as_it_was_with_every_string_quoted():
    chance = random.Random(17)
    for turn in range(300):
        data = {"userData": random_value(chance)}
        text = config_file.config_text(data)
        bare = [token.value for token in yaml.scan(text) if isinstance(token, yaml.ScalarToken) and token.plain]
        assert json.dumps(yaml.safe_load(text)) == json.dumps(config_file.parsed(text)) == json.dumps({"/Runner": data})
        assert all(re.fullmatch(r"true|false|null|[-+.\de]+", value) for value in bare)


@pytest.mark.parametrize(
    ("text", "counter"),
    [
        ('# Written by steadystate.k8s (format 1).\n"/Runner":\n  "resetCounter": 7\n', 7),
        ('"/Runner":\n  cloudInit: {userData: {resetCounter: 9}}\n  resetCounter: 3\n', 3),
        ("/Runner: {resetCounter: true}", 0),
        ("/Runner: [", 0),
        ("- 1", 0),
    ],
)
def test_the_reset_counter_is_that_of_the_live_file(text, counter):
    assert (
        config(desk(), [], [child("ConfigMap", "desk", "desk", data={"config.yaml": text})])["resetCounter"] == counter
    )


def test_files_are_the_same_if_their_values_and_types_are():
    assert config_file.has_same_values("a: {b: 2, c: x}", '# note\n"a":\n  "c": "x"\n  "b": 2\n')
    assert not config_file.has_same_values("a: 2", "a: 2.0")


@pytest.mark.parametrize(
    ("pools", "user"),
    [
        ([pool(loginOnAssignment=True)], "assignee"),
        ([pool()], "kiosk"),
        ([pool("other", loginOnAssignment=True)], "kiosk"),
    ],
)
def test_the_assignee_is_logged_in_if_their_pool_says_so(pools, user):
    vm = {**desk(display={"loggedInUser": "kiosk"}), "status": {"assignment": {"pool": "desks", "user": "assignee"}}}

    assert config(vm, pools)["vm"]["display"] == {"outputs": 1, "loggedInUser": user}


def test_what_exists_is_used_and_not_made_again():
    existing = [
        child(CLAIM, "system-disk-desk-0", "desk"),
        child(CLAIM, "desk-system-disk", "desk"),
        child("Secret", "b", "desk"),
        child("Secret", "a", "desk"),
        child("Secret", "0-of-another", "other"),
        child(CLAIM, "desk-runner-data", "desk", namespace="elsewhere"),
        child("ConfigMap", "desk", "desk"),
    ]
    existing[-1]["metadata"]["resourceVersion"] = "41"

    found = children(desk(namespace="vms"), [], existing)

    assert names(found) == ["ConfigMap/desk", f"{CLAIM}/desk-runner-data", "Pod/desk"]
    volumes = found[-1]["spec"]["volumes"]
    assert volumes[0]["projected"]["sources"][1] == {"secret": {"name": "a"}}
    assert volumes[-1]["persistentVolumeClaim"] == {"claimName": "system-disk-desk-0"}
    assert found[-1]["metadata"]["annotations"] == {"vmrunner.jdrupes.org/cmVersion": "41"}


def test_a_pod_of_any_name_keeps_its_port_and_its_disks():
    pod = only("Pod", children(desk()))
    pod["metadata"]["name"] = "desk-0"

    found = children(desk(disks=[disk("system"), disk()], **spice(port=5950)), [], [pod], load_balancer_service=True)

    assert names(found)[-2:] == [f"{CLAIM}/desk-disk-1", "Service/desk"]
    assert config_of(found[0])["vm"]["drives"] == [{"type": "raw", "resource": "/dev/system-disk"}]
    assert config_of(found[0])["vm"]["display"]["spice"]["port"] == found[-1]["spec"]["ports"][0]["port"] == 5900


@pytest.mark.parametrize(
    ("vm", "setting", "has_service"),
    [
        (desk(state="Stopped"), {}, True),
        (desk(), "yes", True),
        (desk(spec={"loadBalancerService": {}}), True, False),
        (desk(display={}), True, False),
        (desk(spec={"loadBalancerService": {"labels": {"a": "b"}}}), False, False),
    ],
)
def test_a_vm_can_opt_out_of_a_service_but_not_in(vm, setting, has_service):
    assert ("Service/desk" in names(children(vm, load_balancer_service=setting))) is has_service


def test_own_resources_count_even_if_empty_and_a_vm_that_is_being_deleted_gets_nothing():
    vm = desk(spec={"resources": {}}, currentCpus=2)

    assert only("Pod", children(vm))["spec"]["containers"][0]["resources"] == {}
    vm["metadata"]["deletionTimestamp"] = "2020-01-01T00:00:00Z"
    assert children(vm) == []


CD_FIELD = "spec.vm.disks[0].cdrom.image"
TEMPLATE = "spec.vm.disks[0].volumeClaimTemplate"
LIFTED = [
    (desk(spec={"image": {"source": "evil.example/a"}}), "spec.image", {"allowed_images": ["evil.example/*"]}),
    (desk(spec={"loggingProperties": "a=b"}), "spec.loggingProperties", {"allow": ["logging"]}),
    (desk(spec={"nodeName": "a"}), "spec.nodeName", {"allow": ["node_name"]}),
    (desk(**cd("nbd:a:1")), CD_FIELD, {"allowed_cdrom_urls": ["nbd:a"]}),
    (desk(networks=[{"tap": {"bridge": "b"}}]), "spec.vm.networks[0].tap.bridge", {"allowed_bridges": ["b"]}),
    (desk(networks=[{"user": {}}]), "spec.vm.networks[0].user", {"allow": ["user_network"]}),
    (desk(**spice(port=5799)), "spec.vm.display.spice.port", {"allowed_ports": [5799, 5799]}),
    (desk(**spice(port=6000)), "spec.vm.display.spice.port", {"allowed_ports": [5800, 6000]}),
    (desk(**spice(generateSecret=False)), "spec.vm.display.spice.generateSecret", {"allow": ["open_console"]}),
    (desk(spec={"loadBalancerService": {"labels": {}}}), "spec.loadBalancerService", {"allow": ["service_metadata"]}),
    *(
        (desk(disks=[disk(**{key: value})]), f"{TEMPLATE}.spec.{key}", {"allow": ["volume_sources"]})
        for key, value in {"volumeName": "a", "selector": {}, "dataSource": {"a": 1}, "dataSourceRef": {"a": 1}}.items()
    ),
]


@pytest.mark.parametrize(("vm", "field", "setting"), LIFTED, ids=[row[1] for row in LIFTED])
def test_a_guard_names_the_field_and_the_setting_that_lifts_it(vm, field, setting):
    [(name, value)] = setting.items()

    with pytest.raises(AnsibleFilterError) as refusal:
        children(vm, load_balancer_service=True)

    assert f"VirtualMachine desk: {field}" in str(refusal.value)
    assert f"{value[0] + ' in ' if name == 'allow' else ''}the setting {name}" in str(refusal.value)
    assert "Pod/desk" in names(children(vm, load_balancer_service=True, **setting))


OUTSIDE = [
    "../a",
    "%2e%2e/a",
    "/dev/sda",
    "file:///dev/sda",
    ".",
    f"{REPOSITORY}-2/a",
    "file:///mnt/iso/../a",
    "/mnt/iso/a",
]
UNSAFE = ["a,b", "a%2Cb", "a'b", 'a"b', "a\\b", "a%0Ab", "a%ff", "https://cds.example/a,b", "https://cds.example/a\n"]
NEVER = [
    *((desk(**cd(image)), CD_FIELD) for image in OUTSIDE + UNSAFE),
    *((desk(spec={"runnerTemplate": {"source": each}}), "spec.runnerTemplate.source") for each in ("a/b", ".a", "a\n")),
    *((desk(**{key: "a,b"}), f"spec.vm.{key}") for key in ("rtcBase", "rtcClock", "machineUuid")),
    (desk(cpuModel='host" ]'), "spec.vm.cpuModel"),
    *(
        (desk(networks=[{kind: {key: "a=b"}}]), f"spec.vm.networks[0].{kind}.{key}")
        for kind, key in (("tap", "device"), ("tap", "mac"), ("user", "device"), ("user", "net"))
    ),
    *((desk(**spice(**{key: "a\n"})), f"spice.{key}") for key in ("streamingVideo", "server", "proxyUrl")),
    (desk(display={"loggedInUser": "a b"}), "spec.vm.display.loggedInUser"),
    ({**desk(), "status": {"assignment": {"pool": "desks", "user": "a\x1b"}}}, "status.assignment.user"),
    *((desk(name), "metadata.name") for name in ("a.b", "a" * 64, "1st")),
    *((desk(disks=[disk(name)]), f"{TEMPLATE}.metadata.name") for name in ("A", "a" * 59)),
    (desk(disks=[disk("a"), disk("a")]), "spec.vm.disks[1].volumeClaimTemplate.metadata.name"),
]


@pytest.mark.parametrize(("vm", "field"), NEVER, ids=[row[1] for row in NEVER])
def test_some_values_are_refused_whatever_is_allowed(vm, field):
    allow = OPTIONS["vmoperator_runner"]["allow"]["choices"]
    urls = ["https://cds.example/", "file:///mnt/iso/"]

    with pytest.raises(AnsibleFilterError, match=re.escape(field)):
        children(vm, [pool(loginOnAssignment=True)], allow=allow, allowed_cdrom_urls=urls, load_balancer_service=True)


@pytest.mark.parametrize("owner", [None, "other"])
@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *((kind, "desk") for kind in ("ConfigMap", "Pod", "Service")),
        ("Secret", "desk-display-secret"),
        *(
            (CLAIM, each)
            for each in ("desk-runner-data", "runner-data-desk-0", "desk-system-disk", "system-disk-desk-0")
        ),
    ],
)
def test_anothers_object_under_a_childs_name_refuses_the_vm(kind, name, owner):
    with pytest.raises(AnsibleFilterError, match=f"leads to the {kind} '{name}'"):
        children(desk(), [], [child(kind, name, owner)], load_balancer_service=True)


def test_guards_ignore_what_cannot_do_harm():
    vm = desk("1st", spec={"loadBalancerService": {"labels": {"a": "b"}}}, disks=[disk(volumeName="a")])
    vm["spec"]["vm"].update(spice(generateSecret=False))
    vm["status"] = {"assignment": {"pool": "desks", "user": "not logged in"}}
    existing = [child(CLAIM, "1st-disk-0", "1st"), child("Secret", "own", "1st"), child("Service", "1st")]

    assert names(children(vm, [pool()], existing)) == ["ConfigMap/1st", f"{CLAIM}/1st-runner-data", "Pod/1st"]


def nested(depth):
    return {"a": nested(depth - 1)} if depth else {}


@pytest.mark.parametrize(
    ("vm", "settings", "message"),
    [
        (desk(maximumRam="4 GiB"), {}, "VirtualMachine desk: spec.vm.maximumRam: '4 GiB' is not a quantity"),
        (desk(currentRam="-1Gi"), {}, "spec.vm.currentRam must be at least one byte"),
        (desk(currentCpus=True), {}, "spec.vm.currentCpus must be a whole number, not a boolean"),
        (desk(maximumCpus=None), {}, "spec.vm needs maximumCpus or cpuTopology"),
        (desk(disks=[{}]), {}, "spec.vm.disks[0] needs either volumeClaimTemplate or cdrom"),
        (desk(spec={"cloudInit": {"userData": nested(101)}}), {}, "limit of 100 levels"),
        (desk(spec={"cloudInit": {"userData": {"a": "b" * 2**20}}}), {}, "limit is 1 MiB"),
        (pool(), {}, "the input must be a VirtualMachine"),
        (desk(), {"alow": []}, "'alow' is not a setting"),
        (desk(), {"allow": ["all"]}, "allow[0]: 'all' is not allowed. Give one of logging"),
        (desk(), {"cpu_overcommit": 0}, "cpu_overcommit must be a number above 0"),
        (desk(), {"allowed_ports": [2, 1]}, "allowed_ports must be"),
        (desk(), {"allowed_images": "*"}, "allowed_images must be a list"),
        (desk(), {"allowed_cdrom_urls": [""]}, "none of them empty"),
        (desk(), {"password_validity": 0}, "password_validity must be"),
        (desk(), {"load_balancer_service": {"label": {}}}, "load_balancer_service must be"),
        (desk(), {"load_balancer_service": {"labels": {"a": 1}}}, "load_balancer_service.labels must be"),
    ],
)
def test_bad_input_is_named(vm, settings, message):
    with pytest.raises(AnsibleFilterError, match=re.escape(message)):
        children(vm, **settings)


@pytest.mark.parametrize("wrong", [None, 7, "text", [7], {"a": [7]}])
def test_a_wrong_type_anywhere_gives_a_result_or_a_plain_error(wrong):
    given = [WHOLE["vm"], WHOLE["pools"], [only("Pod", WHOLE["expected"])]]
    errors = 0
    for arguments in with_each_leaf_replaced(given, wrong):
        try:
            children(*arguments, **WHOLE["settings"])
        except AnsibleFilterError:
            errors += 1

    assert errors


STARTED_WITH = (
    '{"fields":{"spec.cloudInit":"44136f","spec.runnerTemplate":{"update":true},"spec.vm.bootMenu":false,'
    '"spec.vm.cpuModel":"host","spec.vm.cpuTopology":null,"spec.vm.disks":[[false,null]],"spec.vm.display.outputs":1,'
    '"spec.vm.display.spice.streamingVideo":null,"spec.vm.display.spice.usbRedirects":2,"spec.vm.firmware":"uefi",'
    '"spec.vm.machineUuid":null,"spec.vm.maximumCpus":4,"spec.vm.maximumRam":"8 GiB","spec.vm.networks":[],'
    '"spec.vm.rtcBase":"utc","spec.vm.rtcClock":"rt","spec.vm.useTpm":false},"version":1}'
)


@pytest.mark.parametrize(
    ("record", "fields"),
    [
        (STARTED_WITH, ["spec.cloudInit", "spec.nodeSelector", "spec.vm.firmware"]),
        (STARTED_WITH.replace('"version":1', '"version":2'), ["spec.nodeSelector"]),
        ("[", ["spec.nodeSelector"]),
    ],
)
def test_the_frozen_record_of_a_start_tells_what_is_pending(record, fields):
    def planned(vm):
        return children_of(vm, {}, Existing(), Settings.parse({}))

    started = planned(desk(spec={"cloudInit": {}}))
    pod = started.next_pod
    pod["metadata"]["annotations"] = {"steadystate.k8s/started-with": record}
    edited = desk(spec={"cloudInit": {"userData": {"a": 1}}, "nodeSelector": {"a": "b"}}, firmware="bios")

    assert differences.started_with(started) == STARTED_WITH
    assert differences.pending_fields(started, pod) == []
    assert differences.pending_fields(planned(edited), pod) == fields


@pytest.mark.parametrize(
    ("expiry", "is_fixed"),
    [(None, True), ("never", True), ("1061", True), ("1060", False), ("now", False), ("+9999", False), ("", False)],
)
def test_a_password_is_fixed_if_it_outlasts_a_new_one(expiry, is_fixed):
    assert access.is_fixed(expiry, 1060) is is_fixed


def test_a_password_stays_on_its_line_of_the_viewers_file():
    text = access.viewer_file({"host": "h", "port": 1, "proxy": None}, " a\\\nhost=b", is_deleted_after_use=False)

    assert text == "[virt-viewer]\ntype=spice\nhost=h\nport=1\npassword=\\sa\\\\\\nhost=b\n"


def test_no_other_plugin_pays_for_importing_the_runner():
    own = {"vmoperator_runner", "vmoperator_vm", "vmoperator_console"}
    others = {path.stem for path in (ROOT / "plugins/action").glob("[a-z]*.py")} - own
    imports = "".join(f"import ansible_collections.steadystate.k8s.plugins.action.{name}\n" for name in others)

    loaded = subprocess.check_output(
        [sys.executable, "-c", f"import sys\n{imports}print(*sys.modules)"],
        env={"PYTHONPATH": str(collections_path())},
        text=True,
    )

    assert "_features.vmoperator.fleet" in loaded
    assert "vmoperator.runner" not in loaded
