"""The model that both the navigator and the adapter load."""

import logging
from collections.abc import Mapping

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.memory_method import MemoryContext, MemoryMethod
from vln_tta_ros.adaptation.method import Method, reset_optimisers
from vln_tta_ros.adaptation.method_chain import MethodChain, method_classes
from vln_tta_ros.adaptation.settings import SharedSettings
from vln_tta_ros.core import options
from vln_tta_ros.core.episode import Episode
from vln_tta_ros.core.errors import InputError, describe_error
from vln_tta_ros.core.learning import Weights
from vln_tta_ros.inference.device import prepare_device
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.memory.unrolling import unroll
from vln_tta_ros.policies.calibration import read_calibration
from vln_tta_ros.policies.config import has_speaker, policy_checksum, policy_folder
from vln_tta_ros.policies.folder import load_policy, load_speaker
from vln_tta_ros.policies.instruction_checker import InstructionChecker
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.policies.tensors import to_tensors
from vln_tta_ros.storage.fleet.policy_store import PolicyStore
from vln_tta_ros.storage.state import state_folder
from vln_tta_ros.storage.weights import WeightStore

_log = logging.getLogger(__name__)


def methods_in_force(values: Mapping[str, object]) -> dict[str, type[Method]]:
    """Return the classes of the methods that these settings turn on, by their names."""
    settings = options.build(SharedSettings, values)
    adapt = settings.adapt if settings.has_policy else "none"
    return method_classes(adapt, has_speaker(policy_folder(settings.policy)))


class AdaptiveModel:
    """The two branches, the adaptation methods, and the version of the auxiliary weights.

    The policy is that of the settings, or the newest that a fleet has trained from it.
    """

    def __init__(
        self, settings: SharedSettings, values: Mapping[str, object], robot: str = ""
    ) -> None:
        """`values` holds the methods' own settings. `robot` is the name of a navigator's."""
        self._settings = settings
        self._values = values
        self._base = policy_folder(settings.policy)
        self._offered = self._base
        self._device = prepare_device(settings.device, settings.threads)
        policy = load_policy(self._base)
        checksum = policy_checksum(self._base)
        self.encoder = policy.config.view_encoder
        self.state_folder = state_folder(settings.state_dir)
        self.store = WeightStore(self.state_folder, self.encoder, settings.light)
        self.buildings = Buildings(self.state_folder, self.encoder, robot)
        self.calibration = read_calibration(self._base)
        self._policy_store = PolicyStore(self.state_folder, checksum)
        self._last_error = ""
        self._classes = methods_in_force(values)
        self.uses_memory = any(issubclass(kind, MemoryMethod) for kind in self._classes.values())
        self._memory_context = self._load_memory_context(policy) if self.uses_memory else None
        self.take(*self.next_policy() or (policy, checksum))

    def next_policy(self) -> tuple[Policy, str] | None:
        """Return a new policy from the fleet and its checksum, once. A damaged one is skipped."""
        try:
            folder = self._policy_store.in_force() or self._base
            if folder == self._offered:
                return None
            self._offered = folder
            found = load_policy(folder), policy_checksum(folder)
        except (InputError, OSError) as error:
            error_text = describe_error(error)
            if self._last_error != error_text:
                _log.warning("The fleet's policy is not used. %s", error_text)
            self._last_error = error_text
            return None
        _log.info("The policy is now %s.", folder)
        return found

    def take(self, policy: Policy, checksum: str) -> None:
        """Switch to a policy. The auxiliary branch and the methods restart; the places stay."""
        branches = Branches(policy.to(self._device), self._settings.light)
        self.method_chain = MethodChain(
            self._classes,
            branches,
            self._values,
            self._settings.seed,
            self._memory_context,
            self._unroll,
        )
        self.branches = branches
        self.weights = Weights(0, "", checksum)
        self.instruction_checker = InstructionChecker(policy.config, policy.tokenizer)

    def is_out_of_step(self, weights: Weights) -> bool:
        """Return whether the weights are for another of the fleet's policies.

        That happens briefly, because each node switches on its own.
        """
        return not self.fits(weights) and self._policy_store.has_known(weights.policy_checksum)

    def fits(self, weights: Weights) -> bool:
        """Return whether the weights are for the policy in force."""
        return weights.policy_checksum == self.weights.policy_checksum

    def adopt(self, weights: Weights) -> None:
        """Swap in newer weights. On an error the present ones stay."""
        if not self.fits(weights):
            raise InputError(
                f"Weights version {weights.version} belongs to another policy. "
                "Give the navigator and the adapter the same one."
            )
        if weights.version > self.weights.version:
            self._load(weights)

    def revert(self) -> None:
        """Restore the last weights that were written, or else the policy's own."""
        try:
            self._load(self.weights)
        except InputError:
            self.branches.reset()
        reset_optimisers(self.method_chain.methods.values())

    def _load_memory_context(self, policy: Policy) -> MemoryContext:
        if not policy.chooses_places:
            raise InputError(
                f"{self._base}: its actions are turns, so it cannot score remembered routes, "
                "as recall, hindsight and study need. Choose another method."
            )
        speaker = load_speaker(self._base).to(self._device)
        return MemoryContext(self.buildings.graph, speaker, self.calibration)

    def _unroll(self, episode: Episode) -> Episode:
        max_steps = self.branches.frozen.step_limit(episode.instruction)
        return unroll(episode, self.buildings.graph, max_steps)

    def _load(self, weights: Weights) -> None:
        source = f"{self.store.folder}, version {weights.version}"
        self.branches.load(to_tensors(self.store.read_weights(weights)), source)
        self.weights = weights
