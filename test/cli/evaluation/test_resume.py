import pytest

from sim_bridge.evaluation.resume_state import ResumeState
from support import load
from vln_tta_ros.storage import files

FLAGS = ["eval", "--dataset", "house", "--limit", 7, "--set", "eam.learning_rate=3e-3"]
FLAGS += ["--set", "eam.batch_size=2", "--set", "eam.entropy_threshold=2"]


@pytest.fixture
def break_off(cli, tmp_path, monkeypatch):
    """The fourth episode reaches the journal, and only half of its line reaches the log."""

    def note(self, body, valid=ResumeState.note):
        valid(self, body)
        if (text := self.log.read_text()).count("\n") == 4:
            self.log.write_text(text[:-40])
            raise KeyboardInterrupt

    def run(*more):
        with monkeypatch.context() as patch:
            patch.setattr(ResumeState, "note", note)
            cli(*FLAGS, *more, "--out", tmp_path, fails=True)

    return run


@pytest.mark.parametrize("adapt", ["eam", "eam+feedback"])
@pytest.mark.slow
def test_a_run_carries_on_to_the_same_results(cli, break_off, tmp_path, adapt):
    cli(*FLAGS, "--adapt", adapt, "--out", tmp_path / "unbroken")
    break_off("--adapt", adapt)
    cli(*FLAGS, "--adapt", adapt, "--out", tmp_path)
    resumed = load(tmp_path / "metrics.json")
    assert resumed["run"].pop("resumed_after") == 4
    assert resumed == load(tmp_path / "unbroken/metrics.json")
    assert load(tmp_path / "trajectories.json") == load(tmp_path / "unbroken/trajectories.json")
    assert not (tmp_path / "unfinished").exists()


@pytest.mark.slow
def test_another_run_starts_afresh(cli, break_off, tmp_path):
    break_off()
    cli(*FLAGS, "--limit", 2, "--out", tmp_path)
    metrics = load(tmp_path / "metrics.json")
    assert (metrics["episodes"], metrics["run"]["last_weights_version"]) == (2, 0)
    assert "resumed_after" not in metrics["run"]


def test_a_folder_of_the_users_or_of_a_running_benchmark_is_left_alone(cli, tmp_path):
    with files.exclusively(tmp_path / "unfinished", ""):
        cli(*FLAGS, "--limit", 1, "--out", tmp_path)
    (tmp_path / "unfinished/notes.txt").write_text("mine")
    cli(*FLAGS, "--limit", 1, "--out", tmp_path)
    assert (tmp_path / "unfinished/notes.txt").read_text() == "mine"
