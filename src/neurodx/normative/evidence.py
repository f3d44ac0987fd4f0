"""All that is computed from held-out deviations: scores, each class, each measure, the verdict."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from neurodx.data.cohort import Cohort
from neurodx.estimators.target import Rows, Summary, Tables
from neurodx.evaluation.tables.covariates import candidates, covariates_of, levels_of, sites_of
from neurodx.evaluation.tables.participants import flow
from neurodx.evaluation.tables.summary import score_tables, scores_by_task
from neurodx.evaluation.verdict import about_intervals, finding_rows, verdict
from neurodx.normative.answers import NOTABLE, UNUSUAL
from neurodx.normative.held_out import Ranked
from neurodx.stats import confounding
from neurodx.stats.intervals import Estimate, Interval

TASK = "deviation"


def evidence(
    cohort: Cohort, methods: Mapping[str, Ranked], z_scores: pd.DataFrame, primary: str
) -> tuple[Summary, Tables]:
    own, z_scores = methods[primary], z_scores[z_scores["method"] == primary]
    scored = pd.Index(cohort.subjects).get_indexer(own.sample.subjects)
    said, findings = _verdict(own, {k: each[scored] for k, each in candidates(cohort).items()})
    levels = {**covariates_of(cohort).iloc[scored]}
    if (sites := sites_of(cohort)) is not None:
        levels.setdefault("site", sites.iloc[scored])
    tables = score_tables(TASK, {name: _scores(each) for name, each in methods.items()}) | {
        "flow": flow(cohort, np.isnan(own.deviations)),
        "classes": pd.DataFrame(_classes(own)),
        "subgroups": pd.DataFrame(_false_alarms(own, levels)),
        "confounders": pd.DataFrame(finding_rows(findings)),
        "measures": _measures(z_scores),
    }
    scores = scores_by_task(tables["scores"])
    summary = {"headline_task": TASK, "headline": scores[TASK][primary], **said}
    summary["fewest_controls"] = int(z_scores["controls"].min())
    summary |= {"intervals": about_intervals(own.sample), "scores": scores}
    return summary, {name: table for name, table in tables.items() if len(table)}


def _scores(ranked: Ranked) -> dict[str, tuple[np.ndarray, Interval]]:
    scores = ranked.scores(ranked.patients)
    found = {name: (each.repeats, ranked.sample.of_share(each)) for name, each in scores.items()}
    withheld = np.isnan(ranked.deviations).mean(axis=1)
    return found | {"undecided": (withheld, Interval(withheld.mean()))}


def _classes(own: Ranked) -> Iterator[Rows]:
    for label in dict.fromkeys(own.labels[own.patients]):
        scores = own.scores(members := own.labels == label)
        for metric in ("auc", "flagged"):
            if metric in scores:
                row = {"label": label, "subjects": members.sum(), "metric": metric}
                yield row | own.sample.of_share(scores[metric])._asdict()


def _false_alarms(own: Ranked, covariates: Mapping[str, pd.Series]) -> Iterator[Rows]:
    """Norms should hold for the oldest controls too, and at each site."""
    alarms, sample = own.p_values <= UNUSUAL, own.sample.independent()
    for name, column in covariates.items():
        if column[own.controls].nunique() > 1:
            for level, who in levels_of(column[own.controls]).items():
                found = sample.of_share(Estimate.share(alarms[:, own.controls], who.astype(float)))
                row = {"covariate": name, "level": level, "subjects": who.sum()}
                yield row | {"metric": "false_alarms", **found._asdict()}


def _measures(z_scores: pd.DataFrame) -> pd.DataFrame:
    """Each class's median z-score of each measure, and the share of it that lies far out."""
    z, labels = z_scores.filter(regex="^z_").rename(columns=lambda n: n[2:]), z_scores["label"]
    far = (z.abs() >= NOTABLE).astype(float).where(z.notna())
    found = {"z": z.groupby(labels).median().stack(), "beyond": far.groupby(labels).mean().stack()}
    return pd.DataFrame(found).dropna().rename_axis(["label", "measure"]).reset_index()


def _verdict(
    own: Ranked, covariates: dict[str, np.ndarray]
) -> tuple[Summary, dict[str, confounding.Finding]]:
    if (area := own.scores(own.patients).get("auc")) is None:
        return {"verdict": "", "signal": None, "confounders": []}, {}
    value, low, high = own.sample.of_share(area)
    deviations = np.nan_to_num(own.deviations).mean(axis=0)
    deviations[~(own.patients | own.controls)] = np.nan
    scored = confounding.Scored.of(
        own.patients.astype(int),
        np.column_stack([-deviations, deviations]),
        own.sample.clusters,
        own.sample.trained,
    )
    names, findings = confounding.confounders(scored, covariates)
    shown = f"AUC {value:.2f}, 95% interval {low:.2f} to {high:.2f}"
    found = verdict(bool(low > 0.5), shown, names, findings)
    return {"verdict": found.pop("sentence"), **found}, findings
