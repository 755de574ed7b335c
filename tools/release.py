"""Builds the tarball for Galaxy, whose importer refuses a collection that names no repository.

galaxy.yml names none, because only the publisher knows where the source is kept.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from .control_plane.checkout import ROOT, with_collection


def repository_url(text: str) -> str:
    """The errors do not quote the URL, since it may hold a token."""
    try:
        url = urlsplit(text)
    except ValueError:
        url = urlsplit("")
    if url.scheme not in ("http", "https") or not url.hostname or any(map(str.isspace, text)):
        raise argparse.ArgumentTypeError("give the repository's http or https URL, as in: make release REPOSITORY=URL")
    if "@" in url.netloc:
        raise argparse.ArgumentTypeError("the URL holds a login, which the tarball would publish. Remove it.")
    return text


def build(repository: str, output: Path) -> int:
    """Build from a copy of the files that git tracks, so that the checkout is not edited and no stray file ships."""
    with tempfile.TemporaryDirectory(prefix="steadystate-release-") as folder:
        copy = Path(folder)
        for name in subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0"):
            if (ROOT / name).is_file():
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, copy / name)
        galaxy = yaml.safe_load((copy / "galaxy.yml").read_bytes())
        (copy / "galaxy.yml").write_text(yaml.safe_dump({**galaxy, "repository": repository}), encoding="utf-8")
        command = ["ansible-galaxy", "collection", "build", "--force", "--output-path", str(output), folder]
        environment = with_collection(dict(os.environ))
        return subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, check=False).returncode


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.release", description="Build the tarball for Galaxy.")
    parser.add_argument("--repository", required=True, type=repository_url, help="the URL of the source repository")
    parser.add_argument("--output", type=Path, default=ROOT / "build", help="the folder for the tarball")
    arguments = parser.parse_args()
    return build(arguments.repository, arguments.output)


if __name__ == "__main__":
    sys.exit(main())
