"""A certificate authority that lives as long as one control plane."""

from __future__ import annotations

import ipaddress
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path

with suppress(ImportError):  # The keeper reports a missing library.
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.x509.oid import NameOID


@dataclass(frozen=True)
class KeyPair:
    cert: Path
    key: Path


class Authority:
    def __init__(self, folder: Path, name: str = "ca") -> None:
        self._folder = folder
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _subject(name)
        usage = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
        extensions = [x509.BasicConstraints(ca=True, path_length=None), usage]
        self.cert = self._sign(name, self._name, self._key, extensions).cert

    def issue(self, name: str, group: str | None = None, hosts: Sequence[str] = ()) -> KeyPair:
        """Write a certificate that is good for a server on loopback or at `hosts`, and for a client called `name`."""
        names = [_general_name(host) for host in ("localhost", "127.0.0.1", *hosts)]
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        key = ec.generate_private_key(ec.SECP256R1())
        return self._sign(name, _subject(name, group), key, [x509.SubjectAlternativeName(names), issuer])

    def _sign(
        self, name: str, subject: x509.Name, key: ec.EllipticCurvePrivateKey, extensions: list[x509.ExtensionType]
    ) -> KeyPair:
        now = datetime.now(timezone.utc)
        builder = x509.CertificateBuilder(
            self._name,
            subject,
            key.public_key(),
            x509.random_serial_number(),
            now - timedelta(hours=1),
            now + timedelta(days=2),
        )
        for extension in [*extensions, x509.SubjectKeyIdentifier.from_public_key(key.public_key())]:
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        pair = KeyPair(self._folder / f"{name}.crt", self._folder / f"{name}.key")
        pem = serialization.Encoding.PEM
        pair.cert.write_bytes(builder.sign(self._key, hashes.SHA256()).public_bytes(pem))
        pair.key.write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
        )
        return pair


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _subject(name: str, group: str | None = None) -> x509.Name:
    groups = [x509.NameAttribute(NameOID.ORGANIZATION_NAME, group)] if group else []
    return x509.Name([*groups, x509.NameAttribute(NameOID.COMMON_NAME, name)])
