"""``python -m twoheads``."""

import sys

from twoheads.cli import main

if __name__ == "__main__":
    sys.exit(main())
