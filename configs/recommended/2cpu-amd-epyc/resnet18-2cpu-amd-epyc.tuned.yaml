# Tuned by autotune. Best: 92.9 samples/s, a tie with the baseline (95%: 0.70x to 1.72x)
format: 1

# The settings to train with. You may edit them; the rest is the record.
config:
  batch_size: 32
  accumulation: 1
  replicas: 1
  threads: 2
  strategy: replicated
  precision: fp32
  layout: contiguous
  allocator: retain

# What was tuned, and where.
workload:
  model: resnet18
  classes: 1000
  image_size: 64
  optimizer: sgd
hardware:
  device: cpu
  host: vm
  cpu_model: "AMD EPYC"
  cpus: 2
  cores: 2
  memory_bytes: 25273536512
  free_memory_bytes: 24747651072
  gpus: []
  versions: {autotune: "0.1.0", kernel: "7.3.0-fc-v793", libc: "2.36", torch: "2.13.0"}

# Times are in seconds for an optimizer step; intervals are 95%.
best:
  config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
  status: ok
  samples_per_second: 92.8663
  interval: [74.0339, 116.489]
  step_seconds: 0.344581
  input_seconds: 0
  compute_seconds: 0.335555
  sync_seconds: 0
  update_seconds: 0.00902657
  memory_bytes: 408854528
  host_memory_bytes: 408854528
  wall_seconds: 9.2369
baseline:
  config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
  status: ok
  samples_per_second: 84.7415
  interval: [67.2415, 106.796]
  step_seconds: 0.377619
  input_seconds: 0
  compute_seconds: 0.365148
  sync_seconds: 0
  update_seconds: 0.0124709
  memory_bytes: 415617024
  host_memory_bytes: 415617024
  wall_seconds: 9.56153
  assumed: [batch_size, accumulation, replicas, threads, strategy, precision, layout, allocator]
confirmed: true
speedup:
  ratio: 1.09588
  interval: [0.699992, 1.71566]
