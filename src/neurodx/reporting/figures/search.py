"""Optuna's plots of a sweep. Their scores come from the subjects searched on, and flatter it."""

import warnings

import optuna
from matplotlib import pyplot
from matplotlib.axes import Axes
from optuna.visualization import matplotlib as plots

from neurodx.reporting.figures.chart import Picture, add_title, style

SCORE = "score in the inner folds"


def pictures(study: optuna.Study, simulated: bool) -> list[Picture]:
    complete = study.get_trials(False, [optuna.trial.TrialState.COMPLETE])
    # Optuna calls these plots experimental, and changes matplotlib's style for good.
    with style(), warnings.catch_warnings(action="ignore"):
        history = plots.plot_optimization_history(study, target_name=SCORE)
        if len({trial.value for trial in complete}) > 1:
            importance = plots.plot_param_importances(study, target_name=SCORE)
        else:
            importance = pyplot.subplots()[1]
            importance.set_axis_off()
            importance.text(0.5, 0.5, "All trials scored alike.", ha="center")
        return [
            _picture(history, "history", "Search scores, not expected accuracy", simulated),
            _picture(importance, "importance", "Importance of each setting", simulated),
        ]


def _picture(axes: Axes, name: str, title: str, simulated: bool) -> Picture:
    figure = pyplot.figure(axes.figure)
    axes.set_title("")
    axes.set_title("", loc="left")
    figure.set(size_inches=(8, 4.5))
    figure.set_layout_engine("tight", rect=(0, 0, 1, 0.94))
    add_title(figure, title, simulated)
    picture = Picture.of(figure, name)
    pyplot.close(figure)
    return picture
