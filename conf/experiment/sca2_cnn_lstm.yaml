# @package _global_
# the SCA2 paper's first baseline: the network with dropout off, and a majority vote
names: {cnn_lstm_vote: cnn_lstm}
mc_dropout: false
repeats: 10
split:
  validation: 0.4
