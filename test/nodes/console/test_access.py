"""Strangers and floods do nothing, and Stop always gets through."""

import asyncio
import re
import ssl
import subprocess
import sys

import aiohttp
import pytest
from yarl import URL

from support import require_ros

require_ros()

from std_srvs.srv import Trigger

from support.console import expect, start_console
from support.robot_on_topics import command
from support.ros import RosHarness, wait_for
from vln_tta_ros.core import limits


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    """A console that asks for its token, and a pilot's services that note their calls."""
    with RosHarness(tmp_path_factory.mktemp("access")) as harness:
        harness.calls = []
        for name in ("stop", "resume"):

            def note(*_, name=name):
                harness.calls.append(name)
                return Trigger.Response(success=True)

            harness.node.create_service(Trigger, name, note)
        link = URL(start_console(harness, console_names="robot.example")[1])
        harness.output, harness.token = harness.log("console"), link.query["token"]
        harness.url = link.with_host("127.0.0.1").with_query(None)
        harness.own = {
            "Origin": str(harness.url.origin()),
            "Cookie": f"vln_tta_token_{link.port}={harness.token}",
        }
        wait_for(lambda: run(harness, lambda web: post_stop(web, harness.own)) and harness.calls)
        yield harness


def run(harness, use):
    async def in_session():
        async with aiohttp.ClientSession(harness.url) as web:
            return await use(web)

    harness.calls.clear()
    return asyncio.run(in_session())


async def post_stop(web, headers):
    async with web.post("/stop", headers=headers) as response:
        return response.status


async def ask(socket, message):
    await (socket.send_str if isinstance(message, str) else socket.send_json)(message)
    while "state" in (answer := await socket.receive_json()):
        pass
    return answer


@pytest.mark.parametrize(
    "change",
    [
        lambda own: {"Origin": own["Origin"]},
        lambda own: own | {"Cookie": own["Cookie"][:-1] + "é"},
        lambda own: {"Cookie": own["Cookie"]},
        lambda own: own | {"Origin": "http://other.example"},
        lambda own: own | {"Origin": "http://127.0.0.1:1"},
        lambda own: own | {"Origin": "null"},
        lambda own: own | {"Host": "other.example", "Origin": "http://other.example"},
    ],
    ids=["no token", "wrong token", "no origin", "site", "port", "null", "host"],
)
def test_a_stranger_can_neither_post_nor_open_the_socket(harness, change):
    async def use(web):
        assert await post_stop(web, change(harness.own)) in (401, 403)
        with pytest.raises(aiohttp.WSServerHandshakeError):
            await web.ws_connect("/socket", headers=change(harness.own))

    run(harness, use)
    assert harness.calls == []


def test_nothing_can_be_read_without_the_token(harness):
    async def use(web):
        paths = "/", "/?token=guess", "/pictures/map", "/static/main.js"
        return [(await web.get(path)).status for path in paths]

    assert run(harness, use) == [401] * 4
    assert "█" in harness.output
    assert (harness.folder / "state/console.token").stat().st_mode & 0o077 == 0


def test_bad_commands_and_floods_are_refused_and_stop_is_not(harness):
    async def use(web):
        socket = await web.ws_connect("/socket", headers=harness.own)
        long = {"do": "say", "text": "a" * (limits.CONSOLE_CHARACTERS + 1)}
        for bad in ("{", "[]", {"do": []}, {"do": "say"}, {"do": "say", "text": "\ud800"}, long):
            assert (await ask(socket, bad))["error"]
        answers = [await ask(socket, {"do": "resume"}) for _ in range(3 * limits.CONSOLE_COMMANDS)]
        assert any("Wait a moment" in each.get("error", "") for each in answers)
        for stop in ({"do": "stop"}, {"do": "say", "text": "Stop!"}):
            assert "error" not in await ask(socket, stop)

        pages = [
            await web.ws_connect("/socket", headers=harness.own)
            for _ in range(limits.CONSOLE_PAGES)
        ]
        assert (await pages[-1].receive()).data == aiohttp.WSCloseCode.TRY_AGAIN_LATER
        await socket.send_str("a" * 2 * limits.CONSOLE_BYTES)
        async for _ in socket:
            pass
        assert await post_stop(web, harness.own) == 200

    run(harness, use)
    assert harness.calls.count("stop") == 3


def test_on_loopback_it_needs_no_token_but_another_site_still_does_nothing(
    harness, open_page, tmp_path
):
    process = subprocess.Popen(command(harness, "console", "--port", "0"), stdout=subprocess.PIPE)
    harness.callback(process.kill)
    link = re.search(r"http\S+", process.stdout.readline().decode())[0]
    operator = open_page(link, "desktop")
    expect(operator.state).to_have_text("No pilot")
    harness.calls.clear()
    operator.page.route("http://localhost:1234/", lambda route: route.fulfill(body="another site"))
    operator.page.goto("http://localhost:1234/")
    attempt = """async (link) => {
        await fetch(link + "stop", {method: "POST", mode: "no-cors"}).catch(() => {});
        const socket = new WebSocket(link.replace("http", "ws") + "socket");
        const event = await new Promise((end) => (socket.onopen = socket.onerror = end));
        return event.type;
    }"""
    assert operator.page.evaluate(attempt, link) == "error"
    assert harness.calls == []
    operator.errors.clear()
    process.terminate()
    assert process.wait() == 0


def test_the_link_opens_over_tls_and_the_token_outlives_a_restart(harness, open_page, tmp_path):
    pem = tmp_path / "both.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost".split()  # noqa: SIM905
    pem.write_bytes(subprocess.run([*make, "-keyout", "-"], capture_output=True).stdout)
    link = start_console(harness, console_names="localhost", console_certificate=pem)[1]
    assert link.startswith("https://localhost:") and link.endswith(harness.token)
    assert ssl.get_server_certificate(("127.0.0.1", URL(link).port)) in pem.read_text()
    operator = open_page(link, "phone", ignore_https_errors=True)
    expect(operator.state).to_have_text("No pilot")
    assert "token" not in operator.page.url


def test_a_bad_certificate_or_a_taken_port_is_named(harness, tmp_path):
    for flags, text in (
        (["--certificate", tmp_path / "missing.pem"], "missing.pem"),
        (["--port", str(harness.url.port)], "cannot listen"),
    ):
        done = subprocess.run(command(harness, "console", *flags), capture_output=True, text=True)
        assert done.returncode == 1 and text in done.stderr


def test_it_needs_no_torch():
    code = "import sys, vln_tta_ros.nodes.console.node; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
