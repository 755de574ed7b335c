"""The packages that the guest and its images are made of. Each set is unpacked once, into the cache."""

from __future__ import annotations

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from ..control_plane.binaries import SetupError, cache_folder, find_binaries, install
from ..control_plane.checkout import ROOT
from ..control_plane.debian import unpack
from ..control_plane.debian_programs import install_programs

_TOOLS = "qemu-system-x86 e2fsprogs kmod iproute2 busybox-static"
_KERNEL = "linux-image-cloud-amd64 tiny-initramfs"  # without the second, apt would choose a larger set
_NODE = (
    "busybox-static containerd crun containernetworking-plugins iptables nftables conntrack kmod iproute2 mount "
    "util-linux netbase liblzma5"
)
_PYTHON = "python3 python3-pip libzstd1"
_COREDNS = "1.8.4"
_REQUIREMENTS = (ROOT / "requirements.txt", ROOT / "deploy" / "daemon" / "requirements.txt")
_UNUSED = ("usr/share/doc", "usr/share/man", "usr/share/locale", "usr/lib/x86_64-linux-gnu/gconv")


def _cached(name: str, recipe: str, make: Callable[[Path], None]) -> Path:
    """Another recipe is another folder, and one that was left half made is never used."""
    folder = cache_folder() / "e2e" / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
    if not folder.exists():
        print(f"Preparing {folder}", file=sys.stderr)
        unfinished = folder.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        folder.parent.mkdir(exist_ok=True)
        make(unfinished)
        unfinished.rename(folder)
    return folder


def _unpack_root(root: Path, packages: str) -> None:
    unpack(root, packages.split(), with_dependencies=True)
    for name in _UNUSED:
        shutil.rmtree(root / name, ignore_errors=True)
    add_base_folders(root)


def add_base_folders(root: Path) -> None:
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / "usr" / name).mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(f"usr/{name}")
    for name in ("dev", "proc", "sys", "run", "etc", "tmp", "var/log"):
        (root / name).mkdir(parents=True, exist_ok=True)
    (root / "tmp").chmod(0o1777)


def add_busybox(root: Path) -> None:
    """Give the root file system every command of busybox that it lacks."""
    busybox = tools() / "usr" / "bin" / "busybox"
    shutil.copy(busybox, root / "usr" / "bin")
    for name in subprocess.check_output([busybox, "--list"], text=True).split():
        places = [root / "usr" / folder / name for folder in ("bin", "sbin")]
        if not any(place.is_symlink() or place.exists() for place in places):
            places[0].symlink_to("busybox")


def run_inside(root: Path, command: Sequence[str], environment: dict[str, str] | None = None) -> None:
    """Run a command of a root file system, with no network."""
    done = subprocess.run(
        [shutil.which("unshare") or "unshare", "--map-root-user", "--net", f"--root={root}", *command],
        env={"PATH": "/usr/local/bin:/usr/bin", **(environment or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise SetupError(f"{' '.join(command)} failed: {done.stderr[-2000:]}")


def tools() -> Path:
    packages = f"{_TOOLS} {_KERNEL}"
    return _cached("tools", packages, lambda root: _unpack_root(root, packages))


def tool(name: str) -> list[str]:
    """Return the command for one of the tools. It uses their own libraries, which are newer than Debian 12's."""
    usr = tools() / "usr"
    libraries = usr / "lib" / "x86_64-linux-gnu"
    program = next(path for path in (usr / "bin" / name, usr / "sbin" / name) if path.exists())
    return [str(libraries / "ld-linux-x86-64.so.2"), "--library-path", str(libraries), str(program)]


def kernel() -> Path:
    return next(tools().glob("boot/vmlinuz-*"))


def node_root() -> Path:
    def make(root: Path) -> None:
        _unpack_root(root, _NODE)
        add_busybox(root)
        shutil.copytree(tools() / "usr/lib/modules", root / "usr/lib/modules", symlinks=True)
        run_inside(root, ["/usr/sbin/depmod", kernel().name.removeprefix("vmlinuz-")])

    return _cached("node", f"{_NODE} {kernel().name}", make)


def python_root() -> Path:
    """The base image: Python with pip, and the libraries that Debian's builds of the other programs need."""

    def make(root: Path) -> None:
        _unpack_root(root, _PYTHON)
        add_busybox(root)
        for marker in root.glob("usr/lib/python3.*/EXTERNALLY-MANAGED"):
            marker.unlink()
        authorities = sorted(root.glob("usr/share/ca-certificates/mozilla/*.crt"))  # pip does not start without them
        (root / "etc/ssl/certs/ca-certificates.crt").write_bytes(b"".join(path.read_bytes() for path in authorities))
        run_inside(root, ["python3", "-m", "compileall", "-q", f"/usr/lib/python{_python_version(root)}"])

    return _cached("python", _PYTHON, make)


def _python_version(root: Path) -> str:
    return (root / "usr/bin/python3").readlink().name.removeprefix("python")


def wheels() -> Path:
    """What the daemon's image installs. The image is built with no network."""

    def make(folder: Path) -> None:
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
        command += [f"--dest={folder}", f"--python-version={_python_version(python_root())}", "--only-binary=:all:"]
        if subprocess.run([*command, *(f"--requirement={path}" for path in _REQUIREMENTS)], check=False).returncode:
            raise SetupError("The daemon's Python packages could not be downloaded.")

    return _cached("wheels", "".join(path.read_text(encoding="utf-8") for path in _REQUIREMENTS), make)


def coredns() -> Path:
    return install(f"coredns-{_COREDNS}", [f"coredns={_COREDNS}"]) / "coredns"


def fetch_all() -> None:
    find_binaries(controllers=True)
    install_programs()
    coredns()
    node_root()
    wheels()
