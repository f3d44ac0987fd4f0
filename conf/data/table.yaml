# Your own cohort: a table with a row per segment, or a folder with a file per subject.
_target_: neurodx.data.table.TableReader
source: simulated # or the path of a file or a folder

subject: subject # the column that says whose each row is
label: label # the column that holds the diagnosis
labels: null # the path of a second table with a row per subject, if the labels are there
covariates: [] # columns kept for reports, and not learned from
ignore: [] # columns to drop
keep: [] # features that would be taken for an identifier, a date, a row counter or a clock
rows: auto # what a row is: waveform or step; auto takes numbered columns for a waveform
decimal: null # point or comma; needed only where a number such as 1,234 could be either
