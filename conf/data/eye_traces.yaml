# Raw eye recordings, a file each, cut into saccades of 192 samples.
_target_: neurodx.data.traces.TraceReader
source: simulated # the simulated SCA2 saccades; or a folder of recordings
rate: null # Hz, for files without a time column
time: null # the time column, if it is not named time, t or timestamp
angle: [] # the one or two columns in degrees, if they are not named angle, or x and y
labels: null # a table with the columns subject and label; else labels.csv, or names and folders
decimal: null # point or comma, where a number such as 1,234 leaves it open
