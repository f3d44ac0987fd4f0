# PhysioNet's Gait in Parkinson's Disease database, as published. Set data.source to its folder.
defaults:
  - gait_forces
  - _self_

source: published
address: https://physionet.org/files/gaitpdb/1.0.0

# GaPt03_02 is the study Ga, a patient, person 03, walk 02.
pattern: (?P<subject>[A-Z][a-z](?P<label>Co|Pt)[0-9]+)_(?P<recording>[0-9]+)
naming: (?P<control>control|co)|(?P<pd>park|pd|pt)
labels: demographics.txt # in that folder, or beside it
subject: ID
covariates: [Age, Gender, Study] # data.group=Study keeps each study on one side of a split

# Two recordings are each filed under two people, and nothing tells whose they are.
always_skip: [format.txt, demographics.xls, JuCo26_01, JuPt01_01, GaPt17_02, GaPt18_01]
