"""A JPEG as a message."""

from sensor_msgs.msg import CompressedImage


def jpeg_message(jpeg: bytes) -> CompressedImage:
    """Return a JPEG as a message. No bytes give an empty one."""
    message = CompressedImage(format="jpeg" if jpeg else "")
    message.data.frombytes(jpeg)
    return message
