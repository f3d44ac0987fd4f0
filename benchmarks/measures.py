"""`neurodx.measure` beside a loop over pingouin and statsmodels, on a simulated study.

The loop takes many minutes, so it is timed on a sample of the measures and multiplied.
"""

import warnings

import numpy as np
import pandas as pd

import neurodx
from benchmarks.timing import Comparison, seconds, table

PEOPLE, VISITS, MEASURES, SAMPLE = 1000, 3, 300, 10


def study(people=PEOPLE, visits=VISITS, measures=MEASURES, seed=0):
    """A row for each visit, about half a year apart. Patients start higher, and rise."""
    rng = np.random.default_rng(seed)
    owners, visit = np.divmod(np.arange(people * visits), visits)
    years = np.where(visit, visit / 2 + rng.normal(0, 0.04, len(owners)), 0)
    patient, age = (np.arange(people) % 2)[owners], rng.normal(60, 10, people).round()[owners]
    levels, slopes = rng.normal(size=(2, people, measures))[:, owners]
    slopes = 0.5 * slopes + patient[:, None] * rng.random(measures)
    values = 2 * levels + slopes * years[:, None] + rng.normal(size=levels.shape)
    values += 20 + (patient + 0.03 * age)[:, None]
    about = {"subject": [f"p{each}" for each in owners], "visit": visit, "years": years, "age": age}
    about["label"] = np.where(patient, "patient", "control")
    rows = pd.DataFrame(values, columns=[f"sway {n} mm" for n in range(measures)])
    return pd.concat([pd.DataFrame(about), rows], axis=1)


def ours(rows):
    return neurodx.measure(neurodx.read(rows, recording="visit", when="years", rows="step"))


def plain(rows, name):
    """For one measure: g, Welch's p, the adjusted difference, the ICC and each class's slope."""
    import pingouin
    import statsmodels.formula.api as smf

    rows = rows[["subject", "visit", "years", "age", "label"]].assign(y=rows[name])
    first = rows[rows["visit"] == 0]
    groups = [first.loc[first["label"] == label, "y"] for label in ("patient", "control")]
    with warnings.catch_warnings(action="ignore"):
        found = {
            "g": pingouin.compute_effsize(*groups, eftype="hedges"),
            "p_value": pingouin.ttest(*groups, correction=True)["p_val"].item(),
            "adjusted": smf.ols("y ~ label + age", first).fit().params.iloc[1],
            "icc": pingouin.intraclass_corr(rows, "subject", "visit", "y")["ICC"][1],
        }
        for label, own in rows.groupby("label"):
            model = smf.mixedlm("y ~ years", own, groups="subject", re_formula="~years")
            found[label] = model.fit().params["years"]
    return found


def measure() -> list[Comparison]:
    rows = study()
    names = rows.columns[-SAMPLE:]
    measures, first = ours(rows), plain(rows, names[0])
    slopes = measures.change.set_index(["measure", "label"])["slope"]
    icc = measures.reliability.set_index("measure")["icc"]
    assert abs(slopes[names[0], "patient"] - first["patient"]) < 1e-3
    assert abs(icc[names[0]] - first["icc"]) < 1e-6
    rounds = [
        (seconds(lambda: ours(rows)), seconds(lambda: [plain(rows, name) for name in names]))
        for _ in range(3)
    ]
    larger = study(10 * PEOPLE)
    return [
        Comparison(
            f"Read and measure {PEOPLE:,} people × {VISITS} visits × {MEASURES} measures",
            [own for own, _ in rounds],
            [loop * MEASURES / SAMPLE for _, loop in rounds],
            against="a loop over pingouin and statsmodels",
            target="10×",
            note=f"The loop is timed on {SAMPLE} of the measures, and multiplied.",
        ),
        Comparison("The same with ten times the people", [seconds(lambda: ours(larger))]),
    ]


if __name__ == "__main__":
    print(table(measure()))
