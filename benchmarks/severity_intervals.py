"""How often a regressor's intervals miss, by simulation.

Scores' intervals are set against what the fitted models score on 5,000 new people, with a ridge as
the model. Answers' intervals are those of `SubjectRegressor` itself, on new people.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from sklearn.linear_model import Ridge

import neurodx
from neurodx.data.cohort import Cohort
from neurodx.regressor.metrics import Estimated
from neurodx.splitter import dealt_by_score
from neurodx.stats.intervals import Sample

FEATURES, NEW_PEOPLE = 8, 5000
METRICS = ("mae", "rmse", "saving", "r2", "spearman", "icc", "kappa")


@dataclass(frozen=True)
class Setting:
    people: int
    visits: int
    signal: float  # the correlation of the best estimate with the score
    scale: str = "normal"  # or skewed, or rating
    repeats: int = 1  # 0 is a frozen model, trained on as many others

    def draw(self, people, random):
        """Two thirds of all variance lies between people."""

        def values(columns):
            own = random.normal(size=(people, columns)).repeat(self.visits, axis=0)
            return (2 / 3) ** 0.5 * own + (1 / 3) ** 0.5 * random.normal(size=own.shape)

        X = values(FEATURES)
        y = self.signal * X[:, :2].sum(axis=1) / 2**0.5
        y += (1 - self.signal**2) ** 0.5 * values(1)[:, 0]
        scaled = {"normal": 20 + 5 * y, "skewed": 10 * np.exp(0.5 * y)}
        y = scaled.get(self.scale, (1.5 + y).round().clip(0, 4))
        return X, y, np.arange(people).repeat(self.visits)


def _ridge(X, y, visits):
    centred = X - X.mean(axis=0)
    slopes = np.linalg.solve(centred.T @ centred + 10 * visits * np.eye(FEATURES), centred.T @ y)
    return lambda new: (new - X.mean(axis=0)) @ slopes + y.mean(), np.median(y)


def _estimated(people, y, estimates, guesses, trained):
    nothing = np.full(estimates.shape, np.nan)
    sample = Sample(np.arange(people.max() + 1), trained=trained)
    return Estimated(sample, people, y, estimates, guesses, nothing, nothing, nothing > 0)


def misses(setting, cohorts, seed=0):
    """For each metric, the share of cohorts whose interval misses."""
    random = np.random.default_rng(seed)
    names = [name for name in METRICS if name != "kappa" or setting.scale == "rating"]
    missed = dict.fromkeys(names, 0)
    for _ in range(cohorts):
        X, y, people = setting.draw(setting.people, random)
        estimates, guesses = np.empty((2, max(setting.repeats, 1), len(y)))
        models = []
        for repeat in range(setting.repeats):
            for out in dealt_by_score(y, people, 5, random):
                models.append(_ridge(X[~out], y[~out], setting.visits))
                estimates[repeat, out], guesses[repeat, out] = models[-1][0](X[out]), models[-1][1]
        if not models:
            models.append(_ridge(*setting.draw(setting.people, random)[:2], setting.visits))
            estimates[0], guesses[0] = models[0][0](X), models[0][1]
        found = _estimated(people, y, estimates, guesses, setting.repeats > 0)
        new_X, new_y, _ = Setting(0, 1, setting.signal, setting.scale).draw(NEW_PEOPLE, random)
        # Each new person is estimated by one of the models.
        whose = np.arange(NEW_PEOPLE) % len(models)
        new = np.empty(NEW_PEOPLE)
        for at, (model, _) in enumerate(models):
            new[whose == at] = model(new_X[whose == at])
        new_guesses = np.array([guess for _, guess in models])[whose]
        truth = _estimated(np.arange(NEW_PEOPLE), new_y, new[None], new_guesses[None], False)
        for name in names:
            _, low, high = found.interval(name)
            missed[name] += not low <= truth.repeats(name)[0] <= high
    return {name: count / cohorts for name, count in missed.items()}


def coverage(setting, model, cohorts, seed=0):
    """The share of new people's scores that their intervals hold."""
    random, held = np.random.default_rng(seed), []

    def cohort(people):
        X, y, owners = setting.draw(people, random)
        visits = np.tile(np.arange(setting.visits), people).astype(str)
        return Cohort.from_rows(X, owners.astype(str), {}, list("abcdefgh"), visits, scores=y)

    for _ in range(cohorts):
        regressor = neurodx.SubjectRegressor(model, check_input=False).fit(cohort(setting.people))
        new = cohort(100)
        answers, scores = regressor.predict(new, as_frame=False).answers, new.recordings.scores
        held.append(np.mean((answers.low <= scores) & (scores <= answers.high)))
    return float(np.mean(held))


def measure(folder=None, cohorts=1000):
    designs = list(product((30, 80, 200), (1, 6)))
    kinds = [(0, "normal"), (0.4, "skewed"), (0.6, "rating"), (0.9, "normal")]
    scores, answers = [], []
    for (people, visits), (signal, scale) in product(designs, kinds):
        for repeats in (0, 1, 5):
            setting = Setting(people, visits, signal, scale, repeats)
            scores.append(vars(setting) | misses(setting, cohorts))
        for name, model in {"ensemble": "ensemble", "ridge": Ridge(10)}.items():
            setting = Setting(people, visits, signal, scale)
            held = coverage(setting, model, cohorts * 6 // people)
            answers.append(vars(setting) | {"model": name, "coverage": held})
    return {"scores": scores, "answers": answers}


def table(figures):
    lines = ["| Design | " + " | ".join(METRICS) + " |", "|---" * (len(METRICS) + 1) + "|"]
    for repeats, name in {1: "5 folds", 5: "5 folds, 5 repeats", 0: "A frozen model"}.items():
        rows = [row for row in figures["scores"] if row["repeats"] == repeats]
        worst = (max(row.get(metric, 0) for row in rows) for metric in METRICS)
        lines.append(f"| {name} | " + " | ".join(f"{100 * each:.1f}" for each in worst) + " |")
    held = [row["coverage"] for row in figures["answers"]]
    return "\n".join([*lines, "", f"Answers' intervals hold {min(held):.1%} to {max(held):.1%}."])
