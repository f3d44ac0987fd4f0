"""Trackers' own files, each as one table of samples and messages."""
