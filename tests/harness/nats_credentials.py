"""A NATS operator, account and user, signed with openssl, for servers that ask for credentials."""

import base64
import binascii
import json
from pathlib import Path

from .tools import run

# A key's first letter says what it is for.
OPERATOR, ACCOUNT, USER, SEED = (ord(letter) - ord("A") << 3 for letter in "OAUS")
NO_LIMITS = {"subs": -1, "data": -1, "payload": -1}


def _nkey(content: bytes) -> str:
    checksum = binascii.crc_hqx(content, 0).to_bytes(2, "little")
    return base64.b32encode(content + checksum).decode().rstrip("=")


def _base64(content: bytes) -> str:
    return base64.urlsafe_b64encode(content).decode().rstrip("=")


class Key:
    def __init__(self, path: Path, role: int) -> None:
        self._path = path
        run("openssl", "genpkey", "-algorithm", "ed25519", "-outform", "DER", "-out", path)
        public = run("openssl", "pkey", "-in", path, "-pubout", "-outform", "DER").stdout
        self.public = _nkey(bytes([role]) + public[-32:])
        self.seed = _nkey(bytes([SEED | role >> 5, (role & 31) << 3]) + path.read_bytes()[-32:])

    def vouch_for(self, subject: "Key", **claims: object) -> str:
        """A JSON Web Token."""
        parts = [{"typ": "JWT", "alg": "ed25519-nkey"},
                 {"iss": self.public, "sub": subject.public, "iat": 1,
                  "nats": {"version": 2, **claims}}]
        signed = self._path.with_suffix(".signed")
        signed.write_text(".".join(_base64(json.dumps(part).encode()) for part in parts))
        signature = run("openssl", "pkeyutl", "-sign", "-rawin", "-inkey", self._path,
                        "-in", signed).stdout
        return f"{signed.read_text()}.{_base64(signature)}"


def make_credentials(folder: Path) -> tuple[str, Path]:
    """The server's settings, and the credentials file of a user whom they admit."""
    folder.mkdir()
    operator, system, account, user = (
        Key(folder / f"{number}.der", role)
        for number, role in enumerate([OPERATOR, ACCOUNT, ACCOUNT, USER]))
    limits = {**NO_LIMITS, "conn": -1, "imports": -1, "exports": -1, "wildcards": True,
              "mem_storage": -1, "disk_storage": -1, "streams": -1, "consumer": -1}
    accounts = {system.public: operator.vouch_for(system, type="account"),
                account.public: operator.vouch_for(account, type="account", limits=limits)}
    settings = (f'operator: "{operator.vouch_for(operator, type="operator")}"\n'
                f"system_account: {system.public}\n"
                f"resolver: MEMORY\nresolver_preload: {json.dumps(accounts)}\n")
    blocks = {"NATS USER JWT": account.vouch_for(user, type="user", **NO_LIMITS),
              "USER NKEY SEED": user.seed}
    file = folder / "user.creds"
    file.write_text("".join(f"-----BEGIN {name}-----\n{text}\n------END {name}------\n\n"
                            for name, text in blocks.items()))
    return settings, file
