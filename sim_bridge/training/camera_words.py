"""Stored captions, rewritten as the camera's encoder would give them.

No Matterport3D pictures are at hand, so this is an imitation. As the encoder does, it pools each
view with its neighbours, and chooses eight phrases of the caption bank. It matches them by their
words, where the encoder matches embeddings.
"""

import numpy as np
from numpy.typing import NDArray

from vln_tta_ros.core.geometry import VIEW_COLUMNS, VIEW_ROWS
from vln_tta_ros.core.observation import ViewFeatures
from vln_tta_ros.perception.encoders.caption_bank import CHOSEN_PER_VIEW, INCLUDED_BANK, CaptionBank
from vln_tta_ros.policies.tokenizer import content_words

_NEIGHBOURS, _SCALE = 0.4, 12.0  # their weight in a view; that of a cosine beside the prior


class CameraWords:
    """Rewrites views. The same views always get the same words."""

    def __init__(self) -> None:
        bank = CaptionBank.read(INCLUDED_BANK)
        self._phrases, self._prior = bank.words, bank.counts.log().numpy()
        known = sorted({word for phrase in bank.words for word in phrase.split()})
        self._columns = {word: column for column, word in enumerate(known)}
        bags = np.array([self._bag(phrase) for phrase in bank.words])
        self._rarity = np.log(len(bags) / (bags > 0).sum(0)).astype(np.float32)
        self._bank = _unit(bags * self._rarity)
        self._rewritten: dict[ViewFeatures, ViewFeatures] = {}

    def rewrite(self, views: ViewFeatures) -> ViewFeatures:
        if views not in self._rewritten:
            bags = _unit(np.array(list(map(self._bag, views.captions))) * self._rarity)
            rows = bags.reshape(VIEW_ROWS, VIEW_COLUMNS, -1)
            around = np.roll(rows, 1, 1) + np.roll(rows, -1, 1) + rows.sum(0) - rows
            pooled = _unit((rows + _NEIGHBOURS * around).reshape(bags.shape))
            scores = _SCALE * pooled @ self._bank.T + self._prior
            best = np.argpartition(-scores, CHOSEN_PER_VIEW)[:, :CHOSEN_PER_VIEW].tolist()
            captions = tuple(", ".join(self._phrases[each] for each in row) for row in best)
            self._rewritten[views] = ViewFeatures(views.encoder, captions=captions)
        return self._rewritten[views]

    def _bag(self, caption: str) -> NDArray[np.float32]:
        bag = np.zeros(len(self._columns), np.float32)
        bag[[self._columns[word] for word in content_words(caption) if word in self._columns]] = 1
        return bag


def _unit(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6))
