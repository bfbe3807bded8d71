"""Starting one of the package's programs."""

import pkgutil
import signal


def start(program: str = "vln_tta_ros.cli.main") -> int:
    """Import a module, and run its `main`. Ctrl-C during the slow import ends it quietly."""
    before = signal.getsignal(signal.SIGINT)
    if before is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    main = pkgutil.resolve_name(f"{program}:main")
    signal.signal(signal.SIGINT, before)
    try:
        return int(main())
    except KeyboardInterrupt:  # before the program had its own handler
        return 128 + signal.SIGINT
