import cv2
import numpy as np
import pytest
import torch

from support import skip_or_fail
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.feature_names import CAPTIONS
from vln_tta_ros.perception.camera import stitching
from vln_tta_ros.perception.camera.images import decode_compressed, decode_raw
from vln_tta_ros.perception.encoders.plugins import load_encoder
from vln_tta_ros.perception.encoders.view_encoder import EncoderOptions

ORANGE, (Y, U, V) = (230, 120, 30), (138, 72, 183)
WIDTH, HEIGHT = 6, 4
OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)
ROWS = {
    "rgb8": [[*ORANGE] * 6] * 4,
    "bgr8": [[*ORANGE[::-1]] * 6] * 4,
    "rgba8": [[*ORANGE, 9] * 6] * 4,
    "bgra8": [[*ORANGE[::-1], 9] * 6] * 4,
    "yuyv": [[Y, U, Y, V] * 3] * 4,
    "yuv422_yuy2": [[Y, U, Y, V] * 3] * 4,
    "uyvy": [[U, Y, V, Y] * 3] * 4,
    "yuv422": [[U, Y, V, Y] * 3] * 4,
    "nv12": [[Y] * 6] * 4 + [[U, V] * 3] * 2,
    "mono8": [[77] * 6] * 4,
}


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("encoding", ROWS)
def test_each_encoding_decodes_with_padded_rows(encoding, padding):
    rows = [bytes(row) + b"\xff" * padding for row in ROWS[encoding]]
    data, step = b"".join(rows), len(rows[0])
    expected = np.full((HEIGHT, WIDTH, 3), 77 if encoding == "mono8" else ORANGE)
    np.testing.assert_allclose(decode_raw(data, encoding, WIDTH, HEIGHT, step), expected, atol=3)
    with pytest.raises(InputError, match="Check its publisher"):
        decode_raw(data[:-1], encoding, WIDTH, HEIGHT, step)


@pytest.mark.parametrize(
    ("model", "terms"), [("plumb_bob", (-0.3, 0.08, 0, 0, 0)), ("equidistant", (0.05, 0, 0, 0))]
)
def test_a_lens_distortion_is_undone(model, terms):
    matrix, ray = np.array([[300, 0, 319.5], [0, 300, 239.5], [0, 0, 1]]), np.array([[[0.8, 0, 1]]])
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    x, y = project(ray, np.zeros(3), np.zeros(3), matrix, np.array(terms))[0].ravel()
    picture = cv2.circle(np.zeros((480, 640, 3), np.uint8), (round(x), round(y)), 5, ORANGE, -1)
    lens = stitching.Lens(640, 480, matrix, terms, model)
    # The picture is half of the calibrated size, as with a binned camera.
    shot = picture[::2, ::2].copy(), np.ones((1, 1), bool), lens, OPTICAL
    columns = np.nonzero(stitching.stitch([shot], 720).pixels[..., 0] > 128)[1]
    assert (columns.mean() + 0.5) / 2 - 180 == pytest.approx(np.degrees(np.arctan(0.8)), abs=0.7)


def test_the_real_panorama_is_not_taken_for_two_fisheyes(data_root):
    pixels = decode_compressed((data_root / "robot/coda_panorama.jpg").read_bytes())
    for picture in (pixels, pixels // 12):
        whole = stitching.from_equirectangular(picture, np.ones((1, 1), bool), 0.0, 2048)
        assert whole.pixels.shape == (1024, 2048, 3)


@pytest.mark.slow
def test_a_captioner_in_a_folder_describes_each_view(tmp_path):
    try:
        import transformers as t
    except ImportError:
        skip_or_fail("needs transformers")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefghij"]
    small = dict(hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2)
    text = dict(vocab_size=len(words), encoder_hidden_size=16, bos_token_id=2, sep_token_id=3)
    torch.manual_seed(0)
    config = t.BlipConfig(
        text_config=small | text | {"initializer_range": 1.0},
        vision_config=small | {"image_size": 32, "initializer_range": 1.0},
        initializer_range=1.0,
    )
    t.BlipForConditionalGeneration(config).save_pretrained(tmp_path)
    (tmp_path / "vocab.txt").write_text("\n".join(words))
    tokenizer = t.BertTokenizerFast.from_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(
        '{"image_processor_type": "BlipImageProcessor", "processor_class": "BlipProcessor", '
        '"size": {"height": 32, "width": 32}}'
    )
    colours = np.random.default_rng(0).integers(0, 256, (3, 12, 3), np.uint8)
    panorama = cv2.resize(colours, (240, 120), interpolation=cv2.INTER_NEAREST)
    with pytest.raises(InputError, match="set 'encoder: blip'"):
        load_encoder(CAPTIONS, EncoderOptions(str(tmp_path)))
    encoder = load_encoder("blip", EncoderOptions(str(tmp_path)))
    views = encoder.encode(panorama, 0.0)
    views.check()
    assert views.encoder == CAPTIONS and len(set(views.captions)) > 1
    (tmp_path / "model.safetensors").write_bytes(b"damaged")
    with pytest.raises(InputError, match="cannot be loaded"):
        load_encoder("blip", EncoderOptions(str(tmp_path)))
