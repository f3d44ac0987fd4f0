"""Whose each file and row is, and what is known of each subject. All readers ask here."""
