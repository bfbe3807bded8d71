import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sim_bridge.datasets.fetch.catalogue import GROUPS, Item, read_catalogue
from sim_bridge.datasets.fetch.download import missing_items
from vln_tta_ros.cli.data import fetch as data_fetch

CONTENT = bytes(range(256)) * 1000


class Files(BaseHTTPRequestHandler):
    def do_GET(self):
        server, wanted = self.server, self.headers["Range"]
        server.requests.append((self.path, wanted))
        start = int(wanted[6:-1]) if wanted and server.resumes else 0
        if self.path not in server.files or start >= len(server.files[self.path]):
            self.send_error(416 if start else 404)
            return
        body = server.files[self.path][start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: server.breaks_at])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Files) as server:
        server.files, server.requests, server.breaks_at, server.resumes = {}, [], None, True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(cli, server, tmp_path):
    return lambda *flags, fails=False: cli(
        "data", "fetch", "--data", tmp_path, "--mirror", server.url, *flags, fails=fails
    )


@pytest.fixture
def one_file(server, monkeypatch, tmp_path):
    server.files["/file"] = CONTENT
    item = Item(f"{server.url}/file", "R2R/file", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setattr(data_fetch, "read_catalogue", lambda *_: [item])
    return tmp_path / "R2R/file"


def test_nothing_is_requested_until_the_terms_are_accepted(fetch, server, one_file, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("\nyes\n"))
    assert "--accept-terms" in fetch(fails=True)
    assert server.requests == []
    assert "Matterport3D Terms of Use" in fetch()
    assert one_file.read_bytes() == CONTENT


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_carries_on(fetch, server, one_file, resumes):
    server.breaks_at, server.resumes = 100_000, resumes
    assert "Run this again" in fetch("--accept-terms", fails=True)
    assert not one_file.exists()
    server.breaks_at = None
    fetch("--accept-terms")
    fetch("--accept-terms")
    assert server.requests == [("/file", None), ("/file", "bytes=100000-")]
    assert one_file.read_bytes() == CONTENT


def test_a_whole_partial_file_is_used(fetch, one_file):
    one_file.parent.mkdir()
    one_file.with_suffix(".part").write_bytes(CONTENT)
    fetch("--accept-terms")
    assert list(one_file.parent.iterdir()) == [one_file]


def test_wrong_bytes_are_not_kept(fetch, server, one_file):
    server.files["/file"] = CONTENT[::-1]
    assert "checksum of R2R/file is wrong" in fetch("--accept-terms", fails=True)
    assert list(one_file.parent.iterdir()) == []


def test_a_users_own_file_is_not_overwritten(fetch, one_file):
    one_file.parent.mkdir()
    one_file.write_text("mine")
    assert "Move it away" in fetch("--accept-terms", fails=True)
    assert one_file.read_text() == "mine"


def test_the_catalogue_describes_the_real_files(data_root):
    assert missing_items(read_catalogue(list(GROUPS)), data_root) == []


def test_the_real_annotations_and_boxes_arrive(fetch, server, data_root, tmp_path):
    items = read_catalogue(["r2r", "reverie"], server.url)
    for item in items:
        source = data_root / item.target
        if item.member:
            with tarfile.open(
                fileobj=(packed := io.BytesIO()), mode="w:gz", compresslevel=1
            ) as tar:
                tar.add(source, f"REVERIE-commit/{item.member}")
                tar.add(data_root / "golden/vocab.txt", "REVERIE-commit/other.txt")
        content = packed.getvalue() if item.member else source.read_bytes()
        server.files[item.url.removeprefix(server.url)] = content
    fetch("--accept-terms", "--only", "r2r", "reverie")
    assert missing_items(items, tmp_path) == []
    assert len(list((tmp_path / "REVERIE/BBox").iterdir())) == 10567
