"""Downloading a model's file, from a hub of the test's own."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from vln_tta_ros.storage.hub import REVISIONS

MODEL = "google/siglip-base-patch16-224"
PROGRAM = f"""
import logging
from vln_tta_ros.storage.hub import model_file
logging.basicConfig()
logging.getLogger("vln_tta_ros").setLevel(logging.INFO)
for _ in range(2):
    print(model_file({MODEL!r}, "weights").read_text())
"""


def test_a_default_model_is_pinned_downloaded_once_and_shows_progress_in_a_log(tmp_path):
    downloads = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if self.path.endswith("/weights") else 404)
            self.send_header("X-Repo-Commit", REVISIONS[MODEL])
            self.send_header("ETag", '"1"')
            self.send_header("Content-Length", "4")
            self.end_headers()

        def do_GET(self):
            downloads.append(self.path)
            self.do_HEAD()
            self.wfile.write(b"data")

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        own = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": "0"}
        own |= {"HF_HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1", "NO_PROXY": "*"}
        command = [sys.executable, "-c", PROGRAM]
        done = subprocess.run(command, env=os.environ | own, capture_output=True, text=True)
        server.shutdown()

    assert done.stdout.split() == ["data", "data"], done.stderr
    assert downloads == [f"/{MODEL}/resolve/{REVISIONS[MODEL]}/weights"]
    assert "weights: 100%|####" in done.stderr and "\r" not in done.stderr
