"""Fitting a classifier. Nothing here ever sees a test subject."""
