"""The `playground` command, and `python -m playground`."""

import sys
import traceback

from playground import supervisor

_WITHOUT_A_WINDOW = ("render", "sweep", "fit", "presets", "info", "check", "--version", "--help", "-h")


def main() -> None:
    """Run a command. The window's is run again as a child process, which comes back after a crash."""
    is_child = supervisor.attach()
    if not is_child and not set(sys.argv[1:2]) & set(_WITHOUT_A_WINDOW):
        sys.exit(supervisor.supervise())
    from playground import cli  # only now, as a supervisor needs none of it

    try:
        cli.main()
    except Exception:
        traceback.print_exc()
        sys.exit(supervisor.CRASHED if is_child else 1)


if __name__ == "__main__":
    main()
