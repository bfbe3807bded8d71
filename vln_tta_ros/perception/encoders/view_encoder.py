"""The base class of view encoders, and the settings that they are built with."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from vln_tta_ros.core.observation import Pixels, ViewFeatures


@dataclass(frozen=True)
class EncoderOptions:
    """The navigator's settings that concern its view encoder."""

    weights: str = ""
    """A folder or a hub name. Empty means the encoder's default weights."""
    device: str = "cpu"
    phrases: str = ""
    """A text file of phrases to add to the caption bank."""
    precision: str = "auto"
    approximate: bool = False


class ViewEncoder(ABC):
    """Turns a panorama into features of its 36 views. A subclass loads its weights when built."""

    features: ClassVar[str]
    """The kind of features that it makes. It must equal the policy's `view_encoder`."""

    def __init__(self, options: EncoderOptions) -> None:
        self.options = options

    @abstractmethod
    def encode(self, panorama: Pixels, heading: float) -> ViewFeatures:
        """Encode an equirectangular RGB image whose centre looks along `heading`, in radians."""

    def checksum(self) -> str:
        """Identify the weights, so that a resumed extraction does not mix two encoders."""
        return self.options.weights
