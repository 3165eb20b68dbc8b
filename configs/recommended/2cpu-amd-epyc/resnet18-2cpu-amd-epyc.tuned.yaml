# Tuned by autotune. Best: 92.8 samples/s, a tie with the baseline (95%: 0.88x to 1.51x)
format: 1

# The settings to train with. You may edit them; the rest is the record.
config:
  batch_size: 32
  accumulation: 1
  replicas: 1
  threads: 2
  strategy: replicated
  precision: fp32
  layout: channels_last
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
  free_memory_bytes: 24777302016
  gpus: []
  versions: {autotune: "0.1.0", kernel: "7.3.0-fc-v793", libc: "2.36", torch: "2.13.0"}

# Times are in seconds for an optimizer step; intervals are 95%.
best:
  config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
  status: ok
  samples_per_second: 92.8482
  interval: [79.5994, 108.302]
  step_seconds: 0.344649
  input_seconds: 0
  compute_seconds: 0.336902
  sync_seconds: 0
  update_seconds: 0.00774703
  memory_bytes: 428388352
  host_memory_bytes: 428388352
  wall_seconds: 11.6121
baseline:
  config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
  status: ok
  samples_per_second: 80.3675
  interval: [69.3039, 93.1974]
  step_seconds: 0.398171
  input_seconds: 0
  compute_seconds: 0.386613
  sync_seconds: 0
  update_seconds: 0.0115582
  memory_bytes: 416018432
  host_memory_bytes: 416018432
  wall_seconds: 11.5954
  assumed: [batch_size, accumulation, replicas, threads, strategy, precision, layout, allocator]
confirmed: true
speedup:
  ratio: 1.15529
  interval: [0.882405, 1.51258]
reason: "Of 10 configs probed, no other that fits was shown to be faster."
scaling:
  weak:
    - replicas: 1
      config: {batch_size: 16, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
      samples_per_second: 47.0634
      speedup: 1
      efficiency: 1
      measured: true
    - replicas: 2
      config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
      samples_per_second: 82.2053
      speedup: 1.74669
      efficiency: 0.873346
      measured: true
  strong:
    - replicas: 1
      config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
      samples_per_second: 50.201
      speedup: 1
      efficiency: 1
      measured: true
    - replicas: 2
      config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
      samples_per_second: 82.2053
      speedup: 1.63752
      efficiency: 0.818761
      measured: true
findings:
  - kind: no_gain
    message: "No gain is claimed: 1.16x (95%: 0.88 to 1.51) cannot be told from noise. About 12 rounds would settle it: repeat this command with --budget 2m --confirm-rounds 12."
  - kind: noisy
    message: "The 92.8 samples/s could be anything from 79.6 to 108. Other work on this host, or steps of uneven size, blur it. Use a quieter host, or more time: a larger --budget, --rounds or --soak."
  - kind: synthetic_data
    message: "The data were synthetic, so input was not measured. Real training is this fast only if loading keeps up."
stopped: converged
wall_seconds: 56.9294
planning_seconds: 0.0427055
memory_limit_bytes: 23538436915
surrogate:
  leave_one_out_error: 0.149235

# Every config that the search tried.
probes:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 96.7393
    interval: [92.2345, 101.464]
    step_seconds: 0.330786
    input_seconds: 0
    compute_seconds: 0.320683
    sync_seconds: 0
    update_seconds: 0.0101025
    memory_bytes: 405344256
    host_memory_bytes: 405344256
    wall_seconds: 1.76542
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 82.2053
    interval: [77.5895, 87.0956]
    step_seconds: 0.389269
    input_seconds: 0
    compute_seconds: 0.352429
    sync_seconds: 0.0199433
    update_seconds: 0.0168968
    memory_bytes: 799473664
    host_memory_bytes: 799473664
    wall_seconds: 2.55475
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 63.9909
    interval: [55.7384, 73.4653]
    step_seconds: 0.500071
    input_seconds: 0
    compute_seconds: 0.458401
    sync_seconds: 0.021251
    update_seconds: 0.0204188
    memory_bytes: 763150336
    host_memory_bytes: 763150336
    wall_seconds: 2.06622
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: default}
    status: ok
    samples_per_second: 84.8606
    interval: [82.9918, 86.7716]
    step_seconds: 0.377089
    input_seconds: 0
    compute_seconds: 0.363454
    sync_seconds: 0
    update_seconds: 0.0136349
    memory_bytes: 407531520
    host_memory_bytes: 407531520
    wall_seconds: 2.0091
  - config: {batch_size: 4, accumulation: 8, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: default}
    status: ok
    samples_per_second: 21.861
    step_seconds: 1.46379
    input_seconds: 0
    compute_seconds: 1.45287
    sync_seconds: 0
    update_seconds: 0.0109236
    memory_bytes: 365428736
    host_memory_bytes: 365428736
    wall_seconds: 2.28763
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 80.2251
    step_seconds: 0.398878
    input_seconds: 0
    compute_seconds: 0.388501
    sync_seconds: 0
    update_seconds: 0.0103763
    memory_bytes: 425107456
    host_memory_bytes: 425107456
    wall_seconds: 1.837
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 90.7976
    interval: [81.4531, 101.214]
    step_seconds: 0.352432
    input_seconds: 0
    compute_seconds: 0.343396
    sync_seconds: 0
    update_seconds: 0.0090364
    memory_bytes: 455335936
    host_memory_bytes: 455335936
    wall_seconds: 2.38564
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: sharded, precision: fp32, layout: channels_last, allocator: default}
    status: ok
    samples_per_second: 58.1324
    step_seconds: 0.550468
    input_seconds: 0
    compute_seconds: 0.473127
    sync_seconds: 0.0614707
    update_seconds: 0.0158702
    memory_bytes: 631406592
    host_memory_bytes: 631406592
    wall_seconds: 1.83177
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 55.2754
    step_seconds: 0.57892
    input_seconds: 0
    compute_seconds: 0.52416
    sync_seconds: 0.0265513
    update_seconds: 0.0282081
    memory_bytes: 720973824
    host_memory_bytes: 720973824
    wall_seconds: 1.80529
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 50.201
    step_seconds: 0.637438
    input_seconds: 0
    compute_seconds: 0.621441
    sync_seconds: 0
    update_seconds: 0.0159966
    memory_bytes: 406433792
    host_memory_bytes: 406433792
    wall_seconds: 1.92729

