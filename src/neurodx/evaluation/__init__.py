"""Splits, runs over them, and the measures of how well a method works on new people."""
