"""Storing what an episode leaves: its places, its bag, and what the methods have learnt."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from vln_tta_ros.adaptation.adaptive_model import AdaptiveModel
from vln_tta_ros.core.episode import MOVING_KINDS, EndReason, Episode
from vln_tta_ros.core.errors import InputError, describe_error
from vln_tta_ros.memory.repair import repair
from vln_tta_ros.memory.snapshots import DAILY, take_snapshot
from vln_tta_ros.memory.stores.transaction import Store
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.navigator.step_learning import save_step_learning
from vln_tta_ros.storage.episodes.journal import Journal
from vln_tta_ros.storage.node_stats import NodeStats
from vln_tta_ros.storage.state import make_private
from vln_tta_ros.storage.weights import cursors, kept_episodes


class Recorder:
    """Writes episodes to the state folder. A failing disk is reported, and raises nothing."""

    def __init__(
        self,
        model: AdaptiveModel,
        settings: NavigatorSettings,
        stats: NodeStats,
        warn: Callable[[str], None],
    ) -> None:
        self._model = model
        self._settings = settings
        self._stats = stats
        self._warn = warn
        self._has_checked_all = False
        self._journal = Journal(model.state_folder)
        self._journal.prepare()
        self._keep_private()

    def check_memory(self) -> None:
        """Mend damaged buildings now, before they can fail an episode.

        The first call reads all that is stored. Later ones mend what a reader has met since.
        """
        buildings = self._model.buildings
        thorough, self._has_checked_all = not self._has_checked_all, True
        try:
            buildings.graph.refresh()  # first too, as a repair may fail on a full disk
            for report in repair(buildings, thorough):
                self._warn(report)
            buildings.graph.refresh()
        except (OSError, InputError) as error:
            self._warn(describe_error(error))

    def remember(self, episode: Episode) -> None:
        """Store the places where the episode looked around."""
        # A fault may come of what was seen, and a stand-in body has no places.
        if not episode.has_views or episode.ending in (EndReason.FAULT, EndReason.UNCHECKED):
            return
        try:
            self._model.buildings[episode.building].remember(episode)
        except (OSError, InputError) as error:
            self._warn(f"The places cannot be remembered. {error}")

    def write(self, episode: Episode) -> Episode:
        """Append the episode to the journal. If that fails, return it as a fault."""
        try:
            self._journal.append(episode)
        except Exception as error:  # the body must hear of the end all the same
            message = f"The episode cannot be written to the journal: {error}. Check the disk."
            return replace(episode, ending=EndReason.FAULT, message=message)
        return episode

    def tidy_up(self, episode: Episode) -> None:
        """End the episode for the methods, count it, take a snapshot, and trim the journal."""
        if episode.has_views:
            self._end_for_methods(episode)
        self._stats.add(episodes=episode.kind in MOVING_KINDS)
        self._stats.save()
        self._take_snapshot(episode)
        self._keep_private()
        cap = int(self._settings.journal_cap_mb * 1e6)
        state = self._model.state_folder
        try:
            if not self._journal.trim(cap, lambda: kept_episodes(state), self._learnt_up_to):
                self._warn("The episodes that must be kept exceed journal_cap_mb. Raise it.")
        except (OSError, InputError) as error:
            self._warn(f"The journal cannot be trimmed to its cap. {error}")

    def _take_snapshot(self, episode: Episode) -> None:
        """Take one after a tour, and else daily. A benchmark's buildings have no files."""
        building = self._model.buildings[episode.building]
        with suppress(InputError, OSError):
            if any(building.file(store).exists() for store in Store):
                take_snapshot(building, "after tour" if episode.kind == "tour" else DAILY)

    def _keep_private(self) -> None:
        with suppress(OSError):  # the journal reports a folder that cannot be made
            make_private(self._model.state_folder)

    def _end_for_methods(self, episode: Episode) -> None:
        chain = self._model.method_chain
        try:
            chain.end_episode(episode)
            if chain.learns_during_episodes:
                save_step_learning(self._model, self._settings.robot_name)
        except (InputError, OSError) as error:
            self._warn(describe_error(error))

    def _learnt_up_to(self) -> dict[str, int]:
        """Return the adapter's cursor, if episodes wait for one. In lockstep they never wait."""
        model = self._model
        if self._settings.lockstep or not model.method_chain.needs_adapter:
            return {}
        return {model.encoder: cursors(model.state_folder).get(model.store.folder.name, 0)}
