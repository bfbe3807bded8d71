"""Scoring image vectors by a phrase, as log-odds against what else they may show."""

import logging
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logsumexp, softmax

from vln_tta_ros.core.errors import describe_error
from vln_tta_ros.language.sought import names_a_room
from vln_tta_ros.memory.sightings.rivals import BACKGROUND, COLOURS, ROOMS, THINGS
from vln_tta_ros.storage.cache import cached_folder

Floats = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Floats]

SCALE = 100.0
"""Nats for a cosine of 1."""
_SAME = 0.95  # the cosine of phrases from which a rival is left out
_SAME_MEANING = 0.94
_COLOURED = ("chair", "box")
_COLOUR_MARGIN = 1.5
_REMEMBERED_PHRASES = 1000
_PRIOR_PICTURES = 0.5
_THINGS = (*BACKGROUND, *THINGS)
_log = logging.getLogger(__name__)


class Phrase:
    """One noun, ready to score vectors with."""

    def __init__(self, vector: Floats, rivals: Floats, colours: Floats | None = None) -> None:
        """`colours` has the changes of its vector that would give it each other colour."""
        self.vector = vector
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


class RoomPhrase(Phrase):
    """A kind of room. Its rivals are the other kinds, as a fridge is no rival of a kitchen."""

    def __init__(self, vector: Floats, rooms: Floats, backgrounds: Floats) -> None:
        super().__init__(vector, rooms)
        self._backgrounds = backgrounds

    def votes(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Return how well each picture fits this room and then each rival, and how much it counts.

        A picture of a bare wall counts for little.
        """
        fits = SCALE * vectors @ np.vstack([self.vector, self._rivals]).T
        bareness = logsumexp(SCALE * vectors @ self._backgrounds.T, -1)
        return fits, np.sqrt(expit(logsumexp(fits, -1) - bareness))


def support(fits: Floats, weights: Floats) -> Floats:
    """Return how much each picture speaks for a room, from its `votes`."""
    return np.asarray(weights * softmax(fits, axis=1)[:, 0])


def pooled_score(fits: Floats, weights: Floats) -> float:
    """Return a room's log-odds from the `votes` of some pictures. A few say less than many."""
    mean = weights @ fits / (weights.sum() + _PRIOR_PICTURES)
    return float(mean[0] - logsumexp(mean[1:]))


class Phrases:
    """Embeds nouns with one image-text model."""

    def __init__(self, embed: Embed, fingerprint: str) -> None:
        self.model = fingerprint
        self._embed = embed
        coloured = [f"{colour} {noun}" for colour in COLOURS for noun in _COLOURED]
        groups = [
            [_prompt(noun) for noun in _THINGS],
            [_prompt(noun) for noun in coloured],
            [_prompt(noun) for noun in ROOMS],
            [_prompt(noun, setting="") for noun in (*BACKGROUND, "empty room")],
        ]
        prompts = [*chain(*groups)]
        vectors = _embed_with_cache(embed, prompts, fingerprint)
        self._common = dict(zip(prompts, vectors, strict=True))
        self._things, colours, self._rooms, self._bare = (
            np.array([self._common[prompt] for prompt in group]) for group in groups
        )
        self._colours = colours.reshape(len(COLOURS), len(_COLOURED), -1).mean(1)
        self.width = vectors.shape[1]
        self._vector = lru_cache(_REMEMBERED_PHRASES)(self._embed_noun)

    def __getitem__(self, noun: str) -> Phrase:
        if names_a_room(noun):
            return self.room(noun)
        return Phrase(self._vector(noun), self._things, self._other_colours(noun))

    def room(self, noun: str) -> RoomPhrase:
        """Return the phrase of a noun that names a room."""
        return RoomPhrase(self._vector(noun), self._rooms, self._bare)

    def baselines(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Return how well the rivals fit each vector, and its log-odds of being mere background."""
        fits = SCALE * vectors @ self._things.T
        background, things = np.split(fits, [len(BACKGROUND)], axis=-1)
        return logsumexp(fits, -1), logsumexp(background, -1) - logsumexp(things, -1)

    def room_shares(self, vectors: Floats) -> Floats:
        """Return the probability of each of `ROOMS`, for vectors of whole pictures."""
        fits = SCALE * vectors @ np.vstack([self._rooms, self._bare]).T
        return np.asarray(np.exp(fits - logsumexp(fits, -1, keepdims=True))[..., : len(ROOMS)])

    def _embed_noun(self, noun: str) -> Floats:
        prompt = _prompt(noun)
        if prompt in self._common:
            return np.asarray(self._common[prompt])
        return np.asarray(self._embed([prompt])[0])

    def _other_colours(self, noun: str) -> Floats | None:
        words = noun.replace("gray", "grey").split()[:-1]  # the last is the thing, as "an orange"
        is_named = np.isin(COLOURS, words)
        if is_named.sum() != 1:
            return None
        return np.asarray(self._colours[~is_named] - self._colours[is_named])


def _prompt(noun: str, setting: str = " indoors") -> str:
    """Return a caption. Without a setting, a thing's would be that of a catalogue's picture."""
    is_plural = noun.endswith("s") and not noun.endswith("ss")
    article = "" if is_plural else "an " if noun[:1] in "aeiou" else "a "
    return f"a photo of {article}{noun}{'' if names_a_room(noun) else setting}."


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
