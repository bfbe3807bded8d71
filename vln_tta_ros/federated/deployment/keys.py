"""A fleet's keys: `server/` stays with the server, and `robots/<name>/` goes to that robot."""

import ipaddress
import os
import re
import shutil
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives import serialization as codes
from cryptography.hazmat.primitives.asymmetric import ec

from vln_tta_ros.core.errors import InputError

AUTHORITY, CERTIFICATE, SERVER_KEY, NODE_KEY = "ca.crt", "server.crt", "server.key", "node.key"
_SERVER, _ROBOTS, _REGISTER = "server", "robots", "registered"
_OTHER_USES = (
    "digital_signature", "content_commitment", "key_encipherment", "data_encipherment",
    "key_agreement", "crl_sign", "encipher_only", "decipher_only",
)  # fmt: skip
_LIFE = timedelta(days=3650)


def make_keys(out: Path, hosts: Sequence[str], robots: Sequence[str]) -> list[Path]:
    """Create the missing key folders, and return them. Existing ones are left alone."""
    for name in robots:
        if not re.fullmatch(r"\w[\w-]*", name):
            raise InputError(f"'{name}' cannot name a robot. Use letters, digits, - and _.")
    server, made = out / _SERVER, []
    if not (server / AUTHORITY).exists():
        _make_server(server, list(hosts) or ["127.0.0.1", "localhost"])
        made.append(server)
    elif missing := set(map(_host_name, hosts)) - _certified_hosts(server):
        raise InputError(
            f"{server}: is not for {next(iter(missing)).value}. Leave out --host to add robots, "
            "or make all keys anew in another --out."
        )
    for name in dict.fromkeys(robots):
        if not (out / _ROBOTS / name / NODE_KEY).exists():
            made.append(_make_robot(server, out / _ROBOTS / name))
    return made


def key_file(folder: Path, name: str) -> Path:
    if not (folder / name).is_file():
        whose = f"{_ROBOTS}/NAME" if name == NODE_KEY else f"{_SERVER} or {_ROBOTS}/NAME"
        whose = _SERVER if name in (CERTIFICATE, SERVER_KEY) else whose
        raise InputError(f"{folder}: has no {name}. Give {whose}, from 'vln-tta federate keys'.")
    return folder / name


def registered_robots(server: Path) -> dict[str, ec.EllipticCurvePublicKey]:
    robots = {}
    for path in sorted((server / _REGISTER).glob("*.pub")):
        try:
            key = codes.load_ssh_public_key(path.read_bytes().strip())
            if not isinstance(key, ec.EllipticCurvePublicKey):
                raise ValueError("another kind of key")
        except ValueError as error:
            raise InputError(f"{path}: not an ECDSA public key ({error}). Remove it.") from error
        robots[path.stem] = key
    if not robots:
        raise InputError(f"{server}: has no robots. Add them with 'vln-tta federate keys --robot'.")
    return robots


def _make_server(folder: Path, hosts: Sequence[str]) -> None:
    # The authority's own key is never stored, so nobody can sign another certificate with it.
    signer, key = ec.generate_private_key(ec.SECP384R1()), ec.generate_private_key(ec.SECP384R1())
    names = x509.SubjectAlternativeName(list(map(_host_name, hosts)))
    signs_certificates = x509.KeyUsage(**dict.fromkeys(_OTHER_USES, False), key_cert_sign=True)
    authority = _certificate(signer, signer, x509.BasicConstraints(True, 0), signs_certificates)
    folder.mkdir(parents=True, exist_ok=True)
    _write_secret(folder / SERVER_KEY, key, codes.PrivateFormat.PKCS8)
    (folder / CERTIFICATE).write_bytes(_certificate(key, signer, names))
    (folder / AUTHORITY).write_bytes(authority)


def _make_robot(server: Path, folder: Path) -> Path:
    key = ec.generate_private_key(ec.SECP384R1())
    for each in (folder, server / _REGISTER):
        each.mkdir(parents=True, exist_ok=True)
    public = key.public_key().public_bytes(codes.Encoding.OpenSSH, codes.PublicFormat.OpenSSH)
    (server / _REGISTER / f"{folder.name}.pub").write_bytes(public + b"\n")
    shutil.copyfile(server / AUTHORITY, folder / AUTHORITY)
    _write_secret(folder / NODE_KEY, key, codes.PrivateFormat.OpenSSH)
    return folder


def _certificate(
    key: ec.EllipticCurvePrivateKey,
    signer: ec.EllipticCurvePrivateKey,
    *extensions: x509.ExtensionType,
) -> bytes:
    issuer = x509.Name.from_rfc4514_string("CN=vln_tta_ros fleet")
    subject = issuer if key is signer else x509.Name.from_rfc4514_string("CN=server")
    now = datetime.now(timezone.utc)
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number()
    )
    builder = builder.not_valid_before(now - timedelta(days=1)).not_valid_after(now + _LIFE)
    own = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
    signers = x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key())
    for each in (own, signers, *extensions):
        builder = builder.add_extension(each, isinstance(each, x509.BasicConstraints))
    return builder.sign(signer, hashes.SHA384()).public_bytes(codes.Encoding.PEM)


def _host_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        if not re.fullmatch(r"[a-zA-Z0-9.-]+", host):
            raise InputError(
                f"'{host}' is not a host. Give a name or an IP, without a port."
            ) from None
        return x509.DNSName(host)


def _certified_hosts(server: Path) -> set[x509.GeneralName]:
    certificate = x509.load_pem_x509_certificate(key_file(server, CERTIFICATE).read_bytes())
    return set(certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value)


def _write_secret(path: Path, key: ec.EllipticCurvePrivateKey, form: codes.PrivateFormat) -> None:
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(key.private_bytes(codes.Encoding.PEM, form, codes.NoEncryption()))
