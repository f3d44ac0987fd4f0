"""Workers, checkpoints and output folders. Nothing here knows of diagnosis."""