reason: "Of 11 configs probed, no other that fits was shown to be faster."
scaling:
  weak:
    - replicas: 1
      config: {batch_size: 16, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
      samples_per_second: 50.4568
      speedup: 1
      efficiency: 1
      measured: true
    - replicas: 2
      config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
      samples_per_second: 94.043
      speedup: 1.86383
      efficiency: 0.931916
      measured: true
  strong:
    - replicas: 1
      config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
      samples_per_second: 52.7242
      speedup: 1
      efficiency: 1
      measured: true
    - replicas: 2
      config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
      samples_per_second: 94.043
      speedup: 1.78368
      efficiency: 0.891839
      measured: true
findings:
  - kind: no_gain
    message: "No gain is claimed: 1.10x (95%: 0.70 to 1.72) cannot be told from noise. About 39 rounds would settle it: repeat this command with --budget 5m --confirm-rounds 39."
  - kind: noisy
    message: "The 92.9 samples/s could be anything from 74.0 to 116. Other work on this host, or steps of uneven size, blur it. Use a quieter host, or more time: a larger --budget, --rounds or --soak."
  - kind: synthetic_data
    message: "The data were synthetic, so input was not measured. Real training is this fast only if loading keeps up."
stopped: converged
wall_seconds: 55.9733
planning_seconds: 0.0545924
memory_limit_bytes: 23510268518
surrogate:
  leave_one_out_error: 0.257907

# Every config that the search tried.
probes:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 67.3829
    interval: [59.1487, 76.7635]
    step_seconds: 0.474898
    input_seconds: 0
    compute_seconds: 0.463367
    sync_seconds: 0
    update_seconds: 0.0115306
    memory_bytes: 415199232
    host_memory_bytes: 415199232
    wall_seconds: 2.51528
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 70.7941
    interval: [67.2784, 74.4935]
    step_seconds: 0.452015
    input_seconds: 0
    compute_seconds: 0.412337
    sync_seconds: 0.0262386
    update_seconds: 0.0134396
    memory_bytes: 819040256
    host_memory_bytes: 819040256
    wall_seconds: 3.50925
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 94.043
    interval: [91.7628, 96.3798]
    step_seconds: 0.34027
    input_seconds: 0
    compute_seconds: 0.304069
    sync_seconds: 0.023751
    update_seconds: 0.0124498
    memory_bytes: 734437376
    host_memory_bytes: 734437376
    wall_seconds: 2.42738
  - config: {batch_size: 2, accumulation: 8, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 48.4926
    step_seconds: 0.659895
    input_seconds: 0
    compute_seconds: 0.616924
    sync_seconds: 0.0306695
    update_seconds: 0.0123016
    memory_bytes: 694222848
    host_memory_bytes: 694222848
    wall_seconds: 1.36317
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: sharded, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 85.8209
    interval: [80.2397, 91.7903]
    step_seconds: 0.37287
    input_seconds: 0
    compute_seconds: 0.298527
    sync_seconds: 0.0609408
    update_seconds: 0.0134014
    memory_bytes: 600457216
    host_memory_bytes: 600457216
    wall_seconds: 1.96444
  - config: {batch_size: 16, accumulation: 2, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 94.2279
    interval: [90.2726, 98.3566]
    step_seconds: 0.339602
    input_seconds: 0
    compute_seconds: 0.333115
    sync_seconds: 0
    update_seconds: 0.00648653
    memory_bytes: 378232832
    host_memory_bytes: 378232832
    wall_seconds: 1.99456
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 99.829
    interval: [93.8053, 106.24]
    step_seconds: 0.320548
    input_seconds: 0
    compute_seconds: 0.313089
    sync_seconds: 0
    update_seconds: 0.00745892
    memory_bytes: 407535616
    host_memory_bytes: 407535616
    wall_seconds: 2.09127
  - config: {batch_size: 8, accumulation: 4, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 54.8394
    step_seconds: 0.583522
    input_seconds: 0
    compute_seconds: 0.574677
    sync_seconds: 0
    update_seconds: 0.00884491
    memory_bytes: 361148416
    host_memory_bytes: 361148416
    wall_seconds: 1.30028
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 76.2082
    interval: [57.0745, 101.756]
    step_seconds: 0.419902
    input_seconds: 0
    compute_seconds: 0.37634
    sync_seconds: 0.0234733
    update_seconds: 0.0200894
    memory_bytes: 737722368
    host_memory_bytes: 737722368
    wall_seconds: 1.85009
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 83.7284
    interval: [47.1691, 148.624]
    step_seconds: 0.382188
    input_seconds: 0
    compute_seconds: 0.373941
    sync_seconds: 0
    update_seconds: 0.0082471
    memory_bytes: 418500608
    host_memory_bytes: 418500608
    wall_seconds: 2.01969
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: parameter_server, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 82.6255
    interval: [76.494, 89.2485]
    step_seconds: 0.38729
    input_seconds: 0
    compute_seconds: 0.298652
    sync_seconds: 0.0653186
    update_seconds: 0.0233194
    memory_bytes: 600936448
    host_memory_bytes: 600936448
    wall_seconds: 2.29006

# The finalists and the baseline, timed again in turns.
confirmation:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 98.8519
    interval: [94.7693, 103.11]
    step_seconds: 0.323717
    input_seconds: 0
    compute_seconds: 0.314715
    sync_seconds: 0
    update_seconds: 0.00900182
    memory_bytes: 400998400
    host_memory_bytes: 400998400
    wall_seconds: 2.65655
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 96.8495
    interval: [88.1363, 106.424]
    step_seconds: 0.33041
    input_seconds: 0
    compute_seconds: 0.320594
    sync_seconds: 0
    update_seconds: 0.00981547
    memory_bytes: 408809472
    host_memory_bytes: 408809472
    wall_seconds: 2.07302
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 82.3714
    interval: [76.6399, 88.5315]
    step_seconds: 0.388484
    input_seconds: 0
    compute_seconds: 0.344768
    sync_seconds: 0.0235041
    update_seconds: 0.0202121
    memory_bytes: 735031296
    host_memory_bytes: 735031296
    wall_seconds: 2.15373
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 64.4261
    interval: [56.4898, 73.4774]
    step_seconds: 0.496693
    input_seconds: 0
    compute_seconds: 0.447839
    sync_seconds: 0.0318751
    update_seconds: 0.0169787
    memory_bytes: 774144000
    host_memory_bytes: 774144000
    wall_seconds: 2.63458
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 75.1636
    interval: [72.7993, 77.6047]
    step_seconds: 0.425738
    input_seconds: 0
    compute_seconds: 0.415811
    sync_seconds: 0
    update_seconds: 0.00992724
    memory_bytes: 408813568
    host_memory_bytes: 408813568
    wall_seconds: 2.20568
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 84.894
    interval: [74.5731, 96.6432]
    step_seconds: 0.376941
    input_seconds: 0
    compute_seconds: 0.366364
    sync_seconds: 0
    update_seconds: 0.0105771
    memory_bytes: 415604736
    host_memory_bytes: 415604736
    wall_seconds: 2.25402
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 88.149
    interval: [80.9729, 95.9611]
    step_seconds: 0.363022
    input_seconds: 0
    compute_seconds: 0.347993
    sync_seconds: 0
    update_seconds: 0.0150286
    memory_bytes: 401031168
    host_memory_bytes: 401031168
    wall_seconds: 2.1109
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 101.137
    interval: [93.7413, 109.117]
    step_seconds: 0.316401
    input_seconds: 0
    compute_seconds: 0.308723
    sync_seconds: 0
    update_seconds: 0.00767862
    memory_bytes: 408854528
    host_memory_bytes: 408854528
    wall_seconds: 2.56091
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 63.3338
    interval: [44.5013, 90.1361]
    step_seconds: 0.505259
    input_seconds: 0
    compute_seconds: 0.453644
    sync_seconds: 0.0301783
    update_seconds: 0.0214369
    memory_bytes: 749412352
    host_memory_bytes: 749412352
    wall_seconds: 2.03331
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 80.7285
    interval: [73.0465, 89.2184]
    step_seconds: 0.39639
    input_seconds: 0
    compute_seconds: 0.357144
    sync_seconds: 0.021075
    update_seconds: 0.0181718
    memory_bytes: 752857088
    host_memory_bytes: 752857088
    wall_seconds: 2.1572
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 101.022
    interval: [95.4639, 106.904]
    step_seconds: 0.316763
    input_seconds: 0
    compute_seconds: 0.308055
    sync_seconds: 0
    update_seconds: 0.00870773
    memory_bytes: 408793088
    host_memory_bytes: 408793088
    wall_seconds: 2.39729
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 69.7116
    interval: [60.2157, 80.705]
    step_seconds: 0.459034
    input_seconds: 0
    compute_seconds: 0.443044
    sync_seconds: 0
    update_seconds: 0.01599
    memory_bytes: 415617024
    host_memory_bytes: 415617024
    wall_seconds: 2.54006
