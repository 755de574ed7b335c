"""Secrets in the forms in which they get pasted or templated into the wrong option."""

import base64
import json
import random
import re
import textwrap

import yaml

_KEY = base64.b64encode(random.Random(4).randbytes(120)).decode()
_PEM = "\n".join(["-----BEGIN PRIVATE KEY-----", *textwrap.wrap(_KEY, 64), "-----END PRIVATE KEY-----", ""])
_SECRET = {
    "apiVersion": "v1",
    "kind": "Secret",
    "metadata": {"name": "login"},
    "stringData": {"password": "hunter2", "pin": "first,tiger,last"},
}
_RENDERED = yaml.safe_dump(_SECRET)
_ENCODED = base64.b64encode((_PEM * 3).encode()).decode()
_SHORT = base64.b64encode(b"hunter2hunter2").decode()
_TOKEN = "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJzeXN0ZW06c2VydmljZWFjY291bnQifQ.Zk3xQ9vLp0aB7cTy"

CONTENT = {
    "yaml": _RENDERED,
    "json": json.dumps(_SECRET),
    "mapping": _SECRET,
    "mappings": [_SECRET],
    "split-on-commas": _RENDERED.split(","),
    "lines": _RENDERED.splitlines()[::-1],
    "pem": _PEM,
    "folded-pem": " ".join(_PEM.split()),
    "base64": _ENCODED,
    "short-base64": _SHORT,
    "token": _TOKEN,
}
TEXTS = {name: value for name, value in CONTENT.items() if isinstance(value, str)}
_PIECES = ["hunter2", "tiger", *re.findall(r"[A-Za-z0-9]{8}", f"{_KEY} {_ENCODED} {_SHORT} {_TOKEN}")]


def leaked(text):
    """Return the pieces of the secrets that the text holds, in any case."""
    return [piece for piece in _PIECES if piece.lower() in text.lower()]


def with_each_leaf_replaced(value, content):
    """Yield copies of a list or mapping in which one item, at any depth, is the content."""
    for key in value if isinstance(value, dict) else range(len(value)):
        inner = with_each_leaf_replaced(value[key], content) if isinstance(value[key], (dict, list)) else ()
        for item in (content, *inner):
            yield {**value, key: item} if isinstance(value, dict) else [*value[:key], item, *value[key + 1 :]]
