"""Scores of held-out classes."""
