"""The generated houses, which need no download."""

from sim_bridge.datasets.dataset import Dataset
from sim_bridge.datasets.reader import RenderedReader
from sim_bridge.datasets.selection import Selection
from sim_bridge.house import splits
from sim_bridge.simulator.world import ViewSource


class HouseReader(RenderedReader):
    """Generates houses, and routes through them."""

    def generate(self, selection: Selection) -> tuple[Dataset, ViewSource]:
        """Return the selected split, and the camera that renders its houses."""
        dataset, houses = splits.generate_split(selection.split, selection.seed)
        is_blank = selection.split == splits.BLANK_SPLIT
        return dataset, splits.HouseCamera(houses, blank=is_blank)
