"""Taking a picture."""

from vln_tta_ros.core.codes import Code
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.task import TaskContext
from vln_tta_ros.perception.camera.images import encode_jpeg
from vln_tta_ros.storage.pictures import save_picture

_JPEG_QUALITY = 90


def run(context: TaskContext) -> Result:
    """Store what the camera sees in the state folder, and say where."""
    session = context.session
    frames = session.look(stays=True, glance=True).key_frames
    if not frames and session.has_stayed_docked:
        return Result(Code.SENSOR_FAULT, "The camera is off on the dock. Send the robot off it.")
    if not frames:
        return Result(Code.FAULT, "The body sends view features, and no picture.")
    jpeg = encode_jpeg(frames[0].pixels, _JPEG_QUALITY)
    path = save_picture(context.model.state_folder, session.episode_id, jpeg)
    session.stop()
    return Result(Code.NONE, f"The picture is in {path}.", confidence=1.0, picture=jpeg)
