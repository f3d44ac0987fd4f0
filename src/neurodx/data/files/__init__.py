"""Files as people really save them: file ─▶ grid ─▶ header ─▶ numbers and names."""
