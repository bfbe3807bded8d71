"""Giving observations their view features."""

import logging
from collections.abc import Callable
from dataclasses import replace

from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import PRECOMPUTED, Observation, ViewFeatures
from vln_tta_ros.navigator import encoder_loading
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.perception.encoders.captioner import Captioner
from vln_tta_ros.perception.encoders.view_encoder import ViewEncoder
from vln_tta_ros.policies.config import DEMO_POLICY, policy_folder

_log = logging.getLogger(__name__)


class Views:
    """Holds the view encoder. It loads it only when needed, so a benchmark downloads nothing."""

    def __init__(
        self, settings: NavigatorSettings, features: str, warn: Callable[[str], None]
    ) -> None:
        """`features` is the kind that the policy reads."""
        self._settings = settings
        self._features = features
        self._warn = warn
        self._encoder: ViewEncoder | None = None
        self.on_captions: Callable[[ViewFeatures], None] = lambda views: None
        """Hears of the captions of each panorama that is encoded."""
        if settings.encoder_weights and settings.encoder != encoder_loading.NO_ENCODER:
            self._loaded()

    def prepare(self) -> None:
        """Load and warm the view encoder now, so that the first request need not."""
        if not encoder_loading.expects_panoramas(self._settings, self._features):
            return
        try:
            encoder = self._loaded()
        except InputError as error:
            raise InputError(f"{error} If the body sends features, set encoder to none.") from error
        if self._settings.has_policy and policy_folder(self._settings.policy) == DEMO_POLICY:
            _log.warning(encoder_loading.DEMO_POLICY_WARNING)
        # A CPU gains next to nothing by it, and a captioner would take minutes.
        if encoder.options.device != "cpu" and not isinstance(encoder, Captioner):
            seconds = encoder_loading.warm_up(encoder)
            _log.info("The view encoder is ready. Its first run took %.1f s.", seconds)

    def encode(self, observation: Observation) -> Observation:
        """Return the observation with checked view features, in place of its panorama."""
        views = observation.views
        if views is None:
            if observation.panorama is None:
                raise InputError(
                    f"The observation at '{observation.place}' has neither a panorama nor view "
                    "features. Fill one of them."
                )
            views = self._loaded().encode(observation.panorama, observation.pose.heading)
            if views.captions:
                self.on_captions(views)
        views.check()
        if PRECOMPUTED in (views.encoder, self._features):
            self._warn("It cannot be checked that these are the features the policy expects.")
        # The sightings hold what the embeddings would.
        return replace(observation, views=replace(views, embeddings=None), panorama=None)

    def _loaded(self) -> ViewEncoder:
        if self._encoder is None:
            self._encoder = encoder_loading.load_policy_encoder(self._settings)
        return self._encoder
