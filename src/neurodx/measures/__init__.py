"""Each recording's measures; which differ between classes, which are reliable, and which change.

With `data.modality` each table also has that column, and each modality is analysed apart. A table
that the data do not allow has no rows. `low` and `high` are the ends of a 95% interval.

Files
-----
table.csv, units.csv
    A row for each recording, with its covariates, measures and repairs; and each measure's unit.
differences.csv
    Each class (`label`) less the `reference`: means, SDs, Hedges' `g`, Welch's `p_value` and
    Holm's `p_corrected`. Columns that end in `_adjusted` allow for the covariates.
reliability.csv, reliability_by_class.csv
    `icc`, `sem`, `mdc`, and `learning`: the second value less the first. `over` says what was
    repeated: `recordings`, `days`, or `visits` too far apart for a retest.
change.csv
    Each class's `slope` per year, `srm` and `people_per_arm`, by `rank`. A score has no rank.
endpoints.csv
    Each class's best measure. `_expected` allows for having picked it, and `_at_worst` is a
    95% bound that holds for all measures at once.
report.html, figures/, metrics.json, config.yaml, run.json
    The report and its figures; the main numbers; the settings; and what `neurodx log` needs.
"""
