"""The console's TLS certificate: the user's, or one that it makes and keeps."""

import ipaddress
import socket
import ssl
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from vln_tta_ros.console.address import hosts
from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.storage import files

_OWN_FILE = "certificate.pem"
_LIFE = timedelta(days=820)  # Apple's systems accept at most 825
_RENEWAL = timedelta(days=30)


class Tls(NamedTuple):
    """A server's context, and the SHA-256 fingerprint of its certificate."""

    context: ssl.SSLContext
    fingerprint: str


def load_tls(settings: ConsoleSettings) -> Tls:
    """Load the certificate that the settings name, or else the console's own."""
    if settings.console_certificate:
        given = filter(None, (settings.console_certificate, settings.console_key))
        paths = [Path(each).expanduser() for each in given]
        return _load(paths, "Give a PEM certificate and its key, without a password.")[0]
    path = settings.make_folder() / _OWN_FILE
    remedy = "Remove it, and the console makes a new one."
    if path.exists():
        tls, certificate = _load([path], remedy)
        if datetime.now(timezone.utc) < certificate.not_valid_after_utc - _RENEWAL:
            return tls
    names = [*hosts(settings), f"{socket.gethostname()}.local"]
    files.write_atomically(path, _self_signed(names))
    path.chmod(0o600)
    return _load([path], remedy)[0]


def _load(paths: Sequence[Path], remedy: str) -> tuple[Tls, x509.Certificate]:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(paths[0], paths[-1], password="")
        certificate = x509.load_pem_x509_certificates(paths[0].read_bytes())[0]
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        place = " and ".join(map(str, paths))
        raise InputError(f"{place}: cannot be used for TLS ({reason}). {remedy}") from error
    fingerprint = certificate.fingerprint(hashes.SHA256()).hex(":").upper()
    return Tls(context, fingerprint), certificate


def _self_signed(names: Sequence[str]) -> bytes:
    """Return a new key and its certificate, as PEM. It cannot sign other certificates."""
    key = ec.generate_private_key(ec.SECP256R1())
    serial = x509.random_serial_number()
    subject = x509.Name.from_rfc4514_string("CN=vln_tta_ros console")
    now = datetime.now(timezone.utc)
    alternatives = [_alternative_name(name) for name in dict.fromkeys(names) if name.isascii()]
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), serial)
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + _LIFE)
        .add_extension(x509.SubjectAlternativeName(alternatives), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return certificate.public_bytes(pem) + secret


def _alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
