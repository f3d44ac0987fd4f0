"""The figures of a run's report."""

import logging

# On a fresh machine, importing matplotlib would tell the console about its font cache.
logging.getLogger("matplotlib").setLevel(logging.ERROR)
