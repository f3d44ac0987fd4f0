# Raw eye recordings, cut into saccades of 192 samples.
_target_: neurodx.data.traces.TraceReader
source: simulated # the simulated SCA2 saccades; or a recording, or a folder of them

# The samples
rate: null # Hz, for files without a time column
time: null # the time column, if its name is not a usual one
angle: [] # the one or two columns of the gaze, if their names are not usual ones
stimulus: [] # those of the stimulus's position, or its trial variables, if not called target or stimulus
onset: [] # the messages that mark its onset, for latency, if not usual ones such as TARGET_ONSET
min_confidence: 0.6 # a sample with less is lost, where the file has a confidence column
finder: 3 # 1 and 2 are the saccade finders of neurodx 0.1 and 0.2, which their models go on using

# Gaze in pixels, or in fractions of the screen
pixels_per_degree: null # or give the three below, where the files do not state them
screen_px: [] # the screen's width and height, as in [1920,1080]
screen_cm: [] # width and height of the picture
distance_cm: null # from the eye to the middle of the screen

# Whose each recording is, as for data=table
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
covariates: [] # columns such as age, which are checked and never learned from

# The files
columns: [] # names for files without a header
skip: [] # files and folders to pass over; wildcards are allowed
missing: [] # further marks for a lost sample or a missing covariate, such as [-1]
decimal: null # point or comma, where a number such as 1,234 leaves it open
