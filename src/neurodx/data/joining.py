"""Joining sources by person and by visit. What they say of one person must agree."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations, permutations
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from neurodx.data.cohort import NOT_LISTED, Cohort, Recordings, Repairs, gathered
from neurodx.data.columns import Use
from neurodx.data.meanings import Meaning, meaning_of
from neurodx.data.modalities import (
    ONLY,
    averaged,
    kinds_of,
    links,
    modalities_of,
    of_modality,
    recordings_of,
)
from neurodx.data.recorded import HOW_RECORDED
from neurodx.errors import UserError
from neurodx.text.wording import attributed, counted, listed

Parts = Mapping[str, Cohort]
ONE_VISIT = np.timedelta64(31, "D")  # Tests that lie further apart are not of one visit.


def combine(parts: Parts) -> Cohort:
    """Join cohorts of different sources or readers, by person and by visit. Any may lack people.

    Parameters
    ----------
    parts : dict of Cohort
        Each under the name of its modality. Labels, scores and covariates may be in any of them.

    Examples
    --------
    >>> import neurodx
    >>> walks = neurodx.read("simulated", kind="gait")
    >>> phases = {"stride": ["left stride"], "swing": ["left swing"]}
    >>> len(neurodx.combine({name: walks.with_features(own) for name, own in phases.items()}))
    40
    """
    is_named = isinstance(parts, Mapping) and all(isinstance(n, str) and n.strip() for n in parts)
    if not (is_named and len(parts) > 1 and all(isinstance(c, Cohort) for c in parts.values())):
        raise UserError(
            'combine takes two or more cohorts by name, as {"gait": walks, "voice": vowels}. '
            "Make each with neurodx.read."
        )
    for name, part in parts.items():
        if part.parts:
            raise UserError(f"'{name}' is combined already. Give its own parts to combine.")
    cohort = joined(parts)
    for name, part in parts.items():
        others = [each for other, each in parts.items() if other != name]
        if not any(set(part.subjects) & set(each.subjects) for each in others):
            raise UserError(
                f"Nobody in '{name}' ({listed(part.subjects, 2)}) is in another part "
                f"({listed(others[0].subjects, 2)}). Give each person one name in all parts."
            )
    return cohort


def by_visit(cohort: Cohort) -> Cohort:
    """A source with several modalities in the form that `combine` gives; any other as it is."""
    return joined({ONLY: cohort}) if len(kinds_of(cohort)) > 1 else cohort


def joined(parts: Parts) -> Cohort:
    _refuse_near_matches(parts)
    target = _target(parts)
    parts = _with_visits(_cased_alike({name: _named_apart(p) for name, p in parts.items()}))
    visits = _visits(parts)
    order, subjects, counts, own = gathered(visits["subject"], visits["visit"])
    assert own is not None
    if "when" in visits:  # A person's visits lie in order of time, if all have one.
        when = visits["when"].iloc[order]
        when = when.where(when.notna().groupby(own.owners).transform("all").to_numpy())
        order = order[np.lexsort([when.to_numpy(), own.owners])]
    visits = visits.iloc[order]
    stated = {name: visits[name].to_numpy() for name in ("scores", "when") if name in visits}
    names = visits["visit"].to_numpy(dtype=object)
    labels = _agreed("label", {n: _of_people(p, p.labels) for n, p in parts.items()})
    labels = _spelled_alike(labels.reindex(subjects).fillna(""))
    every = list(parts.values())
    cohort = Cohort(
        np.zeros((len(visits), 0)),
        counts,
        subjects,
        labels,
        tuple(dict.fromkeys(c for p in every for c in p.classes if c in labels)),
        (),
        (),
        segment="visit",
        name=" + ".join(parts) or every[0].name,
        simulated=any(each.simulated for each in every),
        covariates=_covariates({name: part.covariates for name, part in parts.items()}, subjects),
        described=_covariates({name: part.described for name, part in parts.items()}, subjects),
        uses=_uses(parts),
        repairs=_repairs(parts),
        left_out={n: why for p in every for n, why in p.left_out.items() if n not in subjects},
        unlabelled=_unlabelled(parts, subjects[labels == ""]),
        recordings=Recordings(names, own.owners, own.counts, **stated),
        target=target,
        groups=_groups(parts, subjects),
        reader=every[0].reader,
        parts=dict(parts),
    )
    return _summarised(cohort)


def _summarised(cohort: Cohort) -> Cohort:
    """With each visit's means, which checks and tables go by, and notes on who has what."""
    visits, values, features, units, sizes = cohort.apart(), [], [], list[str](), {}
    for modality in modalities_of(cohort):
        own = of_modality(cohort.parts[modality.part], modality.kind).apart()
        if len(own):
            means = pd.DataFrame(own.values).groupby(own.owners).mean().to_numpy()
            values.append(averaged(means, links(visits, own), len(visits)))
            features += [f"{modality.name}: {name}" for name in own.features]
            units += own.units
        sizes[modality.name] = set(own.subjects)
    everything = set(cohort.subjects).intersection(*sizes.values())
    notes = attributed({name: part.notes for name, part in cohort.parts.items()})
    found = listed((f"{name} {len(who):,}" for name, who in sizes.items()), 30)
    sentences = [f"People in each modality: {found}. In all of them: {len(everything):,}."]
    sentences += [
        f"Without {name}: {listed(lacking)}."
        for name, who in sizes.items()
        if len(sizes) <= 5 and (lacking := [each for each in cohort.subjects if each not in who])
    ]
    return replace(
        cohort,
        values=np.hstack([cohort.values, *values]),
        features=tuple(features),
        units=tuple(units),
        notes=(*notes, " ".join(sentences)),
        recordings=recordings_of(cohort)._replace(covariates=_of_visits(cohort)),
    )


