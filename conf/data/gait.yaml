# Stride series, as in PhysioNet's Gait in Neurodegenerative Disease Database.
_target_: neurodx.data.gait.GaitReader
source: simulated # or published, or a folder, a zip or a table
clean: true # repair faulty foot switches, and drop turns and stops
elapsed_time: false # learn from the clock too, as the PS-Merge paper does
ignore: [] # features to leave out
seed: 0 # of the simulated cohort
subjects: 40 # in the simulated cohort
address: https://physionet.org/files/gaitndd/1.0.0 # where `published` is downloaded from
cache: null # where downloads are kept; null is the user's cache folder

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
covariates: [] # beside age, sex, height and weight
missing: []
decimal: null
