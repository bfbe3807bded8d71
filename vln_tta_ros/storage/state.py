"""Finding the state folder, and keeping other users out of it."""

import os
import stat
import struct
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

# What the nodes put into a state folder.
_ENTRIES = (
    *("adaptation", "anchors", "docks", "edits", "fleet", "floors", "journal", "maps", "names"),
    *("pictures", "roadmaps", "sightings", "snapshots", "status", "console", "paused-*"),
    *("places.sqlite*", ".buildings.lock", ".busy", ".episodes", ".*.partial", "console.token"),
)
_OTHERS = stat.S_IRWXG | stat.S_IRWXO
# Linux's form of the ACL user::rwx,group::---,other::---.
_OWNER_ONLY = struct.pack("<I" + "HHi" * 3, 2, 0x01, 7, -1, 0x04, 0, -1, 0x20, 0, -1)


def state_folder(state_dir: str) -> Path:
    """Return the folder that the setting `state_dir` names. Empty means $ROS_HOME/vln_tta."""
    default = Path(os.environ.get("ROS_HOME") or "~/.ros") / "vln_tta"
    return Path(state_dir or default).expanduser()


def make_private(state: Path) -> None:
    """Make the state folder if need be, and close it and all in it to other users.

    A folder that holds other things too, such as a home or /tmp, keeps its own mode.
    """
    state.mkdir(parents=True, exist_ok=True)
    entries = list(state.iterdir())
    ours = [each for each in entries if any(fnmatch(each.name, name) for name in _ENTRIES)]
    status = state.stat()
    if len(ours) == len(entries) and not status.st_mode & stat.S_ISVTX:
        # As root in a container, with a user's folder: that user must still read the files.
        is_lent = status.st_uid != os.geteuid()
        _close(state.resolve(), for_new_files=not is_lent)
        if is_lent:
            return
    for entry in ours:
        with suppress(OSError):  # it has just gone
            if entry.lstat().st_mode & _OTHERS and not entry.is_symlink():
                for path in (*entry.rglob("*"), entry):
                    _close(path)


def _close(path: Path, for_new_files: bool = True) -> None:
    with suppress(OSError):  # it is another user's, or the disk is read-only or has no ACLs
        mode = path.lstat().st_mode
        if mode & _OTHERS and not stat.S_ISLNK(mode):
            path.chmod(stat.S_IMODE(mode) & ~_OTHERS)
        if stat.S_ISDIR(mode) and for_new_files:
            # A default ACL holds for all that is made below, by any library, whatever the umask.
            os.setxattr(path, "system.posix_acl_default", _OWNER_ONLY)
