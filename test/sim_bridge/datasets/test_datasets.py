import gzip
import json
import shutil

import pytest

from sim_bridge.datasets.loading import load_dataset
from sim_bridge.datasets.selection import Selection
from sim_bridge.features.views import CaptionFolder
from support import R2R_POLICY, ROOT, edit_json, load
from vln_tta_ros.core.errors import InputError


def read_r2r(annotations, connectivity):
    return load_dataset(Selection(annotations=str(annotations), connectivity=str(connectivity)))


@pytest.mark.parametrize(
    ("dataset", "split", "count"),
    [
        *(("r2r", "train", 14039), ("r2r", "val_seen", 1021), ("r2r", "val_unseen", 2349)),
        *(("reverie", "train", 10466), ("reverie", "val_seen", 1423)),
        *(("reverie", "val_unseen", 3521), ("r4r", "val_seen", 1035)),
        *(("cvdn", "val_seen", 382), ("cvdn", "val_unseen", 907)),
    ],
)
def test_episode_counts(data_root, dataset, split, count):
    loaded = load_dataset(Selection(dataset, split, str(data_root)))
    assert len(loaded.tasks) == len(loaded.references) == count


@pytest.mark.parametrize("dataset", ["r2r", "reverie"])
def test_a_test_split_gives_the_leaderboard_file_and_no_scores(cli, data_root, tmp_path, dataset):
    flags = ["--dataset", dataset, "--split", "test", "--data", data_root]
    cli(
        "eval",
        *flags,
        "--limit",
        2,
        "--policy",
        ROOT / f"models/{dataset}-captions",
        "--out",
        tmp_path,
    )
    assert set(load(tmp_path / "metrics.json")) == {"episodes", "run"}
    assert ("predObjId" in load(tmp_path / "trajectories.json")[0]) == (dataset == "reverie")
    assert "has no goals" in cli("score", tmp_path / "trajectories.json", *flags, fails=True)


def test_derived_r4r_equals_a_published_one(cli, data_root, tmp_path):
    cli("data", "derive", "--data", data_root, "--split", "val_seen", "--out", tmp_path)

    def routes(root):
        return {
            (each["first_path_id"], each["second_path_id"]): (
                each["path"],
                each["heading"],
                [text.split() for text in each["instructions"]],
            )
            for each in load(root / "R4R/R4R_val_seen.json")
        }

    assert routes(tmp_path) == routes(data_root)


@pytest.fixture
def score(cli, toy_root, tmp_path):
    def run(dataset, name, path, **more):
        results = tmp_path / "results.json"
        results.write_text(json.dumps([{"instr_id": name, "trajectory": list(path), **more}]))
        return json.loads(cli("score", results, "--dataset", dataset, "--data", toy_root, "--json"))

    return run


def test_last_and_back(cli, toy_root, score):
    path = toy_root / "R2R/R2R_val_unseen.json"
    path.write_text(path.read_text().replace("Go to the door and", "Go to the door. Then"))
    derive = ("data", "derive", "--data", toy_root, "--split", "val_unseen")
    assert "not the official files" in cli(*derive)
    assert cli(*derive).count("stays") == 3
    last, back = (load_dataset(Selection(n, data=str(toy_root))) for n in ("r2r-last", "r2r-back"))
    assert last.tasks[1].instruction.text == "Then stop."
    assert back.tasks[1].instruction.text.endswith("stop. Return to the start.")
    assert back.tasks[1].instruction.max_steps == 30
    # The turning point is d, 6 m from the start; c is 2 m from it, and b 4 m.
    outcomes = {p: score("r2r-back", "0_0", p) for p in ("a", "aba", "abcd", "abcb", "abcdedcba")}
    assert [each["sr"] for each in outcomes.values()] == [0, 0, 0, 100, 100]
    assert outcomes["abcdedcba"]["spl"] == 75


@pytest.mark.parametrize("as_folder", [False, True])
def test_reverie_succeeds_by_visibility(toy_root, score, as_folder):
    (toy_root / "REVERIE/annotations").mkdir(parents=True)
    record = load(toy_root / "R2R/R2R_train.json")[0] | {"objId": 7}
    (toy_root / "REVERIE/annotations/REVERIE_val_unseen.json").write_text(json.dumps([record]))
    views = {"b": [3], "c": [], "d": [3, 4]}
    boxes = {place: {"7": {"name": "vase", "visible_pos": seen}} for place, seen in views.items()}
    if as_folder:
        (toy_root / "REVERIE/BBox").mkdir()
        for place, listed in boxes.items():
            (toy_root / f"REVERIE/BBox/hall_{place}.json").write_text(json.dumps({place: listed}))
    else:
        merged = {f"hall_{place}": listed for place, listed in boxes.items()}
        (toy_root / "REVERIE/annotations/BBoxes.json").write_text(json.dumps(merged))
    far, near = (
        score("reverie", "0_7_0", "ab", predObjId=8),
        score("reverie", "0_7_0", "abcdc", pred_objid=7.0),
    )
    assert [far[key] for key in ("sr", "spl", "rgs")] == [100, 100, 0]
    assert [near[key] for key in ("sr", "osr", "rgs", "rgspl")] == [0, 100, 100, 75]


