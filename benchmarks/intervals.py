"""How often the 95% intervals miss, and the verdicts are wrong, on seeded simulated cohorts.

The truth of a score is its mean over the cohorts; `saved model` takes instead what each cohort's
final model scores on new people. The method is a ridge discriminant. It is paired with a kernel
vote on the same columns, and checked against an equal ridge on as many other columns.
"""

from dataclasses import asdict, dataclass
from itertools import product

import numpy as np
from scipy.special import expit, ndtr

from neurodx.classifier.scores.answers import Answers
from neurodx.classifier.scores.clinical import Focus
from neurodx.classifier.scores.metrics import clinical_scores, shares_of
from neurodx.splitter import Splitter
from neurodx.stats.intervals import Sample

COHORTS, COLUMNS = 2000, 10
SIGNALS = {"none": 0, "weak": 1, "strong": 2.5}  # SDs between the classes, over all columns
SHARES = "balanced_accuracy", "accuracy", "sensitivity", "specificity", "auc"
FOCUS = Focus("ill")


@dataclass(frozen=True)
class Setting:
    people: int
    repeats: int
    signal: str
    design: str = "5 folds"  # or "one ill in five", "families of 4", "frozen model",
    # "3 sites", which each cohort draws anew, or "the same 3 sites"

    def labels_and_groups(self):
        place = np.arange(self.people)
        if self.design == "families of 4":
            return place // 4 % 2, place // 4
        labels = (place % (5 if self.design == "one ill in five" else 2) == 0).astype(int)
        return labels, place % 3 if "3 sites" in self.design else None

    def draw(self, labels, groups, random):
        """Relatives are alike, and each site has its own offset and its own strength of signal."""
        X = random.standard_normal((len(labels), COLUMNS))
        shift = (labels - 0.5) * SIGNALS[self.signal] / COLUMNS**0.5
        if self.design == "families of 4":
            X = 0.6 * X + 0.8 * random.standard_normal(X.shape)[groups]
        if "3 sites" in self.design:
            sites = random if self.design == "3 sites" else np.random.default_rng(self.people)
            X += 0.3 * sites.standard_normal((3, COLUMNS))[groups]
            shift *= sites.uniform(0.5, 1.5, 3)[groups]
        return X + shift[:, None]


def discriminant(X, labels, weights):
    """Each fold's centre and slopes. `weights` is fold × subject, and sums to 1/2 in each class."""
    centres = (weights @ X)[:, None]
    weighted = (weights[..., None] * (X - centres)).swapaxes(1, 2)
    scatter = weighted @ (X - centres) + 0.1 * np.eye(COLUMNS)
    return centres, 3 * np.linalg.solve(scatter, weighted @ (2.0 * labels[:, None] - 1))


def ridge(X, labels, weights):
    """Fold × subject: the log odds."""
    centres, slopes = discriminant(X, labels, weights)
    return ((X - centres) @ slopes)[..., 0]


def on_new_people(X, labels, signal):
    """The exact balanced accuracy of the ridge that is trained on the whole cohort."""
    centres, slopes = discriminant(X, labels, 0.5 / np.bincount(labels)[labels][None])
    means = np.array([[-0.5], [0.5]]) * SIGNALS[signal] / COLUMNS**0.5
    well, ill = ((means - centres[0]) @ slopes[0] / np.linalg.norm(slopes))[:, 0]
    return (ndtr(-well) + ndtr(ill)) / 2


def kernel_vote(X, labels, weights):
    squares = (X**2).sum(axis=1)
    near = np.exp((2 * X @ X.T - squares - squares[:, None]) * 2 / COLUMNS)
    return np.log((weights * labels) @ near) - np.log((weights * (1 - labels)) @ near)


