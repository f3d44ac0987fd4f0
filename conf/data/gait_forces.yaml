# The force, or a foot switch, under each foot: a folder with a file per walk, or one table.
_target_: neurodx.data.gait.forces.ForceReader
source: simulated # or a path; published is the raw records of the database at `address`

# The signals
left: [] # the left foot's column, or a list of sensors to add up; empty finds it by its name
right: [] # the same for the right foot
time: null # the column of time stamps, if it is not called time, t or timestamp
rate: null # Hz, for files that have no time column and state no rate
columns: [] # names for files without a header; 2, 3 or 19 columns need none
skip: [] # files or subfolders to leave out; wildcards are allowed
always_skip: [] # those that a published set must do without; data.skip adds to them
missing: [] # further marks for a lost sample
decimal: null # point or comma, where a number such as 1,234 could be either

# Whose each walk is, as for data=table
subject: subject
label: label
labels: null
recording: null
group: null
target: null
when: null
modality: null
pattern: null
naming: (?P<control>control)|(?P<als>als)|(?P<hd>hunt|hd)|(?P<pd>park|pd)
distinct: false
label_changes: refuse
date_order: null
where: null
classes: null
describe: []
covariates: [] # empty takes age, sex, height and weight, where they are given

# The strides, as for data=gait
clean: true # let one foot stand in for a dead sensor, and drop turns
elapsed_time: false # learn from the clock too
ignore: [] # features to leave out
seed: 0 # of the simulated cohort
subjects: 40 # in the simulated cohort
address: https://physionet.org/files/gaitndd/1.0.0
cache: null # where downloads are kept; null is the user's cache folder
