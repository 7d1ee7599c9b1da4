"""The hook command: `python -I -S hook.py CLIENT EVENT [plugin] [--home PATH]`.

A script is compiled on every run and a module is not, so the work is in `relay`.
"""

import os
import sys


def main() -> None:
    """Exit 0 whatever happens: to a client, 2 means "block the user's prompt"."""
    try:
        sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        from slm_hooks.relay import relay

        relay(sys.argv[1:])
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
