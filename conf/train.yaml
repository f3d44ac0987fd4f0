defaults:
  - _self_
  - data: sca2
  - split: holdout
  - scheme: multiclass
  - model: cnn_lstm
  - decision: vote
  - trainer: default
  - tracking: local

estimator: classifier # or regressor, for the score that data.target names; or norms
method: null # the primary method's name; null is MODEL_DECISION, or what `names` calls that
names: {} # an experiment's own names for methods, by MODEL_DECISION
mc_dropout: true # false asks a network once, with dropout off
baselines: {} # further methods on the same split; baselines.NAME=null leaves one out
seed: 0 # repeat r is seeded with seed + r
repeats: 1 # how often all is trained and tested anew; k-fold deals new folds each time
inner_folds: 5 # for out-of-fold predictions within the training subjects
coverage: 0.9 # of the prediction sets, for each class, or of the intervals; null makes none
calibrate: true # scale the probabilities, so that the method is as often right as it is sure
positive: null # the class that sensitivity is about; of two, null takes the one that is no control
sensitivity: null # such as 0.9: cut the positive class's probability so that this share is found
threshold: null # such as 0.3: or cut it at this probability
prevalence: null # such as 0.05: how common the positive class is where the model will be used
scale: null # the lowest and the highest possible score, as [0,40], at which intervals end
control: null # for norms, the controls' class; null takes the one that is plainly named so
adjust: true # norms allow for age and sex, where they are among the covariates
check_input: true # treat what is implausible as missing, and give no answer that rests on it
class_names: {} # full names for reasons and pages, as +class_names.hd=Huntington
modalities: {} # settings that differ for a modality, as +modalities.gait.model=cnn_lstm
permutations: 0 # runs on shuffled labels, for a p-value
learning_curve: false # true also trains on fewer subjects; or list their shares, as [0.3,0.6]
published: null # a paper's figures, for the report to set beside ours
searched_on: [] # a sweep's best config notes here who must not be tested on
output_dir: null # null makes a new folder under outputs/
workers:
  _target_: neurodx.execution.workers.Workers
  processes: null # null is one a core
  cluster: null # a Dask scheduler, as tcp://HOST:PORT or tls://HOST:PORT
