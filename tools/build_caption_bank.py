"""Rebuild models/caption-bank from the captions of the training buildings.

Run it as `./run exec python tools/build_caption_bank.py DATA_ROOT`.
"""

import argparse
from collections import Counter

import torch

from sim_bridge.datasets.loading import find_features, load_dataset
from sim_bridge.datasets.selection import Selection
from sim_bridge.features.views import CaptionFolder
from vln_tta_ros.core.feature_names import CAPTIONS
from vln_tta_ros.perception.encoders.caption_bank import INCLUDED_BANK, CaptionBank
from vln_tta_ros.perception.encoders.siglip.checkpoint import SiglipCheckpoint
from vln_tta_ros.storage import files
from vln_tta_ros.storage.included_models import included_model

SIZE = 800


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_root")
    selection = Selection("r2r", "train", parser.parse_args().data_root)
    training = files.read_json(included_model("r2r-captions") / "training.json")
    graphs = load_dataset(selection).graphs
    buildings = sorted(set(graphs) - set(training["held_out_buildings"]))
    folder = CaptionFolder(find_features(selection, CAPTIONS), buildings)
    counts = Counter(
        caption
        for building in buildings
        for place in graphs[building].positions
        for caption in folder.look(building, place, 0.0).captions
    )
    phrases, uses = zip(*counts.most_common(SIZE), strict=True)
    CaptionBank.embed(phrases, torch.tensor(uses).float(), SiglipCheckpoint()).write(INCLUDED_BANK)
    print(f"{SIZE} captions cover {sum(uses):,} of {counts.total():,} views: {INCLUDED_BANK}")


if __name__ == "__main__":
    main()
