"""Changes one field or one token of a seed."""

import copy
import json
import re
import subprocess
from functools import cache
from pathlib import Path

import yaml

from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.alertmanager import keys
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.core import metrics_keys
from tests.support import pem
from tests.support.programs import path_of

PROGRAMS = {
    "VMAlertmanager": ["prometheus-alertmanager"],
    "VMAuth": ["vmauth"],
    "VMAgent": ["vmagent"],
    "VMAlert": ["vmalert"],
    "VMSingle": ["victoria-metrics"],
    "VMCluster": ["vmstorage", "vmselect", "vminsert"],
}
OWN_TEXT = ("configRawYaml", "inlineScrapeConfig", "file")
_TEXTS = [
    *("", " ", "null", "~", "0", "1", "-1", "1.5", "300", "true", "a", "a b", "a:b", "a=b", "a,b", "*a", "[a", "é"),
    *("1h", "1d", "2w", "1M", "90m", "500ms", "0s", "-5s", "5min", "1h30", "1GB", "1Gi"),
    *("a.example", "a.example:80", ":80", "http://", "ftp://a.example", "http://a b", "http://a.example/%zz"),
    *(
        "http://[::1]:80",
        "http://a.example/{{.MetricsTenant}}",
        "A: {{.Nope}}",
        "{{ .Status",
        "a=[b]",
        "a=~[b]+",
        "a=~",
    ),
]
_MARKS = " :/%{}[]()*?#@,=\"'-._~A0"
_VALUES = [None, True, 0, -1, 2.5, 2**40, [], {}, ["a"], [None], {"a": "b"}, "a", "5m", "http://a.example"]
# These end the program by design, or name files and folders, which only a pod can know about.
_NOT_TRIED = re.compile(r"^(help|version|rule|rule\.templates)$|dryRun|^replay|(?i:path|file|config)$|systemd|ui-path")


@cache
def login():
    return {
        "user": "user",
        "token": "token",
        "url": "https://hook.example/a",
        "empty": "",
        "nothing": "null",
        "words": "not PEM",
        "ca": pem.certificate("rsa"),
        "cert": pem.certificate(),
        "key": pem.private_key(),
        "public": pem.public_key(),
        "rsa-public": pem.public_key("rsa"),
        "pkcs1-public": pem.public_key("rsa", "PKCS1"),
        **{f"{kind}-public": pem.public_key(kind) for kind in ("ed25519", "p224", "p384", "p521")},
        **{f"{kind}-key": pem.private_key(kind) for kind in ("other-ecdsa", "rsa", "ed25519")},
        "old-key": pem.private_key(form="TraditionalOpenSSL"),
        "locked-key": pem.private_key(password=b"word"),
        "both": pem.private_key() + pem.certificate(),
        "cut": pem.certificate()[:200] + "\n-----END CERTIFICATE-----\n",
        "indented": "".join(f" {line}" for line in pem.certificate().splitlines(True)),
    }


@cache
def seeds():
    text = json.dumps(yaml.safe_load(Path(__file__).with_name("seeds.yaml").read_text(encoding="utf-8")))
    return json.loads(re.sub('"<([a-z]+)>"', lambda found: json.dumps(login()[found[1]]), text))


@cache
def _flags_of(program):
    done = subprocess.run([path_of(program), "--help"], capture_output=True, text=True, timeout=60, check=False)
    names = re.findall(r"^(?:  -| +--)(?:\[no-\])?([a-zA-Z][-\w.]*)", done.stdout + done.stderr, re.MULTILINE)
    return [name for name in names if not _NOT_TRIED.search(name)]


def _places(value, path=()):
    for step, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, step, (*path, step)
        if isinstance(item, (dict, list)):
            yield from _places(item, (*path, step))


def _is_fixed(holder, step):
    """A reference to nothing tells nothing about a program."""
    name = holder.get("name") if isinstance(holder, dict) else None
    return step in OWN_TEXT or name == "own" or (name == "login" and step == "name")


def _slip(text, random):
    at = random.randrange(len(text) + 1)
    return random.choice([text[:at] + text[at + 1 :], text[:at] + random.choice(_MARKS) + text[at:], text.swapcase()])


def mutant_of(seed, random):
    """Return a changed copy, and a line that says how. A field's type changes only in text, which no CRD describes."""
    mutant = copy.deepcopy(seed)
    roots = ["child"] if "child" in seed else ["file"] if "file" in seed else ["spec"]
    places = [place for root in roots for place in _places(mutant[root], (root,))]
    places = [(holder, step, path) for holder, step, path in places if not _is_fixed(holder, step)]
    with_flags = [place for place in places if place[1] == "extraArgs"]
    if with_flags and random.random() < 0.6:
        holder, step, path = random.choice(with_flags)
        change = _add_flag(holder[step], path[1] if seed["kind"] == "VMCluster" else PROGRAMS[seed["kind"]][0], random)
    else:
        holder, step, path = random.choice(places)
        is_text = any(each in OWN_TEXT for each in path)
        if is_text and random.random() < 0.4:
            change = _change_shape(holder, step, seed["kind"], random)
        else:
            change = _change_value(holder, step, [each[each_step] for each, each_step, _ in places], random)
    return mutant, f"{'.'.join(map(str, path))}: {change}"


def _add_flag(flags, program, random):
    name = random.choice(_flags_of(program if random.random() < 0.9 else "vmagent"))
    name = _slip(name, random) if random.random() < 0.1 else name
    flags[name] = random.choice([*_TEXTS, *["true", "5", "30s"] * 8])
    return f"+ {name}={flags[name]!r}"


def _change_value(holder, step, others, random):
    value = holder[step]
    if step == "key" and holder.get("name") == "login":
        holder[step] = random.choice(list(login()))
        return holder[step]
    if random.random() < 0.15 or isinstance(value, dict) or value is None:
        del holder[step]
        return "removed"
    if isinstance(value, list):
        value += copy.deepcopy(value[:1])
        return "its first item repeated"
    if isinstance(value, bool):
        holder[step] = not value
    elif isinstance(value, int):
        holder[step] = random.choice([0, -1, 1, 7, 70000])
    elif value.startswith("-----") and random.random() < 0.7:
        name = random.choice(list(login()))
        holder[step] = login()[name]
        return f"<{name}>"
    else:
        texts = [each for each in others if isinstance(each, str)]
        holder[step] = random.choice(
            [
                _slip(value, random),
                _slip(value, random),
                random.choice(_TEXTS),
                random.choice(_TEXTS),
                random.choice(texts),
            ]
        )
    return repr(holder[step])[:120]


def _change_shape(holder, step, kind, random):
    value = copy.deepcopy(random.choice(_VALUES))
    choice = random.random()
    if isinstance(holder, list) or choice < 0.3:
        holder[step] = value
        return repr(value)
    if choice < 0.45:
        name = _slip(step, random)
        holder[name] = holder.pop(step)
        return f"renamed to {name!r}"
    # The tables only suggest a key that may belong here.
    tables = (keys if kind == "VMAlertmanager" else metrics_keys).KEYS.values()
    names = [re.findall(r"(?:^| )(\w+)", words) for words in tables]
    name = random.choice(max(names, key=lambda each: len(set(each) & set(holder))))
    holder[name] = random.choice([value, "a", "5m", True])
    return f"beside it {name}={holder[name]!r}"
