"""`python -m src.train ARGS` is `neurodx train ARGS`."""

import sys

from neurodx.commands.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
