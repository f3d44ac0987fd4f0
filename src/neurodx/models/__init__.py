"""Segment models: scikit-learn classifiers of one segment at a time."""
