"""Codes such as -999 in the rows of new people, which training never had cause to declare."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from neurodx.data.cohort import Cohort, Repairs
from neurodx.data.files.codes import USUAL_CODES, codes_in
from neurodx.text.wording import counted, figure, listed

_PLAIN_CODES = USUAL_CODES[np.abs(USUAL_CODES) >= 99]


def codes_as_gaps(cohort: Cohort, real: Collection[str]) -> Cohort:
    """Each person is judged by their own values alone. The columns in `real` hold no codes."""
    rows, columns = np.nonzero(np.isin(cohort.values, _PLAIN_CODES))
    if not len(rows):
        return cohort
    mended = replace(cohort, values=cohort.values.copy())
    people, said = mended.by_subject(), dict[str, tuple[str, ...]]()
    for person, column in np.unique([cohort.owners[rows], columns], axis=1).T:
        values, name = people[person][:, column], cohort.features[column]
        codes = np.intersect1d(codes_in(values), _PLAIN_CODES)
        if name not in real and (coded := np.isin(values, codes)).any():
            values[coded] = np.nan
            sentence = (
                f"In {counted(coded.sum(), 'row')}, {name} is {listed(map(figure, codes))}, "
                "which was taken as a code for a missing value."
            )
            subject = cohort.subjects[person]
            said[subject] = (*said.get(subject, ()), sentence)
    notes = [f"Took a code such as -999 as missing, for {listed(said)}."] if said else []
    repairs = {subject: Repairs(sentences, {}) for subject, sentences in said.items()}
    return replace(mended, notes=(*cohort.notes, *notes), repairs=repairs)
