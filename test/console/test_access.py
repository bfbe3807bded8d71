"""Strangers, floods and late commands do nothing, and Stop always gets through."""

import hashlib
import http.client
import json
import shutil
import ssl
from datetime import timedelta

import pytest
from yarl import URL

from support import ROOT
from support.fake_console import FakeConsole
from vln_tta_ros.console import certificate, pages
from vln_tta_ros.console.access import KEY_HEADER
from vln_tta_ros.console.address import announcement
from vln_tta_ros.console.certificate import load_tls
from vln_tta_ros.console.pairing import Pairing
from vln_tta_ros.console.server import ConsoleServer
from vln_tta_ros.console.settings import ConsoleSettings
from vln_tta_ros.console.tracks import Tracks
from vln_tta_ros.console.wording import without_commands
from vln_tta_ros.core import limits
from vln_tta_ros.core.errors import InputError, RunError


class Client:
    """A paired page, without a browser."""

    def __init__(self, console):
        self.url = URL(console.url)
        self.headers = {"Origin": str(self.url.origin())}
        response = self.request("pair", {"token": console.token})
        self.headers["Cookie"] = response.getheader("Set-Cookie").split(";")[0]
        self.headers[KEY_HEADER] = json.load(response)["key"]
        self.page = self.post("state", page="", tab="places")["page"]

    def request(self, path, body=None, headers=None):
        connection = http.client.HTTPConnection(self.url.host, self.url.port)
        text = body if body is None or isinstance(body, str) else json.dumps(body)
        connection.request(
            "GET" if body is None else "POST", f"/{path}", text, headers or self.headers
        )
        return connection.getresponse()

    def post(self, path, **body):
        return json.load(self.request(path, body))

    def command(self, command, number=1):
        return self.post("command", page=self.page, number=number, command=command)


def without(headers, name):
    return {key: value for key, value in headers.items() if key != name}


def test_a_stranger_can_neither_read_nor_act(console):
    client = Client(console)
    own = client.headers
    strangers = [
        {"Origin": own["Origin"]},  # as another user of this computer
        without(own, KEY_HEADER),  # whose own server on loopback has been sent the cookie
        own | {"Cookie": own["Cookie"][:-1] + "é"},
        without(own, "Origin"),
        own | {"Origin": "http://other.example"},
        own | {"Origin": "http://127.0.0.1:1"},
        own | {"Origin": "null"},
        own | {"Host": "other.example", "Origin": "http://other.example"},
    ]
    body = {"page": client.page, "tab": "", "number": 1, "command": {"do": "resume"}}
    for headers in strangers:
        for path in ("state", "command", "stop"):
            assert client.request(path, body, headers).status in (401, 403)
    assert client.request("pictures/camera", headers=strangers[0]).status == 401
    assert "expired" in json.load(client.request("pair", {"token": "guess"}, strangers[0]))["error"]
    assert console.robot.commands == []
    assert client.request("pictures/camera").status == 200


def test_the_folder_is_private_and_holds_no_credential(console):
    headers, folder = Client(console).headers, console.settings.folder
    assert folder.stat().st_mode & 0o077 == 0
    stored = "".join(f"{path} {path.read_text()}" for path in folder.rglob("*") if path.is_file())
    for secret in (console.token, headers[KEY_HEADER], headers["Cookie"].split("=")[1]):
        assert secret not in stored


def test_bad_commands_and_floods_are_refused_and_stop_is_not(console):
    client = Client(console)
    long = {"do": "say", "text": "a" * (limits.CONSOLE_CHARACTERS + 1)}
    for bad in ("{", [], {"do": []}, {"do": "say"}, {"do": "say", "text": "\ud800"}, long):
        assert client.command(bad)["error"]
    assert json.load(client.request("command", "{"))["error"]
    assert client.request("command", "a" * 2 * limits.CONSOLE_BYTES).status == 413
    answers = [client.command({"do": "pause"}) for _ in range(2 * limits.CONSOLE_COMMANDS)]
    assert any("Wait a moment" in each.get("error", "") for each in answers)
    opened = [client.post("state", page="", tab="") for _ in range(limits.CONSOLE_PAGES + 1)]
    assert "Close one" in opened[-1]["error"]

    assert client.command({"do": "say", "text": "Stop!"}) == {}
    assert json.load(client.request("stop", "")) == {}
    assert console.robot.commands.count({"do": "stop"}) == 2


