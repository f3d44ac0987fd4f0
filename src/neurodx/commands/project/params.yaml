# What the DVC stages pass on. Every other setting lives in conf/.
data: table # how the cohort is read: a file of conf/data, such as table or gait
cohort:
  # Your file or folder, such as data/cohort.csv; or conf/source/published
  source: conf/source/simulated
trial: {years: 1, slowing: 0.5, power: 0.8} # that the stage `measure` sizes, where visits have dates
train:
  experiments: [table_best, table_psmerge] # files of conf/experiment
split: kfold # the same for all experiments, so that they are compared person by person
repeats: 1
seed: 0
# How the models answer. null leaves each to the experiment.
positive: null # the class that the next three are about; of two, the one that is no control
sensitivity: null # such as 0.9
threshold: null
prevalence: null
coverage: null # of the prediction sets or intervals
outside: [] # cohorts that each model is then tested on, as [{source: data/other_site.csv}]
