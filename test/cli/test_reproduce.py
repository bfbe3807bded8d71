import re

import pytest

from support import require_flower
from support.policies import save_tiny_policy
from support.toy_benchmarks import WIDTH

POLICIES = {name: name for name in ("recbert-r2r", "duet-r2r", "duet-reverie")}
POLICIES |= {f"hamt-{t}": f"hamt-{t}" for t in ("r2r", "reverie", "rxr", "r4r", "cvdn", "r2r-back")}
POLICIES |= {"hamt-r2r-last": "hamt-r2r", "vilbert-pretrained": "vilbert-reverie"}
BRIEFLY = ["--set", "epochs=2", "--set", "local_epochs=1"]
SMALL_SEQ2SEQ = ["--set", "network.width=8", "--set", f"network.feature_width={WIDTH}"]


def rows_of(output):
    return [
        [c.strip() for c in line.split("|")[1:-1]] for line in re.findall(r"^\|.*", output, re.M)
    ][2:]


@pytest.fixture
def reproduce(cli, toy_benchmarks, tmp_path):
    for name, architecture in POLICIES.items():
        save_tiny_policy(architecture, toy_benchmarks / "policies" / name, "vit-b16", WIDTH)
    return lambda *flags: cli("reproduce", *flags, "--data", toy_benchmarks, "--out", tmp_path)


@pytest.mark.slow
def test_each_of_eams_tables_runs_on_tiny_weights_and_shares_its_runs(reproduce, tmp_path):
    for number, count in zip(range(2, 8), (18, 4, 8, 8, 4, 4), strict=True):
        rows = rows_of(reproduce(f"eam-{number}", "--limit", 2))
        assert len(rows) == count
        assert all(0 <= float(row[1]) <= 100 and float(row[2]) > 0 for row in rows)
    assert rows[0][2::2] == ["66.24", "61.51", "11.46", "3.62"]
    assert len(list((tmp_path / "runs").iterdir())) == 18 + 4 + 8 + 8 + 2 + 2


@pytest.mark.slow
def test_each_of_fednasps_tables_runs_on_tiny_weights(reproduce):
    require_flower()
    for table, count in (("1", 6), ("2", 6), ("3", 4)):
        rows = rows_of(reproduce(f"fednasp-{table}", *BRIEFLY))
        assert len(rows) == count and all(row[1] for row in rows)
    rows = rows_of(reproduce("fednasp-4", *BRIEFLY, *SMALL_SEQ2SEQ))
    assert len(rows) == 6 and all(map(all, rows))


@pytest.mark.slow
def test_a_compact_table_needs_no_import_and_a_finished_one_is_not_run_again(
    cli, toy_benchmarks, tmp_path
):
    require_flower()
    flags = "reproduce", "fednasp-5", "--compact", "--data", toy_benchmarks, "--out", tmp_path
    output = cli(*flags, *BRIEFLY)
    assert len(rows_of(output)) == 6 and all(row[1] for row in rows_of(output))
    for path in tmp_path.glob("runs/*/run.json"):
        path.write_text("what a new run would refuse")
    assert cli(*flags, *BRIEFLY) == output


def test_what_is_missing_is_named_with_its_source(cli, toy_benchmarks, tmp_path):
    listed = cli("reproduce", "--list", "--data", toy_benchmarks)
    assert len(re.findall(r"^\w+-\d: ", listed, re.M)) == 11
    assert "pth_vit_base_patch32_224_clip.hdf5: from github.com/cshizhe/VLN-HAMT" in listed
    assert cli("reproduce", "--list", "--compact", "--data", toy_benchmarks).count("ready") == 11
    flags = "--data", toy_benchmarks, "--out", tmp_path, "--limit", 1
    assert "import --task rxr" in cli("reproduce", "eam-3", *flags, fails=True)
    save_tiny_policy("duet-reverie", toy_benchmarks / "policies/duet-reverie", "vit-b16", WIDTH)
    partly = cli("reproduce", "eam-4", *flags)
    assert [bool(row[1]) for row in rows_of(partly)] == [False, False, True, True] * 2
    assert "hamt-reverie" in partly
