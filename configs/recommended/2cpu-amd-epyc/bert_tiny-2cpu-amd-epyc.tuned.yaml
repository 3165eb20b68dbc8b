# Tuned by autotune. Best: 37.4 samples/s, a tie with the baseline (95%: 0.97x to 1.98x)
format: 1

# The settings to train with. You may edit them; the rest is the record.
config:
  batch_size: 4
  accumulation: 4
  replicas: 2
  threads: 1
  strategy: sharded
  precision: fp32
  allocator: retain

# What was tuned, and where.
workload:
  model: bert_tiny
  classes: 30522
  optimizer: adamw
  seq_len: 64
hardware:
  device: cpu
  host: vm
  cpu_model: "AMD EPYC"
  cpus: 2
  cores: 2
  memory_bytes: 25273536512
  free_memory_bytes: 24442171392
  gpus: []
  versions: {autotune: "0.1.0", kernel: "7.3.0-fc-v793", libc: "2.36", torch: "2.13.0"}

# Times are in seconds for an optimizer step; intervals are 95%.
best:
  config: {batch_size: 4, accumulation: 4, replicas: 2, threads: 1, strategy: sharded, precision: fp32, allocator: retain}
  status: ok
  samples_per_second: 37.4308
  interval: [31.215, 44.8842]
  step_seconds: 0.854912
  input_seconds: 0
  compute_seconds: 0.811281
  sync_seconds: 0.031241
  update_seconds: 0.0123899
  memory_bytes: 750579712
  host_memory_bytes: 750579712
  wall_seconds: 8.12367
baseline:
  config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
  status: ok
  samples_per_second: 27.0048
  interval: [22.5438, 32.3487]
  step_seconds: 1.18497
  input_seconds: 0
  compute_seconds: 1.158
  sync_seconds: 0
  update_seconds: 0.0269765
  memory_bytes: 1047592960
  host_memory_bytes: 1047592960
  wall_seconds: 12.5146
  assumed: [batch_size, accumulation, replicas, threads, strategy, precision, allocator]
confirmed: true
speedup:
  ratio: 1.38608
  interval: [0.969786, 1.98106]
reason: "Of 11 configs probed, no other that fits was shown to be faster."
scaling:
  weak:
    - replicas: 1
      config: {batch_size: 4, accumulation: 4, replicas: 1, threads: 1, strategy: sharded, precision: fp32, allocator: retain}
      samples_per_second: 25.6988
      speedup: 1
      efficiency: 1
      measured: true
    - replicas: 2
      config: {batch_size: 4, accumulation: 4, replicas: 2, threads: 1, strategy: sharded, precision: fp32, allocator: retain}
      samples_per_second: 37.4308
      speedup: 1.45652
      efficiency: 0.72826
      measured: true
  strong:
    - replicas: 1
      config: {batch_size: 8, accumulation: 4, replicas: 1, threads: 1, strategy: sharded, precision: fp32, allocator: retain}
      samples_per_second: 20.8012
      speedup: 1
      efficiency: 1
      measured: true
    - replicas: 2
      config: {batch_size: 2, accumulation: 8, replicas: 2, threads: 1, strategy: sharded, precision: fp32, allocator: retain}
      samples_per_second: 38.507
      speedup: 1.85119
      efficiency: 0.925595
      measured: true
findings:
  - kind: no_gain
    message: "No gain is claimed: 1.39x (95%: 0.97 to 1.98) cannot be told from noise. About 4 rounds would settle it: repeat this command with --budget 100s --confirm-rounds 4."
  - kind: noisy
    message: "The 37.4 samples/s could be anything from 31.2 to 44.9. Other work on this host, or steps of uneven size, blur it. Use a quieter host, or more time: a larger --budget, --rounds or --soak."
  - kind: synthetic_data
    message: "The data were synthetic, so input was not measured. Real training is this fast only if loading keeps up."
stopped: budget
wall_seconds: 57.7327
planning_seconds: 0.0421447
memory_limit_bytes: 23220062822
surrogate:
  leave_one_out_error: 0.170744

