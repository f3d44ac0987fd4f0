"""Workers and output folders. Nothing here knows of diagnosis."""
