"""What pruning saves: the same sweep on the real gait data with it and without."""

import time
from dataclasses import replace

import numpy as np
import optuna

from benchmarks.process import real_gait
from benchmarks.timing import Comparison, table
from neurodx.commands.build import cohort_of, methods_of, plan_of
from neurodx.commands.config import load
from neurodx.commands.sweep_output import with_settings
from neurodx.execution.workers import Workers
from neurodx.search.searcher import Searcher, space_of
from neurodx.search.tuning import searches

TRIALS, SEEDS = 40, 5


def progress(config, plan, prune):
    """The seconds gone and the best score, after each trial."""

    def classifier(settings):
        return next(iter(methods_of(with_settings(config, settings)).values()))

    searcher = Searcher(space_of(config["search"]), classifier, Workers(1), TRIALS, 4, 0, prune)
    objective, start = next(searches(plan)).objective(plan), time.perf_counter()
    trials = searcher.run(optuna.create_study(direction="maximize"), objective)
    ends = [(time.perf_counter() - start, t.value * (t.state.name == "COMPLETE")) for t in trials]
    times, scores = np.transpose(ends)
    return times, np.maximum.accumulate(scores)


def measure() -> list[Comparison]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    config = load("sweep", ["+experiment=gait_psmerge", "scheme=multiclass", real_gait()])
    plan = plan_of(config, cohort_of(config))
    whole, reaching, best = [], [], []
    for seed in range(SEEDS):
        runs = [progress(config, replace(plan, seed=seed), prune) for prune in (True, False)]
        best.append([scores[-1] for _, scores in runs])
        whole.append([times[-1] for times, _ in runs])
        reaching.append([times[np.argmax(scores >= min(best[-1]))] for times, scores in runs])
    pruned, unpruned = np.mean(best, axis=0)
    notes = f"best inner score {pruned:.1%} against {unpruned:.1%}", f"{SEEDS} seeds"
    works = f"A sweep of {TRIALS} trials", "Its time to the best score that both reach"
    return [
        Comparison(work, *np.transpose(times).tolist(), against="no pruning", note=note)
        for work, times, note in zip(works, (whole, reaching), notes, strict=True)
    ]


if __name__ == "__main__":
    print(table(measure()))
