"""`python -m netgames_agents` is the `netgames` command."""

import sys

from netgames_agents.cli import main

if __name__ == "__main__":
    sys.exit(main())
