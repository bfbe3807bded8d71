"""Pairing in a real browser: on loopback, over TLS, and behind a proxy."""

import http.client
import os
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.console import expect
from support.fake_console import FakeConsole, request
from vln_tta_ros.console.certificate import load_tls
from vln_tta_ros.console.pairing import LINK_MINUTES
from vln_tta_ros.console.settings import ConsoleSettings

pytestmark = pytest.mark.slow


def test_a_revoked_page_says_that_pairing_is_needed_and_others_carry_on(console, open_page, cli):
    phone = open_page(console.link, "small", user_agent="Mozilla/5.0 (iPhone) Safari/604.1")
    desktop = open_page(console.link, "desktop")
    for each in (phone, desktop):
        expect(each.state).to_have_text("Idle")
    assert phone.page.url == console.url
    listed = cli("console", "--browsers", "--state", console.state).splitlines()
    [line] = [each for each in listed if "Safari on iPhone, from 127.0.0.1" in each]
    assert len(listed) == 2

    cli("console", "--revoke", line.split()[0], "--state", console.state)
    pairing = phone.page.locator("#pairing")
    expect(pairing).to_contain_text("Pairing is needed")
    expect(phone.page.locator("#banner")).to_be_hidden()
    phone.page.reload()
    expect(pairing.locator("p").last).to_be_in_viewport(ratio=1)
    assert phone.page.evaluate("[innerWidth, visualViewport.scale]") == [360, 1]
    assert "vln-tta" not in pairing.inner_text()
    phone.screenshot("pairing")
    phone.check_accessibility()
    desktop.press("Stop")
    expect(desktop.toast).to_have_text("The robot stands still.")

    phone.page.goto(console.link)
    expect(pairing).to_contain_text("has expired")
    phone.page.goto(cli("console", "--pair", "--state", console.state).split()[4])
    expect(phone.state).to_have_text("Idle")


def test_an_expired_link_pairs_nobody_and_unpairs_nobody(console, open_page):
    early = open_page(console.link, "small")
    expect(early.state).to_have_text("Idle")
    long_ago = time.time() - 60 * LINK_MINUTES - 1
    for link in (console.settings.folder / "links").iterdir():
        os.utime(link, (long_ago, long_ago))
    late = open_page(console.link, "small")
    expect(late.page.locator("#pairing")).to_contain_text("has expired")
    early.page.goto("about:blank")
    early.page.goto(console.link)
    expect(early.state).to_have_text("Idle")
    assert len(console.pairing.browsers()) == 1


def test_off_loopback_a_phone_pairs_over_tls_and_stays_paired_after_a_restart(tmp_path, open_page):
    with FakeConsole(tmp_path, console_host="0.0.0.0", console_names="localhost") as first:
        assert first.link.startswith("https://localhost:")
        operator = open_page(first.link, "phone", ignore_https_errors=True)
        expect(operator.state).to_have_text("Idle")
        [cookie] = operator.page.context.cookies()
        assert cookie["secure"] and cookie["httpOnly"]
    expect(operator.state).to_have_text("Offline")
    operator.type("Request", "find the sofa")
    expect(operator.toast).to_contain_text("nothing was sent")
    operator.press("Stop")
    expect(operator.page.locator("#stop-failure")).to_contain_text("emergency stop")

    port = int(first.url.rstrip("/").rpartition(":")[2])
    second = FakeConsole(tmp_path, console_host="0.0.0.0", console_port=port)
    second.robot.set(request=request("the errand that was not stopped"))
    with second:
        assert second.address.fingerprint == first.address.fingerprint
        expect(operator.state).to_have_text("Idle")
        expect(operator.page.locator("#stop-failure")).to_be_visible()
        assert second.robot.commands == []


class Proxy(BaseHTTPRequestHandler):
    """Serves the console under /robot1, with its own `Host`, as nginx does by default."""

    def forward(self):
        self.server.paths.append(self.path)
        headers = {name: value for name, value in self.headers.items() if name != "Host"}
        body = self.rfile.read(int(headers.get("Content-Length", 0)))
        console = http.client.HTTPConnection("127.0.0.1", self.server.console_port)
        console.request(self.command, self.path.removeprefix("/robot1"), body, headers)
        response = console.getresponse()
        self.send_response_only(response.status)
        for header in response.getheaders():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(response.read())
        console.close()

    do_GET = do_POST = forward


def test_it_works_behind_a_proxy_that_ends_tls(tmp_path, open_page):
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy, socket.socket() as free:
        tls = load_tls(ConsoleSettings(state_dir=str(tmp_path / "proxy")))
        proxy.socket = tls.context.wrap_socket(proxy.socket, server_side=True)
        free.bind(("127.0.0.1", 0))
        proxy.paths, proxy.console_port = [], free.getsockname()[1]
        free.close()
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        url = f"https://localhost:{proxy.server_port}/robot1"
        with FakeConsole(tmp_path, console_url=url, console_port=proxy.console_port) as console:
            operator = open_page(console.link, "phone", ignore_https_errors=True)
            operator.sees(operator.tab("Camera").get_by_role("img"))
            operator.press("Stop")
            expect(operator.toast).to_have_text("The robot stands still.")
            operator.page.goto("about:blank")
        proxy.shutdown()
    assert all(path.startswith("/robot1/") and console.token not in path for path in proxy.paths)
