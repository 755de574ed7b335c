"""What is remembered of a VM, and what is made of it."""

import re

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import SteadyStateError
from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator.runner.children import (
    children_of,
    record_config_map,
)
from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator.runner.existing import Existing
from ansible_collections.steadystate.k8s.plugins.module_utils._features.vmoperator.runner.settings import Settings
from tests.support.vm_runners import child, desk, disk

CLAIM = "PersistentVolumeClaim"
SETTINGS = Settings.parse({"allowed_bridges": ["br0", "br1"]})
A, B = "00:16:3e:00:00:0a", "00:16:3e:00:00:0b"
FROZEN = (
    '{"cloud_init":"b61d59","instance_id":"v7","interfaces":[{"bridge":"br0","mac":"02:00:00:00:00:07"}],"unmade":[],'
    '"version":1,"vm_uid":"","volumes":{"disk-0":"07fcee","runner-data":""}}'
)
# As 0.2.0 wrote it, but for the keys that do not matter here.
OLD_FILE = """# Written by steadystate.k8s (format 1).
"/Runner":
  "vm":
    "network": [{"type": "tap", "device": "virtio-net", "bridge": "br0"}]
    "drives": [{"type": "raw", "resource": "/dev/system-disk"}]
  "cloudInit":
    "metaData": {"instance-id": "v7", "local-hostname": "desk"}
    "userData": {"mtu": 9000}
"""


def planned(vm, existing=()):
    return children_of(vm, {}, Existing(existing), SETTINGS)


def left_by(vm, existing=()):
    """Return what exists once a run has made the VM's PVCs and record."""
    children = planned(vm, existing)
    record = children.record.after_making(children.record.volumes)
    return [*existing, record_config_map(vm, record), *(pvc.wanted for pvc in children.pvcs)]


def claims(*names):
    return [child(CLAIM, f"desk-{name}", "desk") for name in ("runner-data", *names)]


def with_taps(*taps):
    return desk(networks=[{"tap": tap} for tap in taps])


def macs(children):
    return [network.get("mac") for network in children.config["vm"]["network"]]


def pinned(name, size="1Gi"):
    return disk(size=size, annotations={"steadystate.k8s/disk": name})


def test_the_frozen_record_is_read_and_written_again_as_it_was():
    vm = desk(spec={"cloudInit": {}}, networks=[{"tap": {}}], disks=[disk()])
    stored = child("ConfigMap", "desk.record", "desk", data={"record.json": FROZEN})

    children = planned(vm, [stored, *claims("disk-0")])

    assert children.record.text() == FROZEN
    assert (macs(children), children.config["cloudInit"]["metaData"]["instance-id"]) == (["02:00:00:00:00:07"], "v7")


@pytest.mark.parametrize("text", ["", "[]", '{"version":2}', '{"version":1,"volumes":[]}', '{"version":1,"a":1}'])
def test_a_record_that_cannot_be_read_is_not_taken_for_none(text):
    with pytest.raises(SteadyStateError, match=r"ConfigMap desk\.record was edited"):
        planned(desk(), [child("ConfigMap", "desk.record", "desk", data={"record.json": text})])


@pytest.mark.parametrize("text", [OLD_FILE, OLD_FILE.replace("9000", "9000.0")], ids=["0.2.0", "the-manager"])
def test_without_a_record_a_vm_keeps_what_its_file_has(text):
    vm = desk(spec={"cloudInit": {"userData": {"mtu": 9000}}}, networks=[{"tap": {}}])
    file = child("ConfigMap", "desk", "desk", data={"config.yaml": text})

    children = planned(vm, [file, *claims("system-disk", "abandoned-disk")])

    assert (macs(children), children.config["cloudInit"]["metaData"]["instance-id"]) == ([None], "v7")
    with pytest.raises(SteadyStateError, match="The claim desk-system-disk is gone"):
        planned(vm, [file, *claims()])
    with pytest.raises(SteadyStateError, match="No disk would use the claim desk-system-disk"):
        planned(desk(disks=[]), [file, *claims("system-disk")])


@pytest.mark.parametrize("name", ["desk-data-disk", "data-disk-desk-0"])
def test_without_a_file_too_each_of_its_claims_counts(name):
    assert macs(planned(with_taps({}), claims())) == [None]
    with pytest.raises(SteadyStateError, match=f"No disk would use the claim {name} "):
        planned(desk(), [*claims("system-disk"), child(CLAIM, name, "desk")])


@pytest.mark.parametrize(
    ("before", "after", "refused"),
    [
        pytest.param([disk()], [disk("a")], ["disk-0"], id="named"),
        pytest.param([disk(), disk(size="2Gi")], [disk(size="2Gi")], ["disk-1"], id="first-removed"),
        pytest.param([disk(), disk("a")], [disk("a"), disk()], ["disk-0"], id="behind-a-named-one"),
        pytest.param([disk(), disk(size="2Gi")], [disk(size="2Gi"), disk()], ["disk-0", "disk-1"], id="swapped"),
        pytest.param([disk()], [disk(size="2Gi"), disk()], ["disk-0"], id="inserted-before"),
        pytest.param([disk("a"), disk("b")], [disk("b"), disk("a")], [], id="named-ones-swapped"),
        pytest.param([disk(), disk()], [disk(size="2Gi"), disk()], [], id="one-of-two-grown"),
        pytest.param([disk(), disk(size="2Gi")], [disk(size="2Gi")] * 2, [], id="grown-to-the-others-size"),
        pytest.param([disk()], [{"cdrom": {"image": ""}}, disk(), disk()], [], id="added"),
        pytest.param([disk(), disk(size="2Gi")], [pinned("disk-1", "2Gi"), pinned("disk-0")], [], id="pinned"),
    ],
)
def test_a_change_is_refused_if_a_disk_would_part_from_its_claim(before, after, refused):
    existing = left_by(desk(disks=before))
    try:
        planned(desk(disks=after), existing)
        message = ""
    except SteadyStateError as error:
        message = str(error)

    assert (re.findall(r"claim desk-([\w-]+)", message), bool(message)) == (refused, bool(refused))


@pytest.mark.parametrize("disks", [[pinned("runner-data")], [pinned("config")], [disk(), pinned("disk-0")]])
def test_a_disk_cannot_be_pinned_to_another_volume(disks):
    with pytest.raises(SteadyStateError, match=r"volumeClaimTemplate\.metadata\.annotations: steadystate\.k8s/disk"):
        planned(desk(disks=disks))


def test_each_new_interface_gets_an_address_of_its_own_that_never_changes():
    found = [mac for name in "ab" for mac in macs(planned({**with_taps({}, {}), "metadata": {"name": name}}))]

    assert found[0] == "02:c2:c9:27:f4:6b"
    assert len(set(found)) == 4


@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        pytest.param([[{}, {}]], [A, B], id="lines-lost"),
        pytest.param([[{"mac": B}, {}]], [B, A], id="reordered"),
        pytest.param([[{"bridge": "br1"}]], [B], id="first-removed"),
        pytest.param([[], [{}, {"bridge": "br1"}]], [A, B], id="lost-and-put-back"),
    ],
)
def test_an_interface_that_names_no_address_keeps_the_one_it_had(versions, expected):
    existing = left_by(with_taps({"mac": A}, {"mac": B, "bridge": "br1"}))
    for taps in versions:
        existing = left_by(with_taps(*taps), existing)

    assert macs(planned(with_taps(*versions[-1]), existing)) == expected
