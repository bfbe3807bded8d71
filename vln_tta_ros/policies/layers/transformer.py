"""The base class of RecBERT, ViLBERT, HAMT and DUET."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from torch import nn

from vln_tta_ros.core import options
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.geometry import VIEW_COUNT, angle_feature, view_angles
from vln_tta_ros.core.observation import Observation, SeenObject
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.layers.bert import BertSizes
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.policies.tokenizer import Tokenizer

ANGLE_WIDTH, BOX_WIDTH = 4, 5
OTHER_VIEW, CANDIDATE, STOP_OR_OBJECT = range(3)
VIEW_WIDTH, VIEW_HEIGHT = 640, 480
Direction = tuple[float, float]


class TransformerPolicy(Policy):
    """A BERT-based policy, with its sizes, its limits and the tokens of a panorama.

    Attribute names are the keys of the authors' checkpoints.
    """

    opens_gates = True
    Sizes: ClassVar[type[BertSizes]] = BertSizes
    key_prefix: ClassVar[str] = "vln_bert."
    """What a checkpoint has before each of this module's names."""
    untrained: ClassVar[tuple[str, ...]] = ()
    """Parts of the names of parameters that are stored, but that fine-tuning left alone."""

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__(config, tokenizer)
        self.sizes = options.build_strictly(self.Sizes, config.network)

    def adaptable_parameters(self) -> dict[str, nn.Parameter]:
        named = self.named_parameters()
        return {name: value for name, value in named if not any(p in name for p in self.untrained)}

    def token_limit(self, instruction: Instruction) -> int:
        return min(super().token_limit(instruction), self.sizes.positions)

    def step_limit(self, instruction: Instruction) -> int:
        return min(super().step_limit(instruction), self.sizes.step_rows - 1)

    def sites_of(self, *stacks: str) -> list[str]:
        return [
            f"{stack}.{layer}.{site}"
            for stack in stacks
            for layer in range(self.sizes.cross_layers)
            for site in ("visual_attention.att", "visn_self_att.self")
        ]

    def panorama_tokens(
        self, observation: Observation
    ) -> tuple[NDArray[np.float32], list[Direction], NDArray[np.int64]]:
        """Features, directions and kinds: the candidates, then the views without a candidate."""
        taken = list(observation.candidate_views)
        others = [view for view in range(VIEW_COUNT) if view not in taken]
        directions = [each[:2] for each in observation.bearings] + list(map(view_angles, others))
        kinds = np.array([CANDIDATE] * len(taken) + [OTHER_VIEW] * len(others), np.int64)
        return self.view_vectors(observation)[taken + others], directions, kinds

    def object_inputs(
        self, objects: Sequence[SeenObject], heading: float
    ) -> tuple[NDArray[np.float32], ...]:
        """Return the objects' features, their directions and their boxes."""
        x, y, width, height = np.array([each.box for each in objects]).reshape(-1, 4).T
        corners = np.stack([x, y, x + width, y + height], 1) / ([VIEW_WIDTH, VIEW_HEIGHT] * 2)
        area = width * height / (VIEW_WIDTH * VIEW_HEIGHT)
        return (
            self.object_vectors(objects),
            relative_angles([(each.heading, each.elevation) for each in objects], heading),
            np.column_stack([corners, area]).astype(np.float32),
        )


def relative_angles(
    directions: Sequence[Direction], heading: float, elevation: float = 0.0
) -> NDArray[np.float32]:
    rows = [angle_feature(h - heading, e - elevation) for h, e in directions]
    return np.array(rows, np.float32).reshape(-1, ANGLE_WIDTH)
