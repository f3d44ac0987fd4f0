# For a score: the Monte Carlo dropout network with a numeric head, on frames of any series.
_target_: neurodx.models.network.MCDropoutRegressor
max_epochs: ${trainer.max_epochs} # follows the trainer
accelerator: ${trainer.accelerator} # follows the trainer
passes: 100 # the dropout masks that an estimate is averaged over
batch_size: 32 # segments in a training step
learning_rate: 0.002 # of Adam
dropout: 0.5 # the share of the LSTM's outputs that a pass switches off
filters: 48 # in each convolution
units: 48 # in the LSTM
patience: null # epochs without gain, on subjects set aside from training, before it stops
scaling: rank # or standard
noise: 1.0 # in training, the SD of a random shift of each scaled channel
view:
  _target_: neurodx.views.frames.Frames
