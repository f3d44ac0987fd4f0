# The SCA2 paper's CNN-LSTM with Monte Carlo dropout.
_target_: neurodx.models.network.MCDropoutClassifier
max_epochs: ${trainer.max_epochs}
accelerator: ${trainer.accelerator}
passes: 500
batch_size: 32
learning_rate: 0.001
dropout: 0.5
filters: 128
units: 100
patience: null # epochs without gain, on subjects set aside from training, before it stops
class_weight: null # or balanced
scaling: standard # or rank, which no outlier can stretch
noise: 0.0 # in training, the SD of a random shift of each scaled channel
view: # how time steps are cut up; waveforms are taken as they are
  _target_: neurodx.views.segments.Windows
  length: 32
  step: 8
