"""Restoring an adapter from its last commit, or from the undamaged part of it."""

import logging
from typing import NamedTuple

from vln_tta_ros.adaptation.adaptive_model import AdaptiveModel
from vln_tta_ros.core.errors import CorruptFileError, describe_error
from vln_tta_ros.storage.weights import Arrays, Manifest

_log = logging.getLogger(__name__)


class Resumed(NamedTuple):
    """The manifest and the methods' tensors that an adapter starts from."""

    manifest: Manifest
    tensors: Arrays
    damage: str = ""
    """For people. If there is any, nothing is committed any more."""


def resume(model: AdaptiveModel) -> Resumed:
    """Load the committed weights into the model, if they are undamaged and of its policy."""
    manifest, remedy = Manifest(model.weights), "The journal is learnt from again."
    try:
        manifest = model.store.manifest() or manifest
        if not model.fits(manifest.weights):
            remedy = "The auxiliary branch starts afresh."
            if (shelved := _switch_policy(model, manifest)) is None:
                _log.warning("The policy has changed, so the auxiliary branch starts afresh.")
                return Resumed(manifest, {})
            manifest = shelved
        remedy = "The auxiliary branch starts afresh."
        model.adopt(manifest.weights)
        remedy = "The optimiser starts afresh."
        return Resumed(manifest, model.store.read_tensors(manifest))
    except CorruptFileError as error:
        aside = model.store.set_aside()
        return Resumed(manifest, {}, f"{error} {remedy} The old files are in {aside}.")


def _switch_policy(model: AdaptiveModel, manifest: Manifest) -> Manifest | None:
    try:
        return model.store.switch_policy(manifest, model.weights.policy_checksum)
    except OSError as error:  # a full disk must not keep the adapter from starting
        _log.warning("What the other policy has learnt may be lost. %s", describe_error(error))
        return None
