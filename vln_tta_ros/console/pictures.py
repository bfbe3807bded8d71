"""The pictures that the page's state refers to."""

import hashlib
import threading
from collections import OrderedDict

_KEPT_BYTES = 64 * 10**6


class Pictures:
    """Keeps the JPEGs that were last added or asked for, in memory. Any thread may use it."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, bytes] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def add(self, jpeg: bytes) -> str:
        """Keep a picture, and return its name. No picture has the empty name."""
        if not jpeg:
            return ""
        name = hashlib.sha256(jpeg).hexdigest()[:24]
        with self._lock:
            self._bytes += len(jpeg) - len(self._kept.pop(name, b""))
            self._kept[name] = jpeg
            while self._bytes > _KEPT_BYTES:
                self._bytes -= len(self._kept.popitem(last=False)[1])
        return name

    def get(self, name: str) -> tuple[bytes, str] | None:
        """Return a picture with its media type, if it is still kept."""
        with self._lock:
            if name not in self._kept:
                return None
            self._kept.move_to_end(name)
            return self._kept[name], "image/jpeg"
