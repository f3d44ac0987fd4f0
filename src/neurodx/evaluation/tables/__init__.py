"""The tables and the summary that any run has, whatever its target."""
