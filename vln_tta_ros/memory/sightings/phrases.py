"""Scoring image vectors by a phrase, as log-odds against what else they may show."""

import logging
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from vln_tta_ros.core.errors import describe_error
from vln_tta_ros.language.sought import names_a_room
from vln_tta_ros.memory.sightings.rivals import BACKGROUND, COLOURS, ROOMS, THINGS
from vln_tta_ros.storage.cache import cached_folder

Floats = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Floats]

SCALE = 100.0
"""Nats for a cosine of 1."""
_SAME = 0.95  # the cosine of phrases from which a rival is left out
_SAME_MEANING = 0.92
_COLOURED = ("chair", "box")
_COLOUR_MARGIN = 1.5
_REMEMBERED_PHRASES = 1000
_RIVALS = (*BACKGROUND, *THINGS, *ROOMS)
_log = logging.getLogger(__name__)


class Phrase:
    """One noun, ready to score vectors with."""

    def __init__(self, vector: Floats, rivals: Floats, colours: Floats | None, is_room: bool):
        """`colours` has the changes of its vector that would give it each other colour."""
        self.vector = vector
        self.is_room = is_room
        self._rivals = rivals[rivals @ vector < _SAME]
        self._colours = colours

    def score(self, vectors: Floats) -> Floats:
        """Return the log-odds that each of [..., width] unit vectors shows it."""
        scores = SCALE * vectors @ self.vector - logsumexp(SCALE * vectors @ self._rivals.T, -1)
        if self._colours is not None:  # the right thing in another colour is the closest rival
            scores = np.minimum(
                scores, _COLOUR_MARGIN - SCALE * (vectors @ self._colours.T).max(-1)
            )
        return np.asarray(scores, np.float32)

    def means_the_same(self, vector: Floats) -> bool:
        """Return whether another phrase's vector is that of another word for it."""
        return bool(self.vector @ vector >= _SAME_MEANING)


class Phrases:
    """Embeds nouns with one image-text model."""

    def __init__(self, embed: Embed, fingerprint: str) -> None:
        self.model = fingerprint
        self._embed = embed
        coloured = [f"{colour} {noun}" for colour in COLOURS for noun in _COLOURED]
        vectors = _embed_with_cache(embed, [*map(_prompt, [*_RIVALS, *coloured])], fingerprint)
        self._rivals = vectors[: len(_RIVALS)]
        self._colours = vectors[len(_RIVALS) :].reshape(len(COLOURS), len(_COLOURED), -1).mean(1)
        self._things = self._rivals[: -len(ROOMS)]
        self.width = vectors.shape[1]
        self._vector = lru_cache(_REMEMBERED_PHRASES)(self._embed_noun)

    def __getitem__(self, noun: str) -> Phrase:
        is_room = names_a_room(noun) and noun not in THINGS
        # A fridge is in a kitchen too, so rooms are no rivals of things.
        rivals = self._rivals if is_room else self._things
        return Phrase(self._vector(noun), rivals, self._other_colours(noun), is_room)

    def baselines(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Return how well the rivals fit each vector, and its log-odds of being mere background."""
        fits = SCALE * vectors @ self._things.T
        background, things = np.split(fits, [len(BACKGROUND)], axis=-1)
        return logsumexp(fits, -1), logsumexp(background, -1) - logsumexp(things, -1)

    def room_shares(self, vectors: Floats) -> Floats:
        """Return the probability of each of `ROOMS`, for vectors of whole pictures."""
        rivals = np.concatenate([self._rivals[-len(ROOMS) :], self._rivals[: len(BACKGROUND)]])
        fits = SCALE * vectors @ rivals.T
        return np.asarray(np.exp(fits - logsumexp(fits, -1, keepdims=True))[..., : len(ROOMS)])

    def _embed_noun(self, noun: str) -> Floats:
        if noun in _RIVALS:
            return np.asarray(self._rivals[_RIVALS.index(noun)])
        return np.asarray(self._embed([_prompt(noun)])[0])

    def _other_colours(self, noun: str) -> Floats | None:
        words = noun.replace("gray", "grey").split()[:-1]  # the last is the thing, as "an orange"
        is_named = np.isin(COLOURS, words)
        if is_named.sum() != 1:
            return None
        return np.asarray(self._colours[~is_named] - self._colours[is_named])


def _prompt(noun: str) -> str:
    is_plural = noun.endswith("s") and not noun.endswith("ss")
    article = "" if is_plural else "an " if noun[:1] in "aeiou" else "a "
    return f"a photo of {article}{noun}."


def _embed_with_cache(embed: Embed, prompts: Sequence[str], fingerprint: str) -> Floats:
    def build(folder: Path) -> None:
        _log.info("Embedding %d common things and rooms. This is done once.", len(prompts))
        np.save(folder / "vectors.npy", embed(prompts))

    try:
        with cached_folder(f"rivals-{fingerprint}", "\n".join(prompts), build) as folder:
            return np.asarray(np.load(folder / "vectors.npy"))
    except OSError as error:
        _log.warning("The common things will be embedded again. %s", describe_error(error))
        return embed(prompts)
