"""The robot's messages as tool results: JSON for a model to read, and pictures."""

import base64
import io
import json
from datetime import datetime, timezone
from typing import Any

from mcp.types import CallToolResult, ImageContent, TextContent
from PIL import Image

from vln_tta_ros.core.codes import Code, read_code
from vln_tta_ros.msg import PilotStatus
from vln_tta_ros.nodes.clients.commander import Progress, RobotStatus

QUESTIONS = (Code.UNSURE, Code.NEEDS_CONFIRMATION, Code.UNCONFIRMED)
"""The codes of a reply that waits for an answer."""
_MAX_MATCHES = 3
_MAX_PIXELS = 1536  # on the long side: models shrink a larger picture, and clients limit its bytes
_STATES = ("INACTIVE", "IDLE", "LOOKING", "DECIDING", "AWAITING_APPROVAL", "DRIVING", "PAUSED")


class _Pictures:
    """The pictures of one result, which its JSON refers to by number."""

    def __init__(self) -> None:
        self.contents: list[ImageContent] = []

    def add(self, picture: Any) -> dict[str, int]:
        """Keep a `CompressedImage`, and return the field that refers to it, if it is not empty."""
        if not len(picture.data):
            return {}
        data = base64.b64encode(_shrunk(bytes(picture.data))).decode()
        self.contents.append(ImageContent(type="image", data=data, mime_type="image/jpeg"))
        return {"picture": len(self.contents)}


def of_fields(
    fields: dict[str, Any], pictures: _Pictures | None = None, is_error: bool = False
) -> CallToolResult:
    """Return a result that holds these fields both as text and as structured content."""
    text = TextContent(type="text", text=json.dumps(fields, ensure_ascii=False))
    images = pictures.contents if pictures else []
    return CallToolResult(content=[text, *images], structured_content=fields, is_error=is_error)


def of_reply(reply: Any, location: Any) -> CallToolResult:
    """Return a `Reply` as a result. A question, or a thing that is not there, is no error."""
    pictures = _Pictures()
    fields = _outcome(reply) | pictures.add(reply.picture)
    if reply.episode_id:
        fields["confidence"] = round(reply.confidence, 2)
    has_arrived = reply.episode_id and reply.error_code == Code.NONE
    if reply.choices and not has_arrived:
        fields["choices"] = _matches(reply.choices, pictures)
    if reply.unknown_words:
        fields["unknown_words"] = list(reply.unknown_words)
    if location:
        fields["robot_at"] = _pose(location)
    is_error = reply.error_code not in (Code.NONE, Code.NOT_FOUND, *QUESTIONS)
    return of_fields(fields, pictures, is_error)


def of_search(found: Any) -> CallToolResult:
    """Return a response of `Where` as a result."""
    pictures = _Pictures()
    fields = {"matches": _matches(found.matches, pictures), "message": found.message}
    return of_fields(fields, pictures)


def of_places(listed: Any) -> CallToolResult:
    """Return a response of `ListPlaces` as a result."""
    return of_fields(
        {
            "names": [{"name": each.name, **_pose(each)} for each in listed.names],
            "rooms": [
                {"kind": each.name, "place": each.place, **_pose(each)} for each in listed.rooms
            ],
            "places_visited": len(listed.remembered.places),
        }
    )


def of_status(status: RobotStatus, progress: Progress | None) -> CallToolResult:
    """Return what the robot is doing as a result."""
    states = {getattr(PilotStatus, name): name.lower() for name in _STATES}
    return of_fields(
        {
            "state": states.get(status.pilot.state, "unknown") if status.pilot else "no_pilot",
            "robot_at": _pose(status.location) if status.location else None,
            "request": {"text": progress.text, "now": describe(progress)} if progress else None,
            "last_reply": _outcome(status.reply) if status.reply else None,
        }
    )


def describe(progress: Progress) -> str:
    """Return a request's progress as a sentence."""
    steps = progress.steps
    sentence = f"Step {progress.step + 1} of {len(steps)}: {steps[progress.step]}."
    if progress.location:
        sentence += f" The robot is at ({progress.location.x:.1f}, {progress.location.y:.1f})."
    return sentence


def _outcome(reply: Any) -> dict[str, Any]:
    code = read_code(reply.error_code)
    outcome = "done" if code is Code.NONE else code.name.lower()
    return {"request": reply.text, "outcome": outcome, "message": reply.message}


def _matches(matches: Any, pictures: _Pictures) -> list[dict[str, Any]]:
    listed = []
    for match in matches[:_MAX_MATCHES]:
        fields = {"place": match.place, **_pose(match), "score": round(match.score, 2)}
        if match.name:
            fields["name"] = match.name
        if match.is_sighting:
            fields["thing_at"] = {"x": round(match.thing.x, 2), "y": round(match.thing.y, 2)}
        if match.seen.sec:
            fields["seen"] = datetime.fromtimestamp(match.seen.sec, timezone.utc).isoformat()
        listed.append(fields | pictures.add(match.picture))
    return listed


def _pose(message: Any) -> dict[str, float]:
    return {name: round(getattr(message, name), 2) for name in ("x", "y", "yaw")}


def _shrunk(jpeg: bytes) -> bytes:
    with Image.open(io.BytesIO(jpeg)) as image:
        if max(image.size) <= _MAX_PIXELS:
            return jpeg
        image.thumbnail((_MAX_PIXELS, _MAX_PIXELS))
        shrunk = io.BytesIO()
        image.save(shrunk, "JPEG", quality=85)
    return shrunk.getvalue()