# Visits


def _table(part: Cohort) -> pd.DataFrame:
    own = recordings_of(part)
    stated = {name: each for name, each in own.stated.items() if name != "modalities"}
    return pd.DataFrame({"subject": part.subjects[own.owners], "visit": own.names, **stated})


def _named_apart(part: Cohort) -> Cohort:
    """Modalities of one source that have their own scores, as each hand has, are no one visit."""
    own, table = recordings_of(part), _table(part)
    if own.modalities is None or not (apart := _differing(table).any(axis=1)).any():
        return replace(part, recordings=own)
    names = [f"{name} {kind}".strip() for name, kind in zip(own.names, own.modalities, strict=True)]
    return replace(part, recordings=own._replace(names=np.where(apart, names, own.names)))


def _cased_alike(parts: Parts) -> Parts:
    """`Baseline` in one source is `baseline` in another."""
    spelling: dict[str, str] = {}
    found = {}
    for name, part in parts.items():
        own = recordings_of(part)
        names = np.array([spelling.get(each.casefold(), each) for each in own.names], dtype=object)
        spelling = {each.casefold(): each for each in names} | spelling
        found[name] = replace(part, recordings=own._replace(names=names))
    return found


def _differing(table: pd.DataFrame) -> pd.DataFrame:
    """For each recording, whether its visit has several scores, and far apart times."""
    visits, found = table.groupby(["subject", "visit"]), {}
    for name, limit in ("scores", 1e-9), ("when", ONE_VISIT):
        if name in table:
            found[name] = visits[name].transform("max") - visits[name].transform("min") > limit
    return pd.DataFrame(found, table.index)


def _with_visits(parts: Parts) -> Parts:
    """A person's recordings of one day are one visit, whatever each source calls them."""
    tables = {name: _table(part) for name, part in parts.items()}
    tables = {name: table for name, table in tables.items() if "when" in table}
    if len({table["when"].dtype.kind for table in tables.values()}) > 1:
        raise UserError(
            f"Of {listed(tables)}, some have dates in data.when and some a time since the start. "
            "Give the same kind in all."
        )
    days = {name: table.assign(day=_days(table["when"])) for name, table in tables.items()}
    pairs = (
        first.dropna(subset="day").merge(second, on=["subject", "day"])
        for first, second in combinations(days.values(), 2)
    )
    unlike = {s for each in pairs for s in each["subject"][each["visit_x"] != each["visit_y"]]}
    if not unlike:
        return parts
    # The others keep their names, which also join tests that lie a few days apart.
    dated = pd.concat(tables.values(), ignore_index=True)
    unlike.update(dated["subject"][_differing(dated)["when"]])
    renamed = dict(parts)
    for name, table in days.items():
        day = table["day"].where(table["subject"].isin(unlike))
        names = day.fillna(table["visit"]).to_numpy(dtype=object)
        own = recordings_of(parts[name])._replace(names=names)
        renamed[name] = replace(parts[name], recordings=own)
    return renamed


