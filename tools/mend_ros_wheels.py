"""Point the ROS wheels' CMake files at this environment's headers, and not their builder's."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy

_BUILDERS_HEADERS = {
    r'/opt/python/[^";]*/numpy/_?core/include': numpy.get_include(),
    r'/opt/python/[^";]*/include/python[\d.]+': sysconfig.get_paths()["include"],
}

for path in Path(sys.prefix).glob("share/*/cmake/*Export.cmake"):
    text = mended = path.read_text()
    for pattern, own in _BUILDERS_HEADERS.items():
        mended = re.sub(pattern, own, mended)
    if mended != text:
        path.unlink()  # it may be a hard link into an installer's cache
        path.write_text(mended)
