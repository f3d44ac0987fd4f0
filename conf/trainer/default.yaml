max_epochs: 30
accelerator: auto # a GPU where there is one; or cpu, gpu
