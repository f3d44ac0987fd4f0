# Registers of saccades, as in the SCA2 paper.
_target_: neurodx.data.sca2.Sca2Reader
source: simulated # or published, or a folder, an archive or a table
seed: 0 # of the simulated cohort
subjects: 85 # in the simulated cohort
address: https://api.figshare.com/v2 # where `published` is downloaded from
cache: null # where downloads are kept; null is the user's cache folder

# Whose each register is, as for data=table
subject: subject
label: label
labels: null
recording: null
group: null
target: null
when: null
modality: null
pattern: null
naming: (?P<control>c|control(s|es)?|healthy)|(?P<presymptomatic>p|pre[-_ ]?(symptomatic|sintom[aá]tico)s?)|(?P<sick>s|sick|enfermos?)
distinct: false
label_changes: refuse
date_order: null
where: null
classes: null
describe: []
covariates: []
missing: []
decimal: null
