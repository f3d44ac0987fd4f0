max_epochs: 30 # how often a network goes through its training data
accelerator: auto # a GPU where there is one; or cpu, gpu
