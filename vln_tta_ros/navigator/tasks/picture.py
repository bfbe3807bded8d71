"""Taking a picture."""

from vln_tta_ros.core.codes import Code
from vln_tta_ros.navigator.result import Result
from vln_tta_ros.navigator.task import TaskContext
from vln_tta_ros.perception.camera.images import encode_jpeg
from vln_tta_ros.storage.pictures import save_picture

_JPEG_QUALITY = 90


def run(context: TaskContext) -> Result:
    """Store the panorama in the state folder, and say where."""
    session = context.session
    panorama = session.look(stays=True).panorama
    if panorama is None and session.has_stayed_docked:
        return Result(Code.SENSOR_FAULT, "The camera is off on the dock. Send the robot off it.")
    if panorama is None:
        return Result(Code.FAULT, "The body sends view features, and no picture.")
    jpeg = encode_jpeg(panorama, _JPEG_QUALITY)
    path = save_picture(context.model.state_folder, session.episode_id, jpeg)
    session.stop()
    return Result(Code.NONE, f"The picture is in {path}.", confidence=1.0, picture=jpeg)
