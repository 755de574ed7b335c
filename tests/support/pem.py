"""Throwaway keys and certificates in PEM."""

import base64
import datetime
import json
from functools import cache

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

_MAKERS = {
    "ecdsa": lambda: ec.derive_private_key(2**200 + 1, ec.SECP256R1()),
    "other-ecdsa": lambda: ec.derive_private_key(2**200 + 2, ec.SECP256R1()),
    "p384": lambda: ec.derive_private_key(2**200 + 3, ec.SECP384R1()),
    "p521": lambda: ec.derive_private_key(2**200 + 4, ec.SECP521R1()),
    "p224": lambda: ec.derive_private_key(2**200 + 5, ec.SECP224R1()),
    "rsa": lambda: rsa.generate_private_key(65537, 2048),
    "other-rsa": lambda: rsa.generate_private_key(65537, 2048),
    "ed25519": lambda: ed25519.Ed25519PrivateKey.from_private_bytes(bytes(32)),
}
KINDS = list(_MAKERS)


@cache
def _key(kind):
    return _MAKERS[kind]()


def private_key(kind="ecdsa", form="PKCS8", password=None):
    lock = serialization.BestAvailableEncryption(password) if password else serialization.NoEncryption()
    return (
        _key(kind).private_bytes(serialization.Encoding.PEM, getattr(serialization.PrivateFormat, form), lock).decode()
    )


def public_key(kind="ecdsa", form="SubjectPublicKeyInfo"):
    key = _key(kind).public_key()
    return key.public_bytes(serialization.Encoding.PEM, getattr(serialization.PublicFormat, form)).decode()


@cache
def certificate(kind="ecdsa"):
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    years = [datetime.datetime(year, 1, 1, tzinfo=datetime.timezone.utc) for year in (2020, 2040)]
    builder = x509.CertificateBuilder(name, name, _key(kind).public_key(), 1, *years)
    signed = builder.sign(_key(kind), None if kind == "ed25519" else hashes.SHA256())
    return signed.public_bytes(serialization.Encoding.PEM).decode()


def with_real_pem(case):
    """Alertmanager and vmalert do not start on the made-up TLS files of the shared cases."""
    text = json.dumps(case)
    for made_up, real in {"fake-ca": certificate(), "fake-cert": certificate(), "fake-key": private_key()}.items():
        old, new = (json.dumps(base64.b64encode(each.strip().encode()).decode()) for each in (made_up, real))
        text = text.replace(old, new).replace(json.dumps(made_up), json.dumps(real))
    return json.loads(text)
