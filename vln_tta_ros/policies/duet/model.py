"""DUET (Chen et al., 2022), for R2R and for REVERIE."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.policies.config import PolicyConfig
from vln_tta_ros.policies.duet import inputs, layers
from vln_tta_ros.policies.duet.map_planner import MapPlanner, MapSituation
from vln_tta_ros.policies.layers import bert
from vln_tta_ros.policies.layers.staged import Embedded, StagedPolicy, Top, text_of
from vln_tta_ros.policies.layers.transformer import (
    STOP_OR_OBJECT,
    VIEW_HEIGHT,
    VIEW_WIDTH,
    relative_angles,
)
from vln_tta_ros.policies.planner import Planner
from vln_tta_ros.policies.policy import PolicyOutput, State, masked_mean, pad, pad_each
from vln_tta_ros.policies.tokenizer import Tokenizer


class Duet(StagedPolicy):
    """The dual-scale graph transformer.

    Its state holds, for each slot of the map, the sum and the count of that node's sightings.
    """

    def __init__(self, config: PolicyConfig, tokenizer: Tokenizer) -> None:
        super().__init__(config, tokenizer)
        sizes, width = self.sizes, self.sizes.width
        self.embeddings = bert.TextEmbeddings(sizes)
        self.lang_encoder = bert.BertStack(sizes, sizes.text_layers)
        self.img_embeddings = layers.PanoramaEncoder(sizes)
        self.local_encoder = layers.LocalEncoder(sizes)
        self.global_encoder = layers.MapEncoder(sizes)
        self.global_sap_head, self.local_sap_head = bert.Head(width, width), bert.Head(width, width)
        self.sap_fuse_linear = bert.Head(2 * width, width)
        self.og_head = bert.Head(width, width) if config.object_input else None

    def planner(self, instruction: Instruction) -> Planner:
        return MapPlanner(self.step_limit(instruction))

    def begin(self, instructions: Sequence[Instruction]) -> State:
        ids, valid = self.token_batch(instructions)
        text = self.lang_encoder(self.embeddings(ids), valid)
        no_nodes = {"sums": text[:, :0], "counts": text[:, :0, :1].detach()}
        return {"text": text, "real": valid, "history": text[:, 0], **no_nodes}

    def embed(self, state: State, situations: Sequence[Situation]) -> Embedded:
        maps, device = _maps(situations), self.device
        panorama, valid = self._encode([each.observation for each in maps])
        state = state | self._remember(state, maps, panorama, valid)

        map_inputs = list(map(inputs.map_inputs, maps))
        (geometry, steps), nodes_valid = pad_each(map_inputs, device)
        slots, _ = pad([np.array([node.slot for node in each.nodes]) for each in maps], device)
        means = state["sums"] / state["counts"].clamp(min=1)
        visual = _after_stop(means.take_along_dim(slots[..., None], 1))
        distances = np.stack([_square(each.distances, steps.shape[1]) for each in maps])
        apart = torch.from_numpy(distances).to(device)
        counts = valid.sum(1).tolist()
        rows = map(inputs.local_geometry, maps, (each.geometry for each in map_inputs), counts)
        local_geometry, local_valid = pad(list(rows), device)
        tokens = {
            "text": state["text"],
            "real": state["real"],
            "map": self.global_encoder.embed(visual, steps, geometry),
            "map_real": nodes_valid,
            "map_bias": self.global_encoder.sprel_linear(apart[..., None])[..., 0],
            "local": _after_stop(panorama) + self.local_encoder.vp_pos_embeddings(local_geometry),
            "local_real": local_valid,
        }
        return Embedded(tokens, state, state["history"], masked_mean(panorama, valid))

    def trunk(self, tokens: State) -> State:
        text, bias = text_of(tokens), tokens["map_bias"]
        return tokens | {
            "map": self.global_encoder.encoder.trunk(tokens["map"], tokens["map_real"], text, bias),
            "local": self.local_encoder.encoder.trunk(tokens["local"], tokens["local_real"], text),
        }

    def top(self, stem: State, situations: Sequence[Situation]) -> Top:
        maps, text, last = _maps(situations), text_of(stem), self.local_encoder.encoder.top
        on_map = self.global_encoder.encoder.top(
            stem["map"], stem["map_real"], text, stem["map_bias"]
        )
        count = 1 + max(len(each.observation.candidates) for each in maps)
        rows = slice(None if self.og_head else count)
        local = last.of_rows(stem["local"], stem["local_real"], text, rows)
        gate = self.sap_fuse_linear(torch.cat([on_map[:, 0], local[:, 0]], 1)).sigmoid()[:, None]
        shares = np.stack([inputs.fusion(each, on_map.shape[1], count) for each in maps])
        near = self.local_sap_head(local[:, :count])
        fused = torch.from_numpy(shares).to(self.device) @ near[..., None]
        logits = gate * self.global_sap_head(on_map) + (1 - gate) * fused[..., 0]
        return Top(logits, on_map, self._object_logits(maps, local, stem["local_real"]))

    def score_with_stem(
        self, state: State, situations: Sequence[Situation]
    ) -> tuple[PolicyOutput, State]:
        """Score a step, and use the map's STOP token as the history summary."""
        scores, stem = super().score_with_stem(state, situations)
        history = scores.features[:, 0]
        return replace(scores, history=history, pending=scores.pending | {"history": history}), stem

    def advance(
        self, pending: State, situations: Sequence[Situation], actions: Sequence[int]
    ) -> State:
        return pending

    def attention_sites(self) -> list[str]:
        return self.sites_of("global_encoder.encoder.x_layers", "local_encoder.encoder.x_layers")

    def parameter_groups(self) -> dict[str, list[str]]:
        last = self.sizes.cross_layers - 1
        top = tuple(f"{side}_encoder.encoder.x_layers.{last}." for side in ("global", "local"))
        heads = ("global_sap_head.", "local_sap_head.", "sap_fuse_linear.", "og_head.")
        return self.groups_by_prefix(("embeddings.", "lang_encoder."), top, heads)

    def _encode(self, observations: Sequence[Observation]) -> tuple[Tensor, Tensor]:
        parts, valid = pad_each(list(map(self._token_inputs, observations)), self.device)
        return self.img_embeddings(*parts, self.embeddings.visual_mark, valid), valid

    def _token_inputs(self, observation: Observation) -> tuple[NDArray[np.generic], ...]:
        features, directions, kinds = self.panorama_tokens(observation)
        objects, pose = observation.objects if self.og_head else (), observation.pose
        directions += [(each.heading, each.elevation) for each in objects]
        spans = [(each.box[3] / VIEW_HEIGHT, each.box[2] / VIEW_WIDTH) for each in objects]
        sizes = [(1.0, 1.0, 1.0)] * len(kinds) + [(high, wide, high * wide) for high, wide in spans]
        angles = relative_angles(directions, pose.heading, pose.elevation)
        return (
            np.vstack([features, self.object_vectors(objects)]),
            np.hstack([angles, sizes]).astype(np.float32),
            np.pad(kinds, (0, len(objects)), constant_values=STOP_OR_OBJECT),
        )

    def _remember(
        self, state: State, maps: Sequence[MapSituation], panorama: Tensor, valid: Tensor
    ) -> State:
        growth = max(max(len(each.nodes) for each in maps) - state["sums"].shape[1], 0)
        sums, counts = (
            functional.pad(state[k], (0, 0, 0, growth)).clone() for k in ("sums", "counts")
        )
        for row, situation in enumerate(maps):
            nodes = {node.place: node for node in situation.nodes}
            visits = [(each, self._encode([each])[0][0]) for each in situation.unscored]
            for seen, tokens in (*visits, (situation.observation, panorama[row, valid[row]])):
                own = nodes[seen.place].slot
                sums[row, own], counts[row, own] = tokens.mean(0), 1
                fresh = [i for i, each in enumerate(seen.candidates) if not nodes[each.place].step]
                slots = [nodes[seen.candidates[index].place].slot for index in fresh]
                sums[row, slots] += tokens[fresh]
                counts[row, slots] += 1
        return {"sums": sums, "counts": counts}

    def _object_logits(
        self, maps: Sequence[MapSituation], local: Tensor, local_valid: Tensor
    ) -> Tensor | None:
        if self.og_head is None:
            return None
        # The objects are the last of each row's tokens.
        spans = zip(maps, local_valid.sum(1).tolist(), strict=True)
        indices = [np.arange(n - len(each.observation.objects), n) for each, n in spans]
        index, valid = pad(indices, self.device)
        logits: Tensor = self.og_head(local.take_along_dim(index[..., None], 1))
        return logits.masked_fill(~valid, -torch.inf)


def _maps(situations: Sequence[Situation]) -> list[MapSituation]:
    maps = [each for each in situations if isinstance(each, MapSituation)]
    assert len(maps) == len(situations), "they come from this policy's planner"
    return maps


def _after_stop(tokens: Tensor) -> Tensor:
    return functional.pad(tokens, (0, 0, 1, 0))


def _square(distances: NDArray[np.float64], size: int) -> NDArray[np.float32]:
    """Pad a distance matrix with zeros: one row and column for STOP before, and padding after."""
    return np.pad(distances, (1, size - 1 - len(distances))).astype(np.float32)
