"""Asks the real programs which texts they take. vmalert and vmagent are really started, on loopback."""

import json
import re
import socket
import subprocess

from tests.support.programs import path_of

_LISTEN = ["-httpListenAddr=127.0.0.1:0", "-loggerMaxArgLen=1000000000"]


def _complaint(program, *arguments):
    """Return what the program printed if it did not start, or did not load everything."""
    printed = ""
    with subprocess.Popen(
        [path_of(program), *_LISTEN, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env={}
    ) as process:
        for line in process.stdout:
            printed += line.decode(errors="replace")
            if re.search(rb"\tinfo\t.*start(ed|ing) server at", line):
                process.kill()
                return None
    return printed


def _write(path, document):
    path.write_text(json.dumps(document).replace("%", "\\u0025"), encoding="utf-8")  # no variables
    return path


def refused_by_vmalert(groups, folder):
    """Return the positions of the groups that it refuses. It names them all, and is then started on the others."""
    left = dict(enumerate(groups))
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        flags = [f"-datasource.url={url}", f"-remoteWrite.url={url}", "-notifier.blackhole", "-evaluationInterval=999h"]
        while left:
            path = _write(folder / "rules.yaml", {"groups": [{**left[at], "name": f"g{at}"} for at in left]})
            complaint = _complaint("vmalert", f"-rule={path}", *flags)
            if complaint is None:
                break
            named = {int(at) for at in re.findall(r'invalid group "g(\d+)" in file', complaint)}
            if not named:  # It crashed.
                positions = list(left)
                halves = [positions[: len(left) // 2], positions[len(left) // 2 :]] if len(left) > 1 else []
                named = {half[at] for half in halves for at in refused_by_vmalert([left[n] for n in half], folder)}
            left = {at: group for at, group in left.items() if at not in (named or left)}
    return set(range(len(groups))) - set(left)


def vmagent_takes(relabel_rules, folder):
    with socket.create_server(("127.0.0.1", 0)) as server:
        return not _complaint(
            "vmagent",
            f"-remoteWrite.url=http://127.0.0.1:{server.getsockname()[1]}",
            "-remoteWrite.forcePromProto",  # or it would wait for the server to say which protocol it takes
            f"-remoteWrite.tmpDataPath={folder}/queue",
            f"-remoteWrite.relabelConfig={_write(folder / 'relabel.yaml', relabel_rules)}",
        )


def _amtool_takes(route, folder, **more):
    config = {"route": {"receiver": "none", **route}, "receivers": [{"name": "none"}], **more}
    command = [path_of("amtool"), "--enable-feature=utf8-strict-mode", "check-config"]
    return not subprocess.run(
        [*command, _write(folder / "config.yaml", config)], capture_output=True, check=False
    ).returncode


def amtool_takes_matchers(matchers, folder):
    return _amtool_takes({"routes": [{"matchers": matchers}]}, folder)


def amtool_takes_templates(texts, folder):
    paths = [folder / f"{number}.tmpl" for number in range(len(texts))]
    for path, text in zip(paths, texts):
        path.write_text(text, encoding="utf-8")
    return _amtool_takes({}, folder, templates=list(map(str, paths)))


def refused_one_by_one(takes, items, expected):
    """For a program that stops at the first mistake. Those that should pass are tried together, and then in halves."""

    def refused_among(positions):
        if not positions or takes([items[at] for at in positions]):
            return set()
        middle = len(positions) // 2
        return refused_among(positions[:middle]) | refused_among(positions[middle:]) if middle else set(positions)

    others = [at for at in range(len(items)) if at not in expected]
    return refused_among(others).union(*(refused_among([at]) for at in expected))