def test_rxr_filters_languages_and_has_its_own_limits(cli, toy_root, tmp_path):
    (toy_root / "RxR").mkdir()
    route = {"scan": "hall", "path": ["a", "b"], "heading": 0, "instruction": "आगे बढ़ो " * 40}
    lines = [
        route | {"instruction_id": n, "language": code}
        for n, code in enumerate(["en-US", "en-IN", "hi-IN"])
    ]
    text = "".join(json.dumps(line) + "\r\n" for line in lines)
    (toy_root / "RxR/rxr_val_unseen_guide.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    for language, ids in {"": "012", "en": "01", "en-in, hi": "12"}.items():
        tasks = load_dataset(Selection("rxr", data=str(toy_root), language=language)).tasks
        assert "".join(task.id for task in tasks) == ids
    flags = ["--dataset", "rxr", "--data", toy_root, "--policy", R2R_POLICY, "--out", tmp_path]
    assert "Only those in 'te'" in cli("eval", *flags, "--language", "te", fails=True)
    cli("eval", *flags, "--language", "hi", "--set", f"state_dir={tmp_path}")
    assert load(tmp_path / "trajectories.json")[0]["instruction_id"] == 2
    [listed] = json.loads(cli("episodes", "list", "--state", tmp_path, "--json"))
    assert "Only 60" not in listed["message"]


def test_the_real_rxr_record_reads(data_root):
    [sample] = (data_root / "RxR").iterdir()
    [task] = load_dataset(Selection("rxr", data=str(data_root), annotations=str(sample))).tasks
    assert (task.id, task.instruction.max_tokens) == (str(load(sample)["instruction_id"]), 250)


def test_cvdn_puts_the_newest_exchange_first(toy_root):
    turns = [(1, "Left?"), (1, "No."), (4, "And now?"), (4, "Go on.")]
    record = {
        "inst_idx": 3,
        "scan": "hall",
        "start_pano": {"pano": "a", "heading": 0},
        "target": "bed",
    }
    record["dialog_history"] = [{"nav_idx": index, "message": text} for index, text in turns]
    (toy_root / "CVDN").mkdir()
    (toy_root / "CVDN/test.json").write_text(json.dumps([record]))
    loaded = load_dataset(Selection("cvdn", "test", str(toy_root)))
    assert loaded.tasks[0].instruction.text == "Find the bed. And now? Go on. Left? No."
    assert not loaded.references
    record["dialog_history"][0]["message"] = None
    (toy_root / "CVDN/test.json").write_text(json.dumps([record]))
    with pytest.raises(InputError, match="record 0: a message is None"):
        load_dataset(Selection("cvdn", "test", str(toy_root)))


@pytest.mark.parametrize(
    ("model", "layout"),
    [
        (
            "recbert-r2r",
            {
                "connectivity": "connectivity",
                "annotations/R2R_val_unseen_enc.json": "data/R2R_val_unseen.json",
                "features/views.tsv": "img_features/ResNet-152-places365.tsv",
            },
        ),
        (
            "duet-reverie",
            {
                "connectivity": "R2R/connectivity",
                "annotations": "REVERIE/annotations",
                "features/views.hdf5": "R2R/features/pth_vit_base_patch16_224_imagenet.hdf5",
                "features/objects_duet.hdf5": "REVERIE/features/"
                "obj.avg.top3.min80_vit_base_patch16_224_imagenet.hdf5",
            },
        ),
    ],
)
def test_the_authors_layouts_are_data_roots(cli, golden, tmp_path, model, layout):
    for source, target in layout.items():
        (tmp_path / target).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / target).symlink_to(golden / source)
    flags = ["--heads", 4, "--vocab", golden / "vocab.txt", "--out", tmp_path / "policy"]
    cli("import", golden / model / "checkpoint.pt", *flags)
    flags = ["--dataset", model.partition("-")[2], "--data", tmp_path, "--limit", 2]
    flags += ["--policy", tmp_path / "policy", "--out", tmp_path]
    assert "episodes 2" in cli("eval", *flags)
    other = tmp_path / "pth_vit_base_patch16_224_imagenet_r2r.e2e.ft.22k.hdf5"
    shutil.copy(golden / "features/views.hdf5", other)
    assert "holds 'vit-b16-hamt-e2e'" in cli("eval", *flags, "--features", other, fails=True)


def test_one_instruction_in_each_record_gives_the_same_tasks(toy_root):
    path, graphs = toy_root / "R2R/R2R_train.json", toy_root / "connectivity"
    clean = read_r2r(path, graphs).tasks
    records = [
        {key: value for key, value in route.items() if key != "instructions"}
        | {"instr_id": f"{route['path_id']}_{index}", "instruction": text}
        for route in load(path)
        for index, text in enumerate(route["instructions"])
    ]
    path.write_text(json.dumps(records[1:]))
    assert read_r2r(path, graphs).tasks == clean[1:]


def test_a_blank_instruction_is_left_out_and_reported(toy_root, caplog):
    path, graphs = toy_root / "R2R/R2R_train.json", toy_root / "connectivity"
    clean = read_r2r(path, graphs).tasks
    edit_json(path, lambda routes: routes[0]["instructions"].__setitem__(0, " "))
    assert read_r2r(path, graphs).tasks == clean[1:] and "'0_0' is left out" in caplog.text


def test_one_caption_for_a_whole_viewpoint_is_refused_in_plain_words(tmp_path):
    (tmp_path / "hall.json").write_text('{"a": "A bright room."}')
    with pytest.raises(InputError, match="viewpoint a: has no text for each view"):
        CaptionFolder(tmp_path, ["hall"])
