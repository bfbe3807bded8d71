"""Show the words that the robot would see in a 360 picture."""

from __future__ import annotations

import argparse
import json
import math
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vln_tta_ros.adaptation.settings import NO_POLICY
from vln_tta_ros.cli import flags, robot_config
from vln_tta_ros.core import limits, options
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.geometry import VIEW_COLUMNS, nearest_view, view_angles
from vln_tta_ros.core.observation import Pixels, ViewFeatures
from vln_tta_ros.navigator.settings import NavigatorSettings
from vln_tta_ros.pilot.settings import PilotSettings
from vln_tta_ros.policies.config import policy_folder, read_config
from vln_tta_ros.storage import files
from vln_tta_ros.storage.included_models import show_terms

if TYPE_CHECKING:
    from vln_tta_ros.perception.encoders.view_encoder import ViewEncoder

_DEFAULT_POLICY = "r2r-captions"
_ROWS = ("down", "level", "up")
_PRINTED_WORDS = 10
_FOUND = 0.5


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("picture", type=flags.path, metavar="PICTURE", help="a JPEG or a PNG")
    robot_config.add_flags(parser, with_state=False)
    parser.add_argument(
        "--find", metavar="TEXT", help="say whether, and where, it is in the picture"
    )
    parser.add_argument(
        "--out", type=flags.path, metavar="FILE", help="write a PNG with the words drawn on it"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    from vln_tta_ros.navigator.encoder_loading import load_policy_encoder
    from vln_tta_ros.perception.camera.annotation import draw_words
    from vln_tta_ros.perception.camera.images import encode_png
    from vln_tta_ros.policies.tokenizer import main_words

    _check_flags(args)
    values = robot_config.checked_values(args)
    settings = _settings(values)
    panorama = _read_panorama(args.picture, options.build(PilotSettings, values))
    encoder = load_policy_encoder(settings)
    began = time.perf_counter()
    views = encoder.encode(panorama, 0.0)
    result: dict[str, Any] = {"views": views.captions, "seconds": time.perf_counter() - began}
    views.check()
    if args.find:
        result["find"] = _find(encoder, views, panorama, args.find)
    words = [main_words(caption, _PRINTED_WORDS) for caption in views.captions]
    if args.out:
        args.out.parent.mkdir(parents=True, exist_ok=True)
        is_found = args.find and result["find"]["found"]
        picture = draw_words(panorama, words, result["find"]["view"] if is_found else None)
        files.write_atomically(args.out, encode_png(picture))
    if args.json:
        print(json.dumps(result))
        return
    for view, own in enumerate(words):
        print(f"{_direction(view):<16}{' '.join(own) or '(not seen)'}")
    print(f"Degrees run clockwise from the centre. Encoding took {result['seconds']:.2f} s.")
    if args.find:
        print(flags.printable(_verdict(args.find, result["find"])))


def _check_flags(args: argparse.Namespace) -> None:
    if args.find is not None and not args.find.strip():
        raise InputError("--find is empty. Give a phrase, such as 'a window'.")
    limits.check(len(args.find or ""), limits.PHRASE_CHARACTERS, "characters to find", "Cut it.")
    if args.out and (args.out.suffix.lower() != ".png" or args.out.is_dir()):
        raise InputError(f"{args.out}: the drawing is a PNG. Name a file that ends in .png.")
    if args.out and args.out.resolve() == args.picture.resolve():
        raise InputError(f"{args.out}: is the picture itself. Choose another --out.")


def _settings(values: dict[str, object]) -> NavigatorSettings:
    values["policy"] = values.get("policy") or _DEFAULT_POLICY
    if values["policy"] == NO_POLICY:
        values["policy"] = _DEFAULT_POLICY
    settings = options.build(NavigatorSettings, values)
    folder = policy_folder(settings.policy)
    if (config := read_config(folder)).feature_width:
        raise InputError(
            f"{folder}: reads '{config.view_encoder}' vectors, and no words. "
            f"Name a caption policy, such as {_DEFAULT_POLICY}."
        )
    show_terms(folder)
    return settings


def _read_panorama(path: Path, settings: PilotSettings) -> Pixels:
    from vln_tta_ros.perception.camera.coverage import seen_mask
    from vln_tta_ros.perception.camera.images import decode_compressed
    from vln_tta_ros.pilot.panorama_capture import as_panorama

    limits.check(path.stat().st_size, limits.FILE_BYTES, f"bytes in {path}", "Scale it down.")
    try:
        panorama = as_panorama(decode_compressed(path.read_bytes()), settings)
        seen_mask(panorama)  # refuses a bad picture before the encoder is downloaded
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return panorama


def _find(encoder: ViewEncoder, views: ViewFeatures, panorama: Pixels, text: str) -> dict[str, Any]:
    from vln_tta_ros.language.sought import read_sought
    from vln_tta_ros.navigator.picture_search import find_in_panorama
    from vln_tta_ros.perception.encoders.image_model import shared_image_model
    from vln_tta_ros.perception.encoders.image_text import ImageTextEncoder

    if not isinstance(encoder, ImageTextEncoder):
        raise InputError("--find needs the siglip encoder. Add --set encoder=siglip.")
    if not any(views.captions):
        raise InputError("The picture covers no whole view, so nothing can be found in it.")
    noun = read_sought(" ".join(text.lower().split())).noun
    best = find_in_panorama(shared_image_model(encoder.options), panorama, noun)
    view = nearest_view(best.heading, best.elevation)
    heading, elevation = (round(math.degrees(angle)) for angle in view_angles(view))
    return {
        "found": best.probability >= _FOUND,
        "score": best.probability,
        "view": view,
        "heading": heading,
        "elevation": elevation,
        "cosine": best.cosine,
    }


def _verdict(text: str, find: dict[str, Any]) -> str:
    if not find["found"]:
        return f"'{text}' is not in this picture. Its best match scores {find['score']:.0%}."
    return (
        f"The best match is at {_direction(find['view']).strip()}, and scores {find['score']:.0%}."
    )


def _direction(view: int) -> str:
    return f"{math.degrees(view_angles(view)[0]):3.0f} deg, {_ROWS[view // VIEW_COLUMNS]}"