def cohorts(setting, count):
    """For each cohort, the answers of the method, of its rival and of its equal; and its values."""
    random = np.random.default_rng([setting.people, setting.repeats, len(setting.signal)])
    labels, groups = setting.labels_and_groups()
    splitter, frozen = Splitter(labels, groups), setting.design == "frozen model"
    sites = "3 sites" in setting.design
    tests = np.array(
        [splitter.each() if sites else splitter.folds(5, seed) for seed in range(setting.repeats)]
    )
    train = ~tests.reshape(-1, len(labels))
    weights = train / (2 * train @ (labels[:, None] == labels).astype(float))
    sample = Sample(np.arange(len(labels)), groups, trained=not frozen, redealt=setting.repeats > 1)
    if setting.design == "3 sites":
        sample = sample.elsewhere()

    def answers(learner, X):
        if frozen:  # Its coefficients are given: all columns, or half of them for the rival.
            odds = X[None, :, :: 1 if learner is ridge else 2].sum(axis=2) / 3
        else:
            odds = (learner(X, labels, weights).reshape(tests.shape) * tests).sum(axis=1)
        risks = np.stack([expit(-odds), expit(odds)], axis=-1)
        return Answers(sample, ("well", "ill"), labels, (odds > 0).astype(int), risks)

    for _ in range(count):
        X, other = (setting.draw(labels, groups, random) for _ in range(2))
        yield answers(ridge, X), answers(kernel_vote, X), answers(ridge, other), X


def rates(setting, count=COHORTS):
    """Each interval's share of misses, each verdict's share of false claims, and the width."""
    found, claims, saved = {}, [], []
    for method, rival, equal, X in cohorts(setting, count):
        sample, scores = method.sample, shares_of(method, FOCUS)
        own = scores["balanced_accuracy"]
        intervals = {name: sample.of_share(scores[name]) for name in SHARES}
        intervals |= clinical_scores(method, FOCUS)
        intervals["difference"] = sample.of_difference(own, rival.balanced_accuracy())
        intervals["no difference"] = sample.of_difference(own, equal.balanced_accuracy())
        claims.append(
            [intervals["balanced_accuracy"].low > 0.5, intervals["no difference"].low > 0]
        )
        saved.append(on_new_people(X, method.targets, setting.signal))
        for name, interval in intervals.items():
            found.setdefault(name, []).append(interval)
    found = {name: np.array(each).T for name, each in found.items()}
    truths = {name: values.mean() for name, (values, _, _) in found.items()} | {"no difference": 0}
    truths["lr_positive"] = truths["sensitivity"] / (1 - truths["specificity"])
    truths["lr_negative"] = (1 - truths["sensitivity"]) / truths["specificity"]
    truths["calibration_slope"] = np.median(found["calibration_slope"][0])  # It has long tails.
    misses = {
        name: np.mean((truths[name] < low) | (high < truths[name]))
        for name, (_, low, high) in found.items()
    }
    if setting.design not in ("3 sites", "the same 3 sites", "frozen model"):
        _, low, high = found["balanced_accuracy"]
        misses["saved model"] = np.mean((saved < low) | (high < saved))
    over_guessing, over_equal = np.mean(claims, axis=0)
    if setting.signal == "none":
        misses["beats guessing"] = over_guessing
    # Against the narrowest interval of one width that holds the truth in 95% of these cohorts.
    values, low, high = found["balanced_accuracy"]
    needed = 2 * np.quantile(abs(values - values.mean()), 0.95)
    width = {"score": values.mean(), "width": np.mean(high - low) / needed}
    return misses | {"beats its equal": over_equal} | width


SETTINGS = [
    *(Setting(*each) for each in product((30, 80, 200), (1, 10), SIGNALS)),
    *(Setting(100, 10, signal, "one ill in five") for signal in SIGNALS),
    *(Setting(120, 10, signal, "families of 4") for signal in SIGNALS),
    *(
        Setting(people, 1, signal, design)
        for design, people, signal in product(("3 sites", "the same 3 sites"), (120, 600), SIGNALS)
    ),
    *(Setting(people, 1, signal, "frozen model") for people in (30, 200) for signal in SIGNALS),
]


def measure(count=COHORTS):
    return [
        asdict(setting) | {name: round(rate, 4) for name, rate in rates(setting, count).items()}
        for setting in SETTINGS
    ]


def table(rows):
    header = list(rows[0])
    lines = [header, ["---"] * len(header), *([row.get(n, "") for n in header] for row in rows)]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


if __name__ == "__main__":
    print(table(measure()))
