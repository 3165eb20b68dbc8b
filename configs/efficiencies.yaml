# Written by `scripts/benchmark plan-fit`. search/estimate/efficiencies.h explains the keys.
# They are fitted to runs that IBM, MosaicML, the NeuSight authors and Ross Wightman published.
efficiencies:
  plain_product: 0.860685
  tensor_product: 1.14032
  convolution: 1.04933
  attention: 0.398499
  misaligned: 0.563489
  grouped: 0.314574
  depthwise: 0.0394067
  depthwise_last: 0.0814491
  plain_reuse: 66.2572
  tensor_reuse: 386.093
  tiles_to_fill: 0.654615
  product_bandwidth: 0.61044
  reordering: 0.674156
  elementwise: 0.835656
  irregular: 0.810057
  reduction: 0.93758
  batch_norm: 0.43063
  batch_norm_last: 0.543806
  pooling: 0.293765
  kernel_seconds: 3.91565e-06
  launch_seconds: 1.00225e-05
  link: 0.684249
  network: 0.673586
  contention: 0.322369

# What the same fit missed by on models and GPUs that it had not seen.
errors:
  convolutional: 0.297639
  other: 0.157831
  new_gpu: 0.194787
  peak: 0.305161
  convolutional_gpus: [rtx3090]
  other_gpus: ["a100-40gb", "a100-80gb", "a100-80gb-pcie", h100, l4, "v100-32gb-pcie"]