def _days(when: pd.Series) -> pd.Series:
    if when.dtype.kind == "M":
        return when.dt.strftime("%Y-%m-%d")
    return when.dt.days.map("day {:.0f}".format, na_action="ignore")


def _visits(parts: Parts) -> pd.DataFrame:
    """A row for each. A person's only, unnamed recording in a part goes with all their visits."""
    table = pd.concat([_table(p).assign(part=n) for n, p in parts.items()], ignore_index=True)
    has_named = table["subject"].isin(table.loc[table["visit"] != "", "subject"])
    floating = (table["visit"] == "") & has_named
    general, table = table[floating].groupby("subject").first(), table[~floating]
    for column, differs in _differing(table).items():
        if differs.any():
            subject, visit = table.loc[differs.idxmax(), ["subject", "visit"]]
            rows = table[(table["subject"] == subject) & (table["visit"] == visit)]
            rows = rows.dropna(subset=[column])
            values = _days(rows["when"]) if column == "when" else rows[column]
            said = [
                f"{value} in '{part}'" for value, part in zip(values, rows["part"], strict=True)
            ]
            raise UserError(
                f"Subject '{subject}' has, for one visit{f' ({visit})' if visit else ''}, "
                f"{listed(said)}. Correct one, or name the visits apart in data.recording."
            )
    visits = table.groupby(["subject", "visit"], sort=False).first().reset_index()
    if "scores" in visits:
        # Where visits have their own scores, a missing one is not that of another time.
        unscored = visits.groupby("subject")["scores"].transform("count") == 0
        visits["scores"] = visits["scores"].mask(unscored, visits["subject"].map(general["scores"]))
    return visits


def _target(parts: Parts) -> str | None:
    """The parts' scores fill each other's gaps, so they must be one score."""
    named = {name: part.target for name, part in parts.items() if part.target}
    if len({each.casefold() for each in named.values()}) > 1:
        said = listed(f"{target} in '{name}'" for name, target in named.items())
        raise UserError(
            f"The parts have different scores: {said}. Set data.target in one part only, or name "
            "the columns alike if they are one score."
        )
    return next(iter(named.values()), None)


def _of_visits(cohort: Cohort) -> pd.DataFrame | None:
    """The parts' covariates of recordings. One that several have is named for each."""
    visits, found = cohort.apart(), {}
    known = {name: recordings_of(part).covariates for name, part in cohort.parts.items()}
    for name, table in known.items():
        if table is not None:
            at, own = links(visits, cohort.parts[name].apart())
            for column, values in table.iloc[own].groupby(at).first().items():
                taken = column in found or column in HOW_RECORDED
                found[f"{column} ({name})" if taken and name else column] = values
    return pd.DataFrame(found).reindex(range(len(visits))) if found else None


# People


def _refuse_near_matches(parts: Parts) -> None:
    """One person under two names could be on both sides of a split."""

    def plain(name: str) -> str:
        return re.sub(r"[\W_]|(?<!\d)0+(?=\d)", "", re.sub(r"\.0$", "", name.casefold()))

    def numbers(name: str) -> list[int]:
        return [int(each) for each in re.findall("[0-9]+", name)]

    for (first, ours), (second, theirs) in permutations(parts.items(), 2):
        here, there = set(ours.subjects), set(theirs.subjects)
        twins = {plain(name): name for name in sorted(here, key=lambda n: (n not in there, n))}
        for name in theirs.subjects:
            twin = twins.get(plain(name))
            if name in here or not twin:
                continue
            # One source may well have both 1-11 and 11-1.
            if twin not in there or numbers(twin) == numbers(name):
                raise UserError(
                    f"'{twin}' in '{first}' and '{name}' in '{second}' nearly match. "
                    "Spell them alike if they are one person, or else rename one."
                )


