# The SCA2 paper's CNN-LSTM with Monte Carlo dropout.
_target_: neurodx.models.network.MCDropoutClassifier
max_epochs: ${trainer.max_epochs} # follows the trainer
accelerator: ${trainer.accelerator} # follows the trainer
passes: 500 # the dropout masks that a prediction is averaged over
batch_size: 32 # segments in a training step
learning_rate: 0.001 # of Adam
dropout: 0.5 # the share of the LSTM's outputs that a pass switches off
filters: 128 # in each convolution
units: 100 # in the LSTM
patience: null # epochs without gain, on subjects set aside from training, before it stops
class_weight: null # balanced makes all classes count alike; null does not
scaling: standard # or rank, which no outlier can stretch
noise: 0.0 # in training, the SD of a random shift of each scaled channel
view: # how time steps are cut up; waveforms are taken as they are
  _target_: neurodx.views.segments.Windows
  length: 32 # rows in a window
  step: 8 # rows from one window to the next
