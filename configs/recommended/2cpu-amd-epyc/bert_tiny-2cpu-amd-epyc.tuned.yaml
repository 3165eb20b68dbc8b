# Tuned by autotune. Best: 38.3 samples/s, 1.77x the baseline (95%: 1.14x to 2.75x)
format: 1

# The settings to train with. You may edit them; the rest is the record.
config:
  batch_size: 16
  accumulation: 1
  replicas: 2
  threads: 1
  strategy: replicated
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
  free_memory_bytes: 24626655232
  gpus: []
  versions: {autotune: "0.1.0", kernel: "7.3.0-fc-v793", libc: "2.36", torch: "2.13.0"}

# Times are in seconds for an optimizer step; intervals are 95%.
best:
  config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
  status: ok
  samples_per_second: 38.3477
  interval: [28.6003, 51.4173]
  step_seconds: 0.834469
  input_seconds: 0
  compute_seconds: 0.785173
  sync_seconds: 0.0254358
  update_seconds: 0.0238602
  memory_bytes: 1744801792
  host_memory_bytes: 1744801792
  wall_seconds: 11.4096
baseline:
  config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
  status: ok
  samples_per_second: 21.6132
  interval: [18.3379, 25.4734]
  step_seconds: 1.48058
  input_seconds: 0
  compute_seconds: 1.44819
  sync_seconds: 0
  update_seconds: 0.0323909
  memory_bytes: 1047207936
  host_memory_bytes: 1047207936
  wall_seconds: 14.9743
  assumed: [batch_size, accumulation, replicas, threads, strategy, precision, allocator]
confirmed: true
speedup:
  ratio: 1.77427
  interval: [1.1436, 2.75275]