def test_a_command_that_comes_late_or_behind_a_stop_is_not_carried_out(console, monkeypatch):
    client, go = Client(console), {"do": "say", "text": "find the sofa"}
    client.post("stop", page=client.page, number=2)
    assert "stopped meanwhile" in client.command(go, number=1)["error"]
    monkeypatch.setattr(pages, "SILENT_SECONDS", 0)
    assert "nothing was done" in client.command(go, number=3)["error"]
    assert console.robot.commands == [{"do": "stop"}]


def test_the_printed_fingerprint_is_that_of_the_certificate_served(tmp_path):
    with FakeConsole(tmp_path, console_host="0.0.0.0") as console:
        served = ssl.get_server_certificate(("127.0.0.1", URL(console.url).port))
    fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert(served)).digest().hex(":").upper()
    printed = announcement(console.settings, console.address, console.token)
    assert fingerprint in printed and "█" in printed
    own = console.settings.folder / "certificate.pem"
    assert own.stat().st_mode & 0o077 == 0
    public, mark, key = own.read_text().partition("-----BEGIN PRIVATE")
    users = tmp_path / "as Windows saves it.pem"
    users.write_text(mark + key + public, encoding="utf-8-sig", newline="\r\n")
    assert load_tls(ConsoleSettings(console_certificate=str(users))).fingerprint == fingerprint


def test_a_certificate_is_renewed_before_it_expires(tmp_path, monkeypatch):
    settings = ConsoleSettings(state_dir=str(tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr(certificate, "_LIFE", timedelta(days=5))
        old = load_tls(settings).fingerprint
    assert old != load_tls(settings).fingerprint == load_tls(settings).fingerprint


def test_bad_settings_and_flags_are_named(console, tmp_path, cli):
    with pytest.raises(InputError, match=r"missing\.pem"):
        load_tls(ConsoleSettings(console_certificate=str(tmp_path / "missing.pem")))
    for url in ("robot.example", "http://robot.example", "https://robot.example:x", "https://"):
        assert "console_url" in cli("console", "--url", url, fails=True)
    taken = ConsoleSettings(state_dir=str(tmp_path), console_port=URL(console.url).port)
    with pytest.raises(RunError, match="cannot listen"):
        ConsoleServer(console.robot, taken, "").run(None, None)
    Client(console)
    assert "Choose from" in cli("console", "--revoke", "../x", "--state", tmp_path, fails=True)
    assert "Check --state" in cli("console", "--browsers", "--state", tmp_path / "x", fails=True)
    assert "revoked: 1" in cli("console", "--revoke", "all", "--state", tmp_path)


def test_no_link_is_printed_for_a_console_that_was_killed(tmp_path, cli):
    (tmp_path / "console/running").mkdir(parents=True)
    (tmp_path / "console/running/left.json").write_text('[["http://127.0.0.1:8080/"], ""]')
    assert "no running console" in cli("console", "--pair", "--state", tmp_path, fails=True)


def test_stored_browsers_and_tracks_open(tmp_path):
    folder = shutil.copytree(ROOT / "test/stored/console-1/state/console", tmp_path / "console")
    [browser] = Pairing(folder).browsers()
    assert Pairing(folder).find("the sample's cookie") == browser
    assert browser.has_key("") and browser.address == "192.168.1.23"
    Tracks(folder).add({"newer": [(0, 0), (1, 1)]})
    tracks = {"robot-1": [(0, 0), (0.5, 0.25), (1, 2)], "newer": [(0, 0), (1, 1)]}
    assert Tracks(folder).read() == tracks


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("No way. Check the laser with 'vln-tta doctor'.", "No way. Check the laser."),
        ("It is blocked. 'vln-tta tour' carries on from there.", "It is blocked."),
        ("Sam's desk? To confirm, run 'vln-tta say yes'. Or not.", "Sam's desk? Or not."),
        ("Try 'go to the kitchen', at (1.0, 2.5).", "Try 'go to the kitchen', at (1.0, 2.5)."),
    ],
)
def test_no_message_tells_a_web_user_to_type_a_command(message, shown):
    assert without_commands(message) == shown
