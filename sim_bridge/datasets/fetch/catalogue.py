"""Which public files make up a data root, where they are published, and their checksums."""

from dataclasses import dataclass
from pathlib import Path

from vln_tta_ros.storage import files

GROUPS = ("graphs", "r2r", "captions", "reverie", "navgpt-captions")
ON_REQUEST = ("floor-plans",)
TERMS = """\
These files derive from Matterport3D (Chang et al., 2017). Whatever the licence of the repository
that holds them, they fall under the Matterport3D Terms of Use:

    http://kaldir.vc.in.tum.de/matterport/MP_TOS.pdf

Treat that as non-commercial academic use only, also for weights that you train on them.
Credit: R2R and the graphs, Anderson et al. 2018; REVERIE, Qi et al. 2020; the captions,
Pan et al. 2024 (LangNav) and Zhou et al. 2024 (NavGPT); the floor plans, Hahn et al. 2021.
"""
_FILES = "https://raw.githubusercontent.com"
_ARCHIVES = "https://codeload.github.com"


@dataclass(frozen=True)
class Item:
    """One file to download, with its address, size and checksum."""

    url: str
    target: str
    """Its path in a data root."""
    size: int
    sha256: str
    """Of the target; for a folder, of its files' bytes in the order of their names."""
    member: str = ""
    """If the download is an archive, the folder to take from it."""


def read_catalogue(groups: list[str], mirror: str | None = None) -> list[Item]:
    """Return the files of these groups. A mirror replaces both of GitHub's hosts."""
    items = []
    for source in files.read_json(Path(__file__).with_name("catalogue.json")):
        if source["group"] in groups:
            member = source.get("archive_folder")
            host = mirror or (_FILES if member is None else _ARCHIVES)
            url = f"{host.rstrip('/')}/{source['path']}"
            for name, (size, sha256) in source["files"].items():
                target = f"{source['folder']}/{name}"
                if member is None:
                    items.append(Item(f"{url}/{name}", target, size, sha256))
                else:
                    items.append(Item(url, target, size, sha256, f"{member}/{name}"))
    return items
