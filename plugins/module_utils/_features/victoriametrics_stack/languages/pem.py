"""Certificates and keys in PEM, as far as Go reads them when a program starts. No signature is verified.

Python's ssl module reads a private key only from a file, and a Secret's value must not reach the disk.
"""

from __future__ import annotations

import base64
import binascii
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

_BEGIN = re.compile(rb"^-----BEGIN ", re.MULTILINE)
_BLOCK = re.compile(
    rb"([^\n]*?)-----[ \t]*\r?\n((?:[^\n:]*:[^\n]*\n)*)([^-:]*)^-----END \1-----[ \t]*\r?$", re.MULTILINE
)
_INTEGER, _BITS, _OCTETS, _IDENTIFIER, _SEQUENCE, _FIRST_OPTION, _SECOND_OPTION = 2, 3, 4, 6, 0x30, 0xA0, 0xA1
_CONSTRUCTED = 0x20
_MOST_LEVELS = 16
_TIME = re.compile(rb"(?:[0-9]{2}){1,2}(?:0[1-9]|1[0-2])[0-3][0-9][0-2][0-9](?:[0-5][0-9]){1,2}(?:Z|[-+][0-9]{4})")
_ALGORITHMS = {"2a864886f70d010101": "RSA", "2a8648ce3d0201": "ECDSA", "2b6570": "Ed25519"}
# The prime and the constant b of P-256, P-384 and P-521, by their identifiers.
_CURVES = {
    "2a8648ce3d030107": (
        2**256 - 2**224 + 2**192 + 2**96 - 1,
        0x5AC635D8AA3A93E7B3EBBD55769886BC651D06B0CC53B0F63BCE3C3E27D2604B,
    ),
    "2b81040022": (
        2**384 - 2**128 - 2**96 + 2**32 - 1,
        0xB3312FA7E23EE7E4988E056BE3F82D19181D9C6EFE8141120314088F5013875AC656398D8A2ED19D2A85C8EDD3EC2AEF,
    ),
    "2b81040023": (
        2**521 - 1,
        int(
            "51953eb9618e1c9a1f929a21a0b68540eea2da725b99b315f3b8b489918ef109e156193951ec7e937b1652c0bd3bb1bf073573df"
            "883d2c34f1ef451fd46b503f00",
            16,
        ),
    ),
}


class _Node(NamedTuple):
    tag: int
    content: bytes


class _Key(NamedTuple):
    algorithm: str
    public_part: bytes | None  # None if a private key does not hold it
    curve: str = ""


@lru_cache(maxsize=256)
def tls_faults(authority: bytes | None, certificate: bytes | None, key: bytes | None) -> tuple[str | None, ...]:
    """Return a fault or None for each. What is None is not judged."""
    return (
        None if authority is None else _authority_fault(authority),
        None if certificate is None else _certificate_fault(certificate),
        None if key is None else _private_key_fault(key, certificate),
    )


def _authority_fault(content: bytes) -> str | None:
    for label, has_headers, body in _blocks(content):
        if label == b"CERTIFICATE" and not has_headers and _key_of_certificate(body):
            return None
    return "holds no certificate in PEM form."


def _certificate_fault(content: bytes) -> str | None:
    return None if _first_certificate(content) else "does not start with a certificate in PEM form."


def _private_key_fault(content: bytes, certificate: bytes | None) -> str | None:
    body = next((body for label, headers, body in _blocks(content) if label.endswith(b"PRIVATE KEY")), b"")
    try:
        key = _private_key(body)
    except ValueError:
        return "holds no private key in PEM form that can be read without a password."
    public = _first_certificate(certificate) if certificate else None
    if public and (key.algorithm != public.algorithm or key.public_part not in (None, public.public_part)):
        return "is not the key of the certificate."
    return None


def public_key_fault(text: str) -> str | None:
    """Judge a key for JSON web tokens."""
    body = next((body for label, headers, body in _blocks(text.encode())), b"")
    try:
        key = _public_key(_only(body))
    except ValueError:
        return "is not a public key in PEM form, as `openssl pkey -pubout` writes it."
    if key.algorithm == "RSA" or key.curve in _CURVES:
        return None
    return "must be an RSA key, or an ECDSA key on the curve P-256, P-384 or P-521."


def _blocks(content: bytes) -> Iterator[tuple[bytes, bool, bytes]]:
    """Yield each block's label, whether it has headers, and its bytes. A damaged block is passed over."""
    for part in _BEGIN.split(content)[1:]:
        if found := _BLOCK.match(part):
            encoded = re.sub(rb"[ \t\r\n]", b"", found[3])
            try:
                body = base64.b64decode(encoded, validate=True)
            except binascii.Error:
                continue
            yield found[1], bool(found[2]), body