# The finalists and the baseline, timed again in turns.
confirmation:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 64.9407
    interval: [61.968, 68.0561]
    step_seconds: 0.492757
    input_seconds: 0
    compute_seconds: 0.478537
    sync_seconds: 0
    update_seconds: 0.0142204
    memory_bytes: 416018432
    host_memory_bytes: 416018432
    wall_seconds: 2.63798
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 68.7724
    interval: [66.2392, 71.4024]
    step_seconds: 0.465303
    input_seconds: 0
    compute_seconds: 0.455517
    sync_seconds: 0
    update_seconds: 0.00978658
    memory_bytes: 409190400
    host_memory_bytes: 409190400
    wall_seconds: 2.54379
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 91.9928
    interval: [79.71, 106.168]
    step_seconds: 0.347853
    input_seconds: 0
    compute_seconds: 0.339912
    sync_seconds: 0
    update_seconds: 0.00794092
    memory_bytes: 428380160
    host_memory_bytes: 428380160
    wall_seconds: 2.91598
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 97.193
    interval: [89.4119, 105.651]
    step_seconds: 0.329242
    input_seconds: 0
    compute_seconds: 0.321874
    sync_seconds: 0
    update_seconds: 0.00736818
    memory_bytes: 428388352
    host_memory_bytes: 428388352
    wall_seconds: 2.29001
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 96.3849
    interval: [89.8251, 103.424]
    step_seconds: 0.332002
    input_seconds: 0
    compute_seconds: 0.324423
    sync_seconds: 0
    update_seconds: 0.00757894
    memory_bytes: 458977280
    host_memory_bytes: 458977280
    wall_seconds: 2.77246
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 84.633
    interval: [75.1538, 95.3079]
    step_seconds: 0.378103
    input_seconds: 0
    compute_seconds: 0.368328
    sync_seconds: 0
    update_seconds: 0.00977546
    memory_bytes: 415932416
    host_memory_bytes: 415932416
    wall_seconds: 2.7974
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 85.5342
    interval: [79.8464, 91.6272]
    step_seconds: 0.374119
    input_seconds: 0
    compute_seconds: 0.363726
    sync_seconds: 0
    update_seconds: 0.010393
    memory_bytes: 406097920
    host_memory_bytes: 406097920
    wall_seconds: 2.01841
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 92.7536
    interval: [83.3145, 103.262]
    step_seconds: 0.345
    input_seconds: 0
    compute_seconds: 0.336853
    sync_seconds: 0
    update_seconds: 0.00814673
    memory_bytes: 436527104
    host_memory_bytes: 436527104
    wall_seconds: 1.99381
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 75.2816
    interval: [73.7043, 76.8926]
    step_seconds: 0.425071
    input_seconds: 0
    compute_seconds: 0.416106
    sync_seconds: 0
    update_seconds: 0.00896495
    memory_bytes: 428355584
    host_memory_bytes: 428355584
    wall_seconds: 2.26949
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 102.551
    interval: [97.9821, 107.332]
    step_seconds: 0.312041
    input_seconds: 0
    compute_seconds: 0.304591
    sync_seconds: 0
    update_seconds: 0.00744955
    memory_bytes: 417808384
    host_memory_bytes: 417808384
    wall_seconds: 2.02879
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 102.619
    interval: [100.797, 104.473]
    step_seconds: 0.311833
    input_seconds: 0
    compute_seconds: 0.304918
    sync_seconds: 0
    update_seconds: 0.00691521
    memory_bytes: 409227264
    host_memory_bytes: 409227264
    wall_seconds: 1.75682
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 84.192
    interval: [82.8407, 85.5654]
    step_seconds: 0.380083
    input_seconds: 0
    compute_seconds: 0.367584
    sync_seconds: 0
    update_seconds: 0.0124993
    memory_bytes: 405618688
    host_memory_bytes: 405618688
    wall_seconds: 2.15243
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 84.7101
    interval: [74.1436, 96.7825]
    step_seconds: 0.377759
    input_seconds: 0
    compute_seconds: 0.366516
    sync_seconds: 0
    update_seconds: 0.0112432
    memory_bytes: 415989760
    host_memory_bytes: 415989760
    wall_seconds: 1.9892
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 93.1522
    interval: [84.0675, 103.219]
    step_seconds: 0.343524
    input_seconds: 0
    compute_seconds: 0.33533
    sync_seconds: 0
    update_seconds: 0.00819346
    memory_bytes: 407949312
    host_memory_bytes: 407949312
    wall_seconds: 1.94001
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 99.9655
    interval: [89.8311, 111.243]
    step_seconds: 0.32011
    input_seconds: 0
    compute_seconds: 0.312998
    sync_seconds: 0
    update_seconds: 0.00711239
    memory_bytes: 417832960
    host_memory_bytes: 417832960
    wall_seconds: 2.10787
