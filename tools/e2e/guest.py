"""Writes the guest's disk and its initramfs, and gives the command that boots it."""

from __future__ import annotations

import lzma
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from . import network, parts

_KERNEL_ARGUMENTS = (
    "console=ttyS0 quiet mitigations=off nokaslr init_on_alloc=0 apparmor=0 audit=0 nowatchdog tsc=reliable "
    "net.ifnames=0 panic=-1"
)
_FIRST_INIT = """#!/busybox sh
/busybox mount -t devtmpfs dev /dev
/busybox insmod /virtio_blk.ko
/busybox mount -t ext4 /dev/vda /root
exec /busybox switch_root /root /usr/bin/init
"""


def _write_disk(folder: Path, files: Mapping[str, Path]) -> Path:
    root, disk = folder / "root", folder / "disk"
    shutil.copytree(parts.node_root(), root, symlinks=True)
    shutil.copytree(Path(__file__).with_name("guest_files"), root, dirs_exist_ok=True)
    for target, source in files.items():
        shutil.copy(source, root / target)
    subprocess.run(
        [*parts.tool("mke2fs"), "-q", "-t", "ext4", "-O", "^has_journal", "-d", root, disk, "8G"], check=True
    )
    shutil.rmtree(root)
    return disk


def _write_initramfs(folder: Path) -> Path:
    root = folder / "first-root"
    for name in ("dev", "root"):
        (root / name).mkdir(parents=True)
    busybox = shutil.copy(parts.tools() / "usr/bin/busybox", root)
    driver = next(parts.tools().glob("usr/lib/modules/*/kernel/drivers/block/virtio_blk.ko.xz"))
    (root / "virtio_blk.ko").write_bytes(lzma.decompress(driver.read_bytes()))
    (root / "init").write_text(_FIRST_INIT, encoding="utf-8")
    (root / "init").chmod(0o755)
    names = "\n".join(path.name for path in root.iterdir()).encode()
    archive = folder / "initramfs"
    archive.write_bytes(subprocess.check_output([busybox, "cpio", "-o", "-H", "newc"], input=names, cwd=root))
    return archive


def boot_command(folder: Path, files: Mapping[str, Path]) -> list[object]:
    """`files` maps paths in the guest to files of this machine."""
    share = parts.tools() / "usr" / "share"
    return [
        *parts.tool("qemu-system-x86_64"),
        *("-L", share / "qemu", "-L", share / "seabios", "-nodefaults", "-no-user-config", "-no-reboot"),
        *("-accel", "tcg,tb-size=1024", "-cpu", "Westmere", "-smp", 1, "-m", 4096),
        # The guest's clock counts its instructions, so no probe times out on a busy machine. That clock lags.
        *("-icount", "shift=0,sleep=on"),
        *("-display", "none", "-serial", "stdio"),
        *("-kernel", parts.kernel(), "-initrd", _write_initramfs(folder), "-append", _KERNEL_ARGUMENTS),
        *("-drive", f"file={_write_disk(folder, files)},format=raw,if=virtio,cache=unsafe"),
        *("-netdev", f"tap,id=net,ifname={network.TAP},script=no,downscript=no"),
        *("-device", "virtio-net-pci,netdev=net,romfile=", "-device", "virtio-rng-pci"),
    ]
