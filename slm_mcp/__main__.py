"""`python -m slm_mcp`, the same as `slm`."""

import sys

from slm_mcp.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
