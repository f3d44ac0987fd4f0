"""Segment models: scikit-learn classifiers that judge one segment at a time."""