# Every config that the search tried.
probes:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 23.2888
    step_seconds: 1.37405
    input_seconds: 0
    compute_seconds: 1.3385
    sync_seconds: 0
    update_seconds: 0.0355485
    memory_bytes: 1046294528
    host_memory_bytes: 1046294528
    wall_seconds: 3.28249
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 25.9093
    step_seconds: 1.23508
    input_seconds: 0
    compute_seconds: 1.18
    sync_seconds: 0.0298721
    update_seconds: 0.0252026
    memory_bytes: 1621467136
    host_memory_bytes: 1621467136
    wall_seconds: 3.50262
  - config: {batch_size: 4, accumulation: 4, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 40.1856
    interval: [16.7752, 96.2661]
    step_seconds: 0.796306
    input_seconds: 0
    compute_seconds: 0.751452
    sync_seconds: 0.0204735
    update_seconds: 0.0243809
    memory_bytes: 942596096
    host_memory_bytes: 942596096
    wall_seconds: 3.57114
  - config: {batch_size: 1, accumulation: 16, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 30.0845
    step_seconds: 1.06367
    input_seconds: 0
    compute_seconds: 1.01494
    sync_seconds: 0.0206887
    update_seconds: 0.0280433
    memory_bytes: 627240960
    host_memory_bytes: 627240960
    wall_seconds: 1.78516
  - config: {batch_size: 4, accumulation: 4, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 27.2209
    step_seconds: 1.17557
    input_seconds: 0
    compute_seconds: 1.10693
    sync_seconds: 0.0387131
    update_seconds: 0.0299302
    memory_bytes: 905760768
    host_memory_bytes: 905760768
    wall_seconds: 2.35195
  - config: {batch_size: 4, accumulation: 4, replicas: 2, threads: 1, strategy: sharded, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 38.7428
    interval: [31.7338, 47.2999]
    step_seconds: 0.82596
    input_seconds: 0
    compute_seconds: 0.782985
    sync_seconds: 0.0276828
    update_seconds: 0.0152919
    memory_bytes: 698929152
    host_memory_bytes: 698929152
    wall_seconds: 2.67297
  - config: {batch_size: 4, accumulation: 8, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 35.8821
    interval: [26.0424, 49.4396]
    step_seconds: 0.89181
    input_seconds: 0
    compute_seconds: 0.878103
    sync_seconds: 0
    update_seconds: 0.0137073
    memory_bytes: 540200960
    host_memory_bytes: 540200960
    wall_seconds: 2.5432
  - config: {batch_size: 2, accumulation: 8, replicas: 2, threads: 1, strategy: sharded, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 38.507
    interval: [23.7865, 62.3374]
    step_seconds: 0.831019
    input_seconds: 0
    compute_seconds: 0.794996
    sync_seconds: 0.023375
    update_seconds: 0.0126477
    memory_bytes: 538058752
    host_memory_bytes: 538058752
    wall_seconds: 2.45286
  - config: {batch_size: 4, accumulation: 4, replicas: 2, threads: 1, strategy: parameter_server, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 39.5719
    interval: [36.5541, 42.8388]
    step_seconds: 0.808655
    input_seconds: 0
    compute_seconds: 0.766267
    sync_seconds: 0.0295702
    update_seconds: 0.0128174
    memory_bytes: 700624896
    host_memory_bytes: 700624896
    wall_seconds: 2.56851
  - config: {batch_size: 2, accumulation: 8, replicas: 2, threads: 1, strategy: parameter_server, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 31.9572
    step_seconds: 1.00134
    input_seconds: 0
    compute_seconds: 0.957254
    sync_seconds: 0.0417793
    update_seconds: 0.00230706
    memory_bytes: 587018240
    host_memory_bytes: 587018240
    wall_seconds: 1.88188
  - config: {batch_size: 8, accumulation: 2, replicas: 2, threads: 1, strategy: sharded, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 36.6423
    interval: [32.3856, 41.4585]
    step_seconds: 0.873308
    input_seconds: 0
    compute_seconds: 0.832411
    sync_seconds: 0.0260577
    update_seconds: 0.0148389
    memory_bytes: 1233911808
    host_memory_bytes: 1233911808
    wall_seconds: 4.2145

# The finalists and the baseline, timed again in turns.
confirmation:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 29.2647
    interval: [18.7236, 45.7405]
    step_seconds: 1.09347
    input_seconds: 0
    compute_seconds: 1.06464
    sync_seconds: 0
    update_seconds: 0.0288283
    memory_bytes: 1047592960
    host_memory_bytes: 1047592960
    wall_seconds: 3.96594
  - config: {batch_size: 4, accumulation: 4, replicas: 2, threads: 1, strategy: sharded, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 34.954
    interval: [28.7584, 42.4843]
    step_seconds: 0.91549
    input_seconds: 0
    compute_seconds: 0.870095
    sync_seconds: 0.0317647
    update_seconds: 0.0136296
    memory_bytes: 713043968
    host_memory_bytes: 713043968
    wall_seconds: 2.87601
  - config: {batch_size: 4, accumulation: 4, replicas: 2, threads: 1, strategy: sharded, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 37.1128
    interval: [33.7597, 40.7989]
    step_seconds: 0.862236
    input_seconds: 0
    compute_seconds: 0.819146
    sync_seconds: 0.0301053
    update_seconds: 0.0129854
    memory_bytes: 750579712
    host_memory_bytes: 750579712
    wall_seconds: 2.70853
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 26.4903
    step_seconds: 1.20799
    input_seconds: 0
    compute_seconds: 1.18623
    sync_seconds: 0
    update_seconds: 0.0217602
    memory_bytes: 1047576576
    host_memory_bytes: 1047576576
    wall_seconds: 4.4938
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 25.4035
    interval: [14.6761, 43.9718]
    step_seconds: 1.25967
    input_seconds: 0
    compute_seconds: 1.22954
    sync_seconds: 0
    update_seconds: 0.0301297
    memory_bytes: 1047502848
    host_memory_bytes: 1047502848
    wall_seconds: 4.0549
  - config: {batch_size: 4, accumulation: 4, replicas: 2, threads: 1, strategy: sharded, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 40.4265
    interval: [33.1014, 49.3725]
    step_seconds: 0.79156
    input_seconds: 0
    compute_seconds: 0.749175
    sync_seconds: 0.0316754
    update_seconds: 0.0107097
    memory_bytes: 671854592
    host_memory_bytes: 671854592
    wall_seconds: 2.53913
