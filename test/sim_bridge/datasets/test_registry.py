"""A data set is one reader class, and one line in the registry."""

import json

import pytest

from sim_bridge.datasets import registry
from sim_bridge.datasets.layout import AnnotationFiles
from sim_bridge.datasets.loading import load_dataset
from sim_bridge.datasets.r2r import R2rReader
from sim_bridge.datasets.reader import DatasetReader, EpisodeLimits
from sim_bridge.datasets.selection import Selection
from vln_tta_ros.core.errors import InputError


class ErrandsReader(R2rReader):
    files = AnnotationFiles(folders=("Errands",), stem="errands_{}", command="get-errands")
    limits = EpisodeLimits(max_tokens=12, max_steps=7)


@pytest.fixture
def errands(monkeypatch):
    monkeypatch.setitem(registry.BUILT_IN, "errands", f"{__name__}:ErrandsReader")


@pytest.mark.parametrize("name", registry.DATASETS)
def test_each_listed_data_set_has_a_reader(name):
    assert isinstance(registry.find_reader(name), DatasetReader)


def test_a_misspelt_data_set_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'reverie'"):
        registry.find_reader("revery")


def test_the_generated_houses_have_no_annotation_files():
    with pytest.raises(InputError, match="no annotation files"):
        registry.find_annotation_reader("house")


def test_a_new_reader_is_found_with_its_files_and_limits(errands, tmp_path):
    selection = Selection("errands", "day", str(tmp_path))
    with pytest.raises(InputError, match=r"Errands/errands_day\.json.*get-errands"):
        load_dataset(selection)

    (tmp_path / "connectivity").mkdir()
    viewpoints = [
        dict(
            image_id=name,
            pose=[1, 0, 0, x, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1],
            included=True,
            unobstructed=[name != "a", name != "b"],
        )
        for name, x in (("a", 0), ("b", 2))
    ]
    (tmp_path / "connectivity/flat_connectivity.json").write_text(json.dumps(viewpoints))
    (tmp_path / "Errands").mkdir()
    record = dict(scan="flat", path_id=4, path=["a", "b"], heading=0, instructions=["Go on."])
    (tmp_path / "Errands/errands_day.json").write_text(json.dumps([record]))

    [task] = load_dataset(selection).tasks
    assert task.id == "4_0"
    assert task.instruction.max_tokens == 12
    assert task.instruction.max_steps == 7
