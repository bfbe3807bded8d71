"""Floors from semantic renders, on a drawn building."""

import json

import cv2
import numpy as np
import pytest

from sim_bridge.floors.derive import renders
from sim_bridge.floors.derive.alignment import align
from support import edit_json, load, maps
from vln_tta_ros.memory.roadmap.map_file import read_map


@pytest.fixture
def root(toy_root):
    """Both buildings are corridors. A sill crosses the hall, and a thick wall the shed."""
    folder = toy_root / "floor_plans/out_dir_semantic_png"
    folder.mkdir(parents=True)
    table = "scanId,level,x_low,y_low,z_low,z_high\n"
    for scan, category, thickness in (("hall", renders.DOOR, 8), ("shed", renders.WALL, 30)):
        labels = np.pad(np.full((100, 500), renders.FLOOR, np.uint8), 25)
        labels[25:-25, 210 : 210 + thickness] = category
        cv2.imwrite(str(folder / f"gray_output_{scan}_level_0.0.png"), labels)
        cv2.imwrite(str(folder / f"output_{scan}_level_0.0.png"), 9 * labels)
        table += f"{scan},0,-1,-1,-0.2,1.5\n"
        graph = toy_root / f"connectivity/{scan}_connectivity.json"
        edit_json(graph, lambda viewpoints: [each.update(height=1.5) for each in viewpoints])
    (folder.parent / "render_config.csv").write_text(table)
    return toy_root


def test_a_sill_is_driven_over_and_a_wall_is_not(cli, root, tmp_path):
    assert "3 of R2R val_unseen" in cli("data", "derive", "--data", root, "--dataset", "floors")
    routes = load(root / "floors/routes.json")["R2R"]["val_unseen"]
    assert list(routes) == ["0", "1", "3"] and routes["3"] == {"scan": "shed", "floor": 0}
    grid = read_map(root / "floors/shed/floor0.yaml")
    assert grid.is_free(np.array([(0, 0), (3, 0), (8, 0), (0, 1.2)])).tolist() == [1, 0, 1, 0]
    run = ["--data", root, "--policy", "indoor", "--body", "robot", "--out", tmp_path / "out"]
    cli("eval", *run, "--adapt", "none")
    assert len(json.loads((tmp_path / "out/trajectories.json").read_text())) == 6
    assert "is there already" in cli("data", "derive", "--data", root, "--dataset", "floors")


def test_missing_plans_are_named(cli, toy_root):
    error = cli("data", "derive", "--data", toy_root, "--dataset", "floors", fails=True)
    assert "data fetch --only floor-plans" in error


def test_a_render_that_covers_more_than_its_table_says_is_fitted():
    halls = [(1, 1, 11, 1.8), (10.2, 1, 11, 9), (1, 8.2, 11, 9), (1, 1, 1.8, 9)]
    free = cv2.resize(maps.drawn(12, 10, halls).view(np.uint8), (480, 400))  # 2.5 cm, and not 2
    corners = [(1.4, 1.4), (10.6, 1.4), (10.6, 8.6), (1.4, 8.6)]
    positions = {str(n): np.array(at) for n, at in enumerate(corners)}
    edges = [(str(n), str((n + 1) % 4)) for n in range(4)]
    level = renders.Level(0, free * renders.FLOOR, positions, {}, edges, np.array([1.0, 0.5]))
    frame = align([level])
    assert frame.is_fitted and abs(frame.corner).max() < 0.2
    assert frame.scale == pytest.approx(0.025, rel=0.03)
