# Written by `scripts/benchmark plan-fit`. search/estimate/efficiencies.h explains the keys.
# They are fitted to runs that IBM, MosaicML, the NeuSight authors and Ross Wightman published.
efficiencies:
  plain_product: 0.861009
  tensor_product: 1.13949
  convolution: 1.05583
  attention: 0.398769
  misaligned: 0.566397
  grouped: 0.313196
  depthwise: 0.0394659
  depthwise_last: 0.0802655
  plain_reuse: 65.7372
  tensor_reuse: 385.579
  tiles_to_fill: 0.655806
  product_bandwidth: 0.617624
  reordering: 0.669215
  elementwise: 0.838795
  irregular: 0.810968
  reduction: 0.939845
  batch_norm: 0.432135
  batch_norm_last: 0.549595
  pooling: 0.287469
  kernel_seconds: 3.84932e-06
  launch_seconds: 1.00137e-05
  link: 0.684242
  network: 0.673732
  contention: 0.322008

# What the same fit missed by on models and GPUs that it had not seen.
errors:
  convolutional: 0.287986
  other: 0.157587
  new_gpu: 0.194778
  peak: 0.305161
  convolutional_gpus: [rtx3090]
  other_gpus: ["a100-40gb", "a100-80gb", "a100-80gb-pcie", h100, l4, "v100-32gb-pcie"]
