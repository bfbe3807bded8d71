"""Starting one of the package's programs."""

import gc
import pkgutil
import signal


def start(program: str = "vln_tta_ros.cli.main") -> int:
    """Import a module, and run its `main`. Ctrl-C during the slow import ends it quietly."""
    before = signal.getsignal(signal.SIGINT)
    if before is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # What is imported stays for good, so the collector need not walk it, now or later.
    gc.disable()
    main = pkgutil.resolve_name(f"{program}:main")
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGINT, before)
    try:
        return int(main())
    except KeyboardInterrupt:  # before the program had its own handler
        return 128 + signal.SIGINT
