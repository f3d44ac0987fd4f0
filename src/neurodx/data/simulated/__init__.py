"""The embedded cohorts: generated from a seed, with settings taken from physiology."""
