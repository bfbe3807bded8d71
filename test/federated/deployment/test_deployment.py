"""A real SuperLink and real SuperNodes on loopback, in processes of their own."""

import socket
import ssl
import sys
import urllib.error
import urllib.request
from contextlib import ExitStack

import pytest
import torch

from support import ROOT, require_flower

require_flower()

from support.episodes import snapshot
from support.fleet import HOUSES, SAME_ROUTES, policy_in_force
from support.process import PATIENCE, LoggedProcess
from vln_tta_ros.policies.config import DEMO_POLICY
from vln_tta_ros.policies.folder import load_policy
from vln_tta_ros.storage import activity
from vln_tta_ros.storage.fleet import checkpoints


class Process(LoggedProcess):
    def __init__(self, stack, log, *arguments):
        command = [sys.executable, ROOT / "scripts/vln-tta", "federate", *arguments]
        super().__init__(stack, log, command)


def test_three_nodes_over_tls_equal_the_simulation_and_outlive_a_kill(robots, cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    keys, out = tmp_path / "keys", tmp_path / "server"
    counting = ["--set", "keep_moments=true"]  # so that a robot's moments count its steps
    cli("federate", "keys", "--out", keys, *(f"--robot={name}" for name in (*HOUSES, "stranger")))
    (keys / "server/registered/stranger.pub").unlink()
    with ExitStack() as stack:

        def serve(rounds):
            flags = ["--address", address, "--keys", keys / "server", "--out", out]
            flags += ["--policy", DEMO_POLICY, "--rounds", rounds, *counting]
            return Process(stack, tmp_path / "server.log", "serve", *flags)

        def join(state):
            flags = ["--server", address, "--keys", keys / "robots" / state.name, "--state", state]
            return Process(stack, tmp_path / f"{state.name}.log", "join", *flags, "--device=cpu")

        server, stranger = serve(2), join(tmp_path / "stranger")
        with activity.busy(robots[0]):  # which keeps the server there
            server.says("Serving on")
            nodes = list(map(join, robots))
            trust = ssl.create_default_context(cafile=keys / "server/ca.crt")
            https = urllib.request.HTTPSHandler(context=trust)
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), https)
            for path in ("v1/control/list-runs", "v1/runtime/acquire-task", "docs"):
                with pytest.raises(urllib.error.HTTPError) as refusal:
                    opener.open(f"https://{address}/{path}", b"")
                assert (refusal.value.code, refusal.value.read()) == (404, b"Closed.")
            alike = [*SAME_ROUTES, *counting, "--set", "epochs=6"]
            cli("federate", "simulate", *alike, "--out", tmp_path / "sim")
            stranger.says("refused this robot")
            assert stranger.popen.wait(PATIENCE) == 1
        server.says("Round 2 was the last")
        pairs = [(out / "policy", tmp_path / "sim/policy")]
        pairs += [
            (policy_in_force(s), tmp_path / "sim/clients" / s.name / "policy") for s in robots
        ]
        for valid, simulated in pairs:
            weights = (snapshot(load_policy(each)) for each in (valid, simulated))
            torch.testing.assert_close(*weights, rtol=0, atol=1e-6)
        assert server.popen.wait(PATIENCE) == 0

        with activity.busy(robots[0]):  # so that the third round lasts until it is back
            with activity.busy(robots[2]):
                server = serve(4)
                server.says("Round 3 begins, with 3 clients")
                nodes[2].says("Training waits until the robot is idle")
                nodes[2].kill()
            join(robots[2]).says("Connected")
        server.says("Round 4 was the last")
        server.says("leaves out node")
    assert [each["clients"] for each in checkpoints.read_history(out)[1]] == [3, 3, 2, 3]
    steps = []
    for state in robots:
        [path] = (state / "fleet").glob("fednasp-*.safetensors")
        steps.append(int(checkpoints.read_personal(path).moments["personal.fusion.0.bias/step"]))
    assert steps == [12, 12, 9], "its own weights went on from round 2"
    assert "| fednasp | 4 | 11 | 1 |" in cli("federate", "report", out, "--out", tmp_path)


def test_keys_are_added_and_never_replaced(cli, tmp_path):
    make = ["federate", "keys", "--out", tmp_path]
    cli(*make, "--host", "fleet.example", "--robot", "one")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert "robots/two" in cli(*make, "--robot", "one", "--robot", "two")
    assert all(path.read_bytes() == data for path, data in before.items())
    assert {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*.key")} == {0o600}
    assert "is not for other.example" in cli(*make, "--host=other.example", "--robot=x", fails=True)
    assert "cannot name a robot" in cli(*make, "--robot", "../up", fails=True)


@pytest.mark.parametrize(
    ("address", "message"),
    [("fleet.example:8000", "needs TLS"), ("127.0.0.1", "HOST:PORT"), ("x:99999", "HOST:PORT")],
)
def test_only_loopback_goes_without_keys(cli, tmp_path, address, message):
    serve = ["serve", "--policy", DEMO_POLICY, "--out", tmp_path, "--address", address]
    for flags in (serve, ["join", "--state", tmp_path, "--server", address]):
        assert message in cli("federate", *flags, fails=True)
