"""Small disks of our own, in a mount namespace that no other program sees."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_PRIVATE = ["unshare", "-rm"]
# The loopback alone; and Fast DDS's shared memory, which killed nodes would leave behind.
_SEALED = ["unshare", "-rmn", "sh", "-c"]
_SEALED += ['ip link set lo up && mount -t tmpfs tmpfs /dev/shm && exec "$@"', "sh"]


def private_prefix() -> list[str]:
    """Return the words that run a command in a private mount namespace, or none if it cannot."""
    for prefix in (_SEALED, _PRIVATE):
        try:
            subprocess.run([*prefix, "true"], check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            continue
        return prefix
    return []


@contextmanager
def mounted(folder: Path, *how: str) -> Iterator[None]:
    subprocess.run(["mount", *how, folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
