"""What was read, beside the paper's description of the same set."""

import numpy as np

from neurodx.data.cohort import Cohort

# Saccades per register in its Table 1: mean, standard deviation, fewest, most.
TABLE_1 = {
    "control": (78.3, 21.6, 38, 169),
    "presymptomatic": (76.7, 25, 28, 172),
    "sick": (54, 49, 6, 172),
}


def beside_the_paper(cohort: Cohort) -> list[str]:
    saccades, samples = cohort.values.shape
    low, high = np.fmin.reduce(cohort.values, None), np.fmax.reduce(cohort.values, None)
    lines = [
        f"Found {len(cohort)} registers and {saccades} saccades of {samples} samples in "
        f"[{low:.3g}, {high:.3g}]; the paper has 85, 5953 and 192 in [-0.5, 0.5]."
    ]
    for name in cohort.classes:
        counts = cohort.counts[cohort.labels == name]
        spread = counts.std(ddof=1) if len(counts) > 1 else 0
        here, there = (
            "{:.1f} ± {:.1f} ({}–{})".format(*figures)
            for figures in ((counts.mean(), spread, counts.min(), counts.max()), TABLE_1[name])
        )
        lines.append(f"Saccades per {name} register: {here}; the paper's Table 1 has {there}.")
    return lines
