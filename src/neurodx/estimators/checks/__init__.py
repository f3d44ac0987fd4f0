"""Whether new people are like the training subjects, one by one and as a batch."""
