"""An observation as a row of `places.sqlite`."""

import json
import zlib

import safetensors.numpy

from vln_tta_ros.core.observation import Candidate, Observation, Pose, SeenObject, ViewFeatures

ROW_ERRORS = (safetensors.SafetensorError, KeyError, TypeError, ValueError)


def encode_row(seen: Observation) -> tuple[str, bytes]:
    """Return the columns `record` and `vectors`."""
    assert seen.views is not None, "a step's observation has view features"
    record = {
        "frame": seen.frame,
        "position": seen.pose.position,
        "candidates": [(each.place, each.position) for each in seen.candidates],
        "encoder": seen.views.encoder,
        "captions": seen.views.captions,
        "objects": [(o.id, o.heading, o.elevation, o.box, o.label) for o in seen.objects],
    }
    vectors = {
        "views": seen.views.vectors,
        "embeddings": seen.views.embeddings,
        **{f"object {o.id}": o.vector for o in seen.objects},
    }
    arrays = {name: array.copy() for name, array in vectors.items() if array is not None}
    data = safetensors.numpy.save(arrays) if arrays else b""
    return json.dumps(record | {"crc32": zlib.crc32(data)}), data


def decode_row(building: str, place: str, text: str, vectors: bytes) -> Observation:
    """Return a row's observation, facing heading 0, or raise one of `ROW_ERRORS`."""
    record = json.loads(text)
    # SQLite does not notice damage at the end of a long value. Older rows have no checksum.
    if "crc32" in record and record["crc32"] != zlib.crc32(vectors):
        raise ValueError("the vectors do not match their checksum")
    arrays = safetensors.numpy.load(vectors) if vectors else {}
    return Observation(
        building,
        place,
        Pose(tuple(record["position"])),
        tuple(Candidate(name, tuple(position)) for name, position in record["candidates"]),
        ViewFeatures(
            record["encoder"],
            arrays.get("views"),
            tuple(record["captions"]),
            arrays.get("embeddings"),
        ),
        frame=record["frame"],
        objects=tuple(
            SeenObject(name, heading, elevation, tuple(box), label, arrays.get(f"object {name}"))
            for name, heading, elevation, box, label in record["objects"]
        ),
    )
