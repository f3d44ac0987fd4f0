"""Recording runs in MLflow. No other package imports it, and this one only when it is used."""

from neurodx.tracking.address import Address
from neurodx.tracking.process import TrackingError
from neurodx.tracking.tracker import Run, Tracker, results_folder
from neurodx.tracking.update import RunUpdate

__all__ = ["Address", "Run", "RunUpdate", "Tracker", "TrackingError", "results_folder"]