def _of_people(part: Cohort, values: np.ndarray) -> pd.Series:
    return pd.Series(values, part.subjects)[values != ""]


def _agreed(what: str, said: Mapping[str, pd.Series]) -> pd.Series:
    """For each subject, what any part says."""
    said = {name: each.dropna() for name, each in said.items()}
    for (first, ours), (second, theirs) in combinations(said.items(), 2):
        for subject in ours.index.intersection(theirs.index):
            if not _are_alike(meaning_of(what), ours[subject], theirs[subject]):
                raise UserError(
                    f"Subject '{subject}' has the {what} {ours[subject]} in '{first}' and "
                    f"{theirs[subject]} in '{second}'. Correct one, or read it from one part only."
                )
    known = pd.concat([each for each in said.values() if len(each)] or said.values())
    return known[~known.index.duplicated()]


def _are_alike(meaning: Meaning | None, one: Any, other: Any) -> bool:
    """One sheet has an age in whole years, or a sex by its first letter, and another does not."""
    if meaning == Meaning.AGE and isinstance(one, Real) and isinstance(other, Real):
        return abs(float(one) - float(other)) < 1
    shorter, longer = sorted(map(_compared, (one, other)), key=len)
    return shorter == longer or (meaning == Meaning.SEX and shorter == longer[:1])


def _compared(value: object) -> str:
    return f"{value:g}" if isinstance(value, float | int | np.number) else str(value).casefold()


def _spelled_alike(labels: pd.Series) -> np.ndarray:
    return labels.groupby(labels.map(str.casefold)).transform("first").to_numpy(dtype=object)


def _covariates(tables: Mapping[str, pd.DataFrame], subjects: np.ndarray) -> pd.DataFrame:
    """How a part was recorded is its own matter."""
    columns: dict[str, dict[str, pd.Series]] = {}
    spelling: dict[str, str] = {}
    for name, table in tables.items():
        for column, values in table.items():
            own = f"{column} ({name})" if name and column in HOW_RECORDED else str(column)
            columns.setdefault(spelling.setdefault(own.casefold(), own), {})[name] = values
    found = {column: _agreed(column, said).reindex(subjects) for column, said in columns.items()}
    for column, values in found.items():
        if meaning_of(column) == Meaning.SEX and len(columns[column]) > 1:
            initials = values.astype("str").str[0].str.lower()
            found[column] = values.groupby(initials).transform("first")
    return pd.DataFrame(found, pd.Index(subjects))


def _groups(parts: Parts, subjects: np.ndarray) -> np.ndarray | None:
    said = {n: _of_people(p, p.groups) for n, p in parts.items() if p.groups is not None}
    if not said:
        return None
    groups = _agreed("group", said).reindex(subjects)
    if len(lacking := subjects[groups.isna()]):
        raise UserError(
            f"No group is known of {counted(len(lacking), 'subject')} ({listed(lacking)}), who "
            f"are not in {listed(said)}. Set data.group in their part too."
        )
    return groups.to_numpy(dtype=object)


def _uses(parts: Parts) -> dict[str, Use]:
    """A column that another part uses otherwise is named for its own."""
    found: dict[str, Use] = {}
    for name, part in parts.items():
        for column, use in part.uses.items():
            found[column if found.get(column, use) == use else f"{column} ({name})"] = use
    return found


def _unlabelled(parts: Parts, subjects: np.ndarray) -> dict[str, str]:
    """The parts that have labels stand as the table of labels, which may lack people."""
    labelled = [part for part in parts.values() if any(part.labels)]
    said = dict.fromkeys(subjects, NOT_LISTED) if labelled else {}
    for part in labelled or parts.values():
        said |= part.unlabelled
    return {name: said[name] for name in subjects if name in said}


def _repairs(parts: Parts) -> dict[str, Repairs]:
    found: dict[str, Repairs] = {}
    for name, part in parts.items():
        for subject, own in part.repairs.items():
            said, _, share = found.get(subject, Repairs((), {}, 0))
            said += tuple(f"{name}: {each}" if name else each for each in own.sentences)
            found[subject] = Repairs(said, {}, max(share, own.share))
    return found
