import gzip
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
import torch
from rosbags.highlevel import AnyReader

from sim_bridge.house.splits import HouseCamera, generate_split
from sim_bridge.reports.house import write_report
from sim_bridge.simulator.body import SimBody
from sim_bridge.simulator.world import GraphWorld
from support import R2R_POLICY, edit_json, load
from support.episodes import house_body, quick_settings
from vln_tta_ros.core import limits
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import Candidate, Observation, Pose
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.perception.camera.images import decode_compressed
from vln_tta_ros.storage import files
from vln_tta_ros.storage.episodes.journal import Journal


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_a_huge_picture_is_refused_by_its_header(side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    with pytest.raises(InputError, match=r"134,217,728.*Scale it down"):
        decode_compressed(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_past_the_limit_is_refused_packed_or_not(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    (tmp_path / "file").write_bytes(pack(b"1" * 1000))
    assert len(files.read_text(tmp_path / "file")) == 1000
    (tmp_path / "file").write_bytes(pack(b"1" * 1001))
    with pytest.raises(InputError, match="over 1,000 bytes"):
        files.read_text(tmp_path / "file")


@pytest.mark.parametrize("read", [files.read_json, files.read_yaml_mapping])
def test_endless_nesting_gets_a_message(tmp_path, read):
    (tmp_path / "deep").write_text("[" * 20_000)
    with pytest.raises(InputError, match="deep: "):
        read(tmp_path / "deep")


def test_too_many_candidates_are_refused():
    ways = tuple(Candidate(str(n), (n, 1, 0)) for n in range(limits.CANDIDATES + 1))
    Observation("", "here", Pose((0, 0, 0)), ways[1:]).check()
    with pytest.raises(InputError, match="257 candidates"):
        Observation("", "here", Pose((0, 0, 0)), ways).check()


def test_say_refuses_bytes_that_are_no_text(cli):
    assert "not UTF-8" in cli("say", "caf\udce9", fails=True)


def test_a_benchmark_counts_what_the_policy_could_not_read(cli, toy_root, tmp_path):
    texts = ["walk " * 200, "रसोई में जाओ", "Gehe zur Küche und halte dort", "Go to the café."]
    edit_json(toy_root / "R2R/R2R_val_unseen.json", lambda r: r[0].update(instructions=texts))
    flags = ["--data", toy_root, "--policy", R2R_POLICY, "--adapt", "none", "--out", tmp_path]
    assert "cut to the limit of tokens: 1." in cli("eval", *flags)
    run = load(tmp_path / "metrics.json")["run"]
    assert (run["truncated"], run["mostly_unknown"]) == (1, 2)


def test_a_scan_cannot_name_another_folder(cli, toy_root, tmp_path):
    edit_json(toy_root / "R2R/R2R_val_unseen.json", lambda r: r[0].update(scan="../R2R/hall"))
    flags = ["--data", toy_root, "--policy", R2R_POLICY, "--out", tmp_path]
    assert "is not a name" in cli("eval", *flags, fails=True)


def test_no_id_leads_out_of_the_state_folder(tmp_path):
    class Wayward(SimBody):
        def answer(self, request):
            answer = super().answer(request)
            return replace(answer, observation=replace(answer.observation, building="../../up"))

    state = tmp_path / "a/b/c/state"
    agent = Agent(quick_settings(state, adapt="auto", robot_name="../../../up"))
    body = house_body(kind=Wayward)
    assert agent.follow(body.episode_log.task.instruction, body).ending.complete
    assert all(state in path.parents for path in tmp_path.rglob("*") if path.is_file())


def test_a_checkpoint_runs_no_code(cli, tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "touched").touch, ()

    torch.save({"state_dict": Touch()}, tmp_path / "checkpoint")
    cli("import", tmp_path / "checkpoint", "--out", tmp_path / "policy", fails=True)
    assert not (tmp_path / "touched").exists()


def test_text_stays_text_and_pictures_stay_out_of_bags(cli, tmp_path):
    dataset, houses = generate_split("demo")
    task = replace(dataset.tasks[0], instruction=Instruction("Go <script>left\x1b[2J"))
    body = SimBody(GraphWorld(dataset.graphs, camera := HouseCamera(houses)), task)
    Agent(quick_settings(tmp_path)).follow(task.instruction, body)
    write_report(tmp_path / "report.html", dataset, camera, [body.episode_log], {"episodes": 1}, "")
    assert "Go &lt;script&gt;left" in (tmp_path / "report.html").read_text()
    assert "left\\x1b[2J" in cli("episodes", "list", "--state", tmp_path)
    with AnyReader([Journal(tmp_path).entries()[0].path]) as reader:
        *steps, _ = (reader.deserialize(data, c.msgtype) for c, _, data in reader.messages())
    for seen in (step.observation for step in steps):
        assert np.size(seen.views.vectors)
        assert np.size(seen.panorama.data) == np.size(seen.compressed_panorama.data) == 0
