# Registers of saccades, as in the SCA2 paper.
_target_: neurodx.data.sca2.Sca2Reader
source: simulated # or published, or a folder, an archive or a table
seed: 0 # of the simulated cohort
subjects: 85 # in the simulated cohort
address: https://api.figshare.com/v2 # where `published` is downloaded from
cache: null # where downloads are kept; null is the user's cache folder
pattern: null # finds subject, label, recording or group in the name of a file or a register
distinct: false # true: names that look like takes of one person are other people
