"""Recording runs in MLflow. No other package imports it, and this one only when it is used."""

from neurodx.tracking.address import Address
from neurodx.tracking.clerk import TrackingError
from neurodx.tracking.entry import Entry
from neurodx.tracking.tracker import Run, Tracker, results_folder

__all__ = ["Address", "Entry", "Run", "Tracker", "TrackingError", "results_folder"]