reason: "By the surrogate's estimate the gain comes from allocator=retain (about 1.46x); batch_size=16 replicas=2 threads=1 (about 1.16x)."
scaling:
  weak:
    - replicas: 1
      config: {batch_size: 16, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
      samples_per_second: 21.9144
      speedup: 1
      efficiency: 1
      measured: true
    - replicas: 2
      config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
      samples_per_second: 49.425
      speedup: 2.25537
      efficiency: 1.12768
      measured: true
  strong:
    - replicas: 1
      config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
      samples_per_second: 20.1709
      speedup: 1
      efficiency: 1
      measured: false
    - replicas: 2
      config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
      samples_per_second: 49.425
      speedup: 2.45031
      efficiency: 1.22516
      measured: true
findings:
  - kind: noisy
    message: "The 38.3 samples/s could be anything from 28.6 to 51.4. Other work on this host, or steps of uneven size, blur it. Use a quieter host, or more time: a larger --budget, --rounds or --soak."
  - kind: synthetic_data
    message: "The data were synthetic, so input was not measured. Real training is this fast only if loading keeps up."
  - kind: superlinear_scaling
    message: "2 replicas are 2.3x as fast as one, which is more than they can add. Doubt the measurement: warm-up, a cold cache or other work may have slowed the smaller runs. Time them again with `autotune measure --rounds 5`."
stopped: budget
wall_seconds: 60.0856
planning_seconds: 0.0467777
memory_limit_bytes: 23395322470
surrogate:
  leave_one_out_error: 0.222961

# Every config that the search tried.
probes:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 25.603
    step_seconds: 1.24985
    input_seconds: 0
    compute_seconds: 1.21401
    sync_seconds: 0
    update_seconds: 0.0358416
    memory_bytes: 1045827584
    host_memory_bytes: 1045827584
    wall_seconds: 3.08799
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 49.425
    interval: [32.8168, 74.4384]
    step_seconds: 0.647446
    input_seconds: 0
    compute_seconds: 0.606531
    sync_seconds: 0.0178149
    update_seconds: 0.0231
    memory_bytes: 1620127744
    host_memory_bytes: 1620127744
    wall_seconds: 3.93041
  - config: {batch_size: 2, accumulation: 8, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 39.6273
    step_seconds: 0.807524
    input_seconds: 0
    compute_seconds: 0.767947
    sync_seconds: 0.016759
    update_seconds: 0.0228185
    memory_bytes: 625414144
    host_memory_bytes: 625414144
    wall_seconds: 2.37311
  - config: {batch_size: 8, accumulation: 2, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 42.896
    interval: [37.4955, 49.0743]
    step_seconds: 0.74599
    input_seconds: 0
    compute_seconds: 0.702378
    sync_seconds: 0.0176657
    update_seconds: 0.0259462
    memory_bytes: 1341698048
    host_memory_bytes: 1341698048
    wall_seconds: 3.4751
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: sharded, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 32.8664
    interval: [13.1615, 82.0729]
    step_seconds: 0.973638
    input_seconds: 0
    compute_seconds: 0.929555
    sync_seconds: 0.0317378
    update_seconds: 0.0123444
    memory_bytes: 1625649152
    host_memory_bytes: 1625649152
    wall_seconds: 3.44681
  - config: {batch_size: 1, accumulation: 16, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 25.3188
    step_seconds: 1.26388
    input_seconds: 0
    compute_seconds: 1.19301
    sync_seconds: 0.044911
    update_seconds: 0.0259607
    memory_bytes: 603160576
    host_memory_bytes: 603160576
    wall_seconds: 2.03973
  - config: {batch_size: 4, accumulation: 4, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 36.6825
    interval: [28.1295, 47.8361]
    step_seconds: 0.872351
    input_seconds: 0
    compute_seconds: 0.803275
    sync_seconds: 0.0457261
    update_seconds: 0.02335
    memory_bytes: 817065984
    host_memory_bytes: 817065984
    wall_seconds: 2.8111
  - config: {batch_size: 8, accumulation: 2, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 22.1774
    step_seconds: 1.44291
    input_seconds: 0
    compute_seconds: 1.30039
    sync_seconds: 0.117955
    update_seconds: 0.0245604
    memory_bytes: 928788480
    host_memory_bytes: 928788480
    wall_seconds: 3.20761
  - config: {batch_size: 8, accumulation: 4, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 36.0125
    step_seconds: 0.88858
    input_seconds: 0
    compute_seconds: 0.8771369999999999
    sync_seconds: 0
    update_seconds: 0.011443
    memory_bytes: 532836352
    host_memory_bytes: 532836352
    wall_seconds: 2.96482
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: parameter_server, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 25.8429
    step_seconds: 1.23825
    input_seconds: 0
    compute_seconds: 1.17288
    sync_seconds: 0.0447081
    update_seconds: 0.0206637
    memory_bytes: 1613746176
    host_memory_bytes: 1613746176
    wall_seconds: 3.12812

# The finalists and the baseline, timed again in turns.
confirmation:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 20.0799
    interval: [18.6693, 21.5971]
    step_seconds: 1.59363
    input_seconds: 0
    compute_seconds: 1.56062
    sync_seconds: 0
    update_seconds: 0.0330074
    memory_bytes: 1047207936
    host_memory_bytes: 1047207936
    wall_seconds: 5.29799
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 43.6416
    interval: [36.7546, 51.8192]
    step_seconds: 0.733245
    input_seconds: 0
    compute_seconds: 0.690046
    sync_seconds: 0.0207281
    update_seconds: 0.0224706
    memory_bytes: 1496862720
    host_memory_bytes: 1496862720
    wall_seconds: 3.15873
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 34.6283
    interval: [23.3373, 51.382]
    step_seconds: 0.9241
    input_seconds: 0
    compute_seconds: 0.868133
    sync_seconds: 0.0315399
    update_seconds: 0.024427
    memory_bytes: 1497350144
    host_memory_bytes: 1497350144
    wall_seconds: 3.59037
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 22.0285
    interval: [21.0769, 23.023]
    step_seconds: 1.45267
    input_seconds: 0
    compute_seconds: 1.41988
    sync_seconds: 0
    update_seconds: 0.0327823
    memory_bytes: 1047027712
    host_memory_bytes: 1047027712
    wall_seconds: 4.75476
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 22.825
    interval: [19.7882, 26.3277]
    step_seconds: 1.40197
    input_seconds: 0
    compute_seconds: 1.37064
    sync_seconds: 0
    update_seconds: 0.0313378
    memory_bytes: 1047207936
    host_memory_bytes: 1047207936
    wall_seconds: 4.92155
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 37.3154
    interval: [18.4571, 75.4418]
    step_seconds: 0.857556
    input_seconds: 0
    compute_seconds: 0.808035
    sync_seconds: 0.0249076
    update_seconds: 0.0246128
    memory_bytes: 1744801792
    host_memory_bytes: 1744801792
    wall_seconds: 4.66053
