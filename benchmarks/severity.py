"""`table_severity` and its peers on nine cohorts, on the same 5 folds × 3: the error saved."""

import numpy as np

import neurodx
from benchmarks import scored_cohorts, severity_peers


def _error(answers, truth):
    errors = (answers["prediction"] - answers[truth]).abs()
    return errors.groupby([answers["repeat"], answers["subject"]]).mean().mean()


def measure(folder=None):
    figures = {}
    for name in scored_cohorts.SCORED:
        methods = {each: neurodx.SubjectRegressor(each) for each in ("ensemble", "few_measures")}
        results = neurodx.cross_validate(methods, scored_cohorts.load(name), repeats=3)
        scores, rows = results.summary["scores"]["score"], scored_cohorts.table(name)
        guess = scores["ensemble"]["mae_guess"]
        folds = results.subjects[["repeat", "fold", "subject"]].drop_duplicates()
        saved = {method: each["saving"] for method, each in scores.items()}
        for peer, model in severity_peers.PEERS.items():
            saved[peer] = 1 - _error(severity_peers.answers(model, rows, folds), "score") / guess
        figures[name] = {"people": folds["subject"].nunique(), "guess": guess, "saving": saved}
        figures[name] |= {key: scores["ensemble"][key] for key in ("coverage", "undecided")}
        figures[name] |= {key: results.summary[key] for key in ("signal", "confounders")}
    return figures


def table(figures):
    methods = list(next(iter(figures.values()))["saving"])
    rows = [["Cohort", "People", "Guess", *methods], ["---"] * (3 + len(methods))]
    for name, each in figures.items():
        saved = (f"{100 * each['saving'][method]:z.1f}" for method in methods)
        rows.append([f"`{name}`", str(each["people"]), f"{each['guess']:.3g}", *saved])
    means = (np.mean([each["saving"][method] for each in figures.values()]) for method in methods)
    rows.append(["Mean", "", "", *(f"{100 * each:.1f}" for each in means)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
