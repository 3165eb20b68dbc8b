# A faster way to do the same training: the global batch stays 64, and the gain is over today's run.
model: mobilenet_v2
image_size: 128
global_batch: 64
baseline:
  batch_size: 64
budget: 2m
