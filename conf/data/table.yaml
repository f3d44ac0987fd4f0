# Your own cohort: a table with a row per segment, or a folder with a file per subject.
_target_: neurodx.data.table.TableReader
source: simulated # or the path of a file or a folder

# Whose each row is
subject: subject # the column that names the person
one_row_each: false # true: in a file with no such column, each row is another person
label: label # the column that holds the diagnosis, if there is one; null reads no labels
labels: null # a second table with a row per subject, or per subject and visit, for any of these
recording: null # the column that parts one person's visits, walks or trials
group: null # the column of a family or site, whose people stay on one side of every split
target: null # the column of a score, which may differ between a person's recordings
when: null # the column of a recording's date, or of a number whose name gives its unit
modality: null # the column that names the kind of recording, such as a usual or a dual-task walk
pattern: null # a regular expression that finds any of these in a name, as (?P<subject>.+)_
naming: null # a published set's words for each class, in labels, folders and names such as hunt20
distinct: false # true: names that look like takes of one person (P01_1, P01_2) are other people
label_changes: refuse # or first, or last: the label of a person whose diagnosis changed

# Whom to use
where: null # the rows or files to keep, as {task: [usual, fast], age: {min: 50}, site: {not: north}}
classes: null # the classes to keep and join, as [control, {patient: [pd, msa]}]; {Co: control} renames

# What is learned from; * and ? are wildcards in features, keep and ignore
features: [] # the only columns to learn from; empty means every measurement
keep: [] # columns to learn from, though they would be left out: age, sex, a counter
ignore: [] # columns to drop
covariates: [] # further columns to check and never learn from; a subject's first value counts
describe: [] # columns for the table of participants only: neither learned from nor checked
rows: auto # what a row is: waveform or step; auto takes numbered columns that make a curve

# How values are written
missing: [] # further marks for a missing value, as [-999], or ["speed:99"] for one column
mend_codes: true # in new people, take a plain code such as -999 as missing, and say so
at_limit: false # true: take a value past a limit of measurement, such as >1700 or <0.5, as that limit
decimal: null # point or comma; needed only where a number such as 1,234 could be either
date_order: null # dmy or mdy; needed only where a date such as 01/02/2024 could be either

# Files and signals
columns: [] # names for files without a header; for files of several widths, a list of such lists
skip: [] # files or subfolders to leave out; wildcards are allowed
time: null # the column of time stamps, if it is not called time, t or timestamp
rate: null # Hz that all recordings are brought to, and of files that give none; null is the lowest
units: null # of columns whose files give none, such as {time: ms, force: N}
