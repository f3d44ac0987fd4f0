"""`python src COMMAND` is `neurodx COMMAND` with the source of this very checkout.

DVC runs experiments in copies of the checkout, while `neurodx` goes on naming the original.
"""

from neurodx.commands.cli import main

if __name__ == "__main__":
    main()
