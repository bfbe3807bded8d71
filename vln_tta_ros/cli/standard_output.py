"""Keeping a command's standard output for its own answer."""

import os
import sys

_STDOUT, _STDERR = 1, 2


def reserve_standard_output() -> None:
    """From now on, send to standard error whatever is not written through `sys.stdout`.

    That includes the output of child processes.
    Fast DDS logs to standard output at any time, which would break JSON and MCP's messages.
    """
    stream = sys.stdout
    if stream is not sys.__stdout__ or stream is None or sys.stderr is None:
        return  # the caller has replaced it, or one of the two is closed
    stream.flush()
    sys.stdout = os.fdopen(os.dup(_STDOUT), "w", buffering=1, encoding=stream.encoding)
    os.dup2(_STDERR, _STDOUT)