def _nodes(data: bytes) -> list[_Node]:
    """Cut DER into its values. This and the functions below raise ValueError for anything unexpected."""
    nodes = []
    position = 0
    while position < len(data):
        tag, length = data[position : position + 2]
        position += 2
        if length >= 0x80:
            digits = data[position : position + length - 0x80]
            position += length - 0x80
            length = int.from_bytes(digits, "big")
            _require(length >= 0x80 and digits[0] != 0)
        _require(position + length <= len(data))
        nodes.append(_Node(tag, data[position : position + length]))
        position += length
    return nodes


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def _only(data: bytes) -> _Node:
    [node] = _nodes(data)
    return node


def _items(node: _Node, *tags: int) -> list[_Node]:
    """Return a sequence's items, which must start with these tags."""
    _require(node.tag == _SEQUENCE)
    items = _nodes(node.content)
    _require(tuple(item.tag for item in items[: len(tags)]) == tags)
    return items


def _check_nesting(node: _Node, level: int = 0) -> None:
    _require(level < _MOST_LEVELS)
    for item in _nodes(node.content) if node.tag & _CONSTRUCTED else ():
        _check_nesting(item, level + 1)


def _first_certificate(content: bytes) -> _Key | None:
    return _key_of_certificate(
        next((body for label, headers, body in _blocks(content) if label == b"CERTIFICATE"), b"")
    )


def _key_of_certificate(body: bytes) -> _Key | None:
    try:
        whole = _only(body)
        _check_nesting(whole)
        signed, algorithm, *_rest = _items(whole, _SEQUENCE, _SEQUENCE, _BITS)
        fields = [item for item in _items(signed) if item.tag != _FIRST_OPTION]
        serial, inner_algorithm, issuer, validity, subject, key, *_rest = fields
        _require(serial.tag == _INTEGER and b"" < serial.content < b"\x80" and inner_algorithm == algorithm)
        _require(issuer.tag == subject.tag == _SEQUENCE)
        start, end = _items(validity)
        _require(bool(_TIME.fullmatch(start.content) and _TIME.fullmatch(end.content)))
        return _public_key(key)
    except ValueError:
        return None


def _public_key(node: _Node) -> _Key:
    description, bits, *_rest = _items(node, _SEQUENCE, _BITS)
    identifier, *parameters = _items(description, _IDENTIFIER)
    algorithm = _ALGORITHMS.get(identifier.content.hex(), "")
    key = bits.content[1:]
    if algorithm == "RSA":
        modulus, *_rest = _items(_only(key), _INTEGER, _INTEGER)
        return _Key(algorithm, modulus.content)
    if algorithm != "ECDSA":
        return _Key(algorithm, key)
    [parameter] = parameters
    curve = parameter.content.hex()
    _require(_is_point(key, *_CURVES[curve]) if curve in _CURVES else curve == "2b81040021")  # P-224
    return _Key(algorithm, key, curve)


def _is_point(key: bytes, prime: int, constant: int) -> bool:
    size = (prime.bit_length() + 7) // 8
    if len(key) != 1 + 2 * size or key[0] != 4:
        return False
    x, y = int.from_bytes(key[1 : 1 + size], "big"), int.from_bytes(key[1 + size :], "big")
    return (y * y - x**3 + 3 * x - constant) % prime == 0


def _private_key(body: bytes, is_wrapped: bool = False) -> _Key:
    """Take the forms of PKCS #1, SEC 1 and PKCS #8, which wraps one of the others."""
    whole = _only(body)
    _version, second, *rest = _items(whole, _INTEGER)
    if second.tag == _INTEGER:
        _number, modulus, _public, _private, *primes = (
            int.from_bytes(item.content, "big") for item in _items(whole, *[_INTEGER] * 6)
        )
        _require(primes[0] > 1 and primes[1] > 1 and modulus.bit_length() <= 2**15)
        _require(modulus % primes[0] == modulus % primes[1] == 0)
        return _Key("RSA", second.content)
    if second.tag == _OCTETS:
        points = [_only(item.content).content[1:] for item in rest if item.tag == _SECOND_OPTION]
        return _Key("ECDSA", next((point for point in points if point.startswith(b"\x04")), None))
    _require(not is_wrapped)
    _version, description, inner, *_rest = _items(whole, _INTEGER, _SEQUENCE, _OCTETS)
    algorithm = _ALGORITHMS.get(_items(description, _IDENTIFIER)[0].content.hex())
    if algorithm == "Ed25519":
        return _Key(algorithm, None)
    key = _private_key(inner.content, is_wrapped=True)
    _require(key.algorithm == algorithm)
    return key
