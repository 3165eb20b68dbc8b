# Tuned by autotune. Best: 3223 samples/s, the baseline itself
format: 1

# The settings to train with. You may edit them; the rest is the record.
config:
  batch_size: 32
  accumulation: 1
  replicas: 1
  threads: 2
  strategy: replicated
  precision: fp32
  allocator: default

# What was tuned, and where.
workload:
  model: mlp
  classes: 10
  image_size: 64
  optimizer: sgd
hardware:
  device: cpu
  host: vm
  cpu_model: "AMD EPYC"
  cpus: 2
  cores: 2
  memory_bytes: 25273536512
  free_memory_bytes: 24830824448
  gpus: []
  versions: {autotune: "0.1.0", kernel: "7.3.0-fc-v793", libc: "2.36", torch: "2.13.0"}

# Times are in seconds for an optimizer step; intervals are 95%.
best:
  config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
  status: ok
  samples_per_second: 3223.11
  interval: [2986.24, 3478.77]
  step_seconds: 0.00992829
  input_seconds: 0
  compute_seconds: 0.00739722
  sync_seconds: 0
  update_seconds: 0.00253108
  memory_bytes: 181563392
  host_memory_bytes: 181563392
  wall_seconds: 5.22043
baseline:
  config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
  status: ok
  samples_per_second: 3223.11
  interval: [2986.24, 3478.77]
  step_seconds: 0.00992829
  input_seconds: 0
  compute_seconds: 0.00739722
  sync_seconds: 0
  update_seconds: 0.00253108
  memory_bytes: 181563392
  host_memory_bytes: 181563392
  wall_seconds: 5.22043
  assumed: [batch_size, accumulation, replicas, threads, strategy, precision, allocator]
confirmed: true
speedup: ~
reason: "Of 9 configs probed, no other that fits was shown to be faster."
challenger:
  config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
  status: ok
  samples_per_second: 3086.48
  interval: [2927.28, 3254.35]
  step_seconds: 0.0103678
  input_seconds: 0
  compute_seconds: 0.00772273
  sync_seconds: 0
  update_seconds: 0.00264506
  memory_bytes: 193359872
  host_memory_bytes: 193359872
  wall_seconds: 5.5579
  speedup:
    ratio: 0.95761
    interval: [0.847033, 1.08262]
scaling:
  weak:
    - replicas: 1
      config: {batch_size: 16, accumulation: 1, replicas: 1, threads: 1, strategy: parameter_server, precision: fp32, allocator: default}
      samples_per_second: 1722.39
      speedup: 1
      efficiency: 1
      measured: true
    - replicas: 2
      config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: parameter_server, precision: fp32, allocator: default}
      samples_per_second: 846.91
      speedup: 0.491706
      efficiency: 0.245853
      measured: true
  strong:
    - replicas: 1
      config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, allocator: default}
      samples_per_second: 2329.65
      speedup: 1
      efficiency: 1
      measured: true
    - replicas: 2
      config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: parameter_server, precision: fp32, allocator: default}
      samples_per_second: 846.91
      speedup: 0.363534
      efficiency: 0.181767
      measured: true
findings:
  - kind: no_gain
    message: "Keep what you have. The best rival, allocator=retain, ran at 0.96x (95%: 0.85 to 1.08) of the baseline's speed."
  - kind: synthetic_data
    message: "The data were synthetic, so input was not measured. Real training is this fast only if loading keeps up."
  - kind: update_bound
    message: "25% of the step is spent in the optimizer. Without that, 3223 samples/s would be 4326. The batch is small for this many weights: a larger global batch, a fused optimizer or strategy=sharded spreads that cost."
  - kind: poor_scaling
    message: "2 replicas give 0.4x of 2 (18%), with the same global batch. 61% of the step is gradient sync. More samples between syncs, or fewer replicas, waste less."
stopped: converged
wall_seconds: 19.1574
planning_seconds: 0.0349003
memory_limit_bytes: 23589283226
surrogate:
  leave_one_out_error: 0.196367

# Every config that the search tried.
probes:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 2598.39
    interval: [2511.16, 2688.66]
    step_seconds: 0.0123153
    input_seconds: 0
    compute_seconds: 0.00955435
    sync_seconds: 0
    update_seconds: 0.00276095
    memory_bytes: 181563392
    host_memory_bytes: 181563392
    wall_seconds: 0.671279
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 818.85
    interval: [705.87, 949.914]
    step_seconds: 0.0390792
    input_seconds: 0
    compute_seconds: 0.0125452
    sync_seconds: 0.0200004
    update_seconds: 0.00653354
    memory_bytes: 343973888
    host_memory_bytes: 343973888
    wall_seconds: 0.666776
  - config: {batch_size: 2, accumulation: 16, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 273.601
    interval: [260.34, 287.537]
    step_seconds: 0.116959
    input_seconds: 0
    compute_seconds: 0.112437
    sync_seconds: 0
    update_seconds: 0.00452124
    memory_bytes: 190873600
    host_memory_bytes: 190873600
    wall_seconds: 1.0633
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3303.93
    interval: [3192.23, 3419.54]
    step_seconds: 0.00968544
    input_seconds: 0
    compute_seconds: 0.00753767
    sync_seconds: 0
    update_seconds: 0.00214777
    memory_bytes: 193302528
    host_memory_bytes: 193302528
    wall_seconds: 0.701952
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: sharded, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 829.487
    interval: [731.136, 941.068]
    step_seconds: 0.0385781
    input_seconds: 0
    compute_seconds: 0.0104363
    sync_seconds: 0.0237978
    update_seconds: 0.00434392
    memory_bytes: 318955520
    host_memory_bytes: 318955520
    wall_seconds: 0.602039
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 2609.68
    interval: [2475.74, 2750.87]
    step_seconds: 0.012262
    input_seconds: 0
    compute_seconds: 0.00872819
    sync_seconds: 0
    update_seconds: 0.00353384
    memory_bytes: 193073152
    host_memory_bytes: 193073152
    wall_seconds: 1.04312
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 2329.65
    interval: [2268.37, 2392.6]
    step_seconds: 0.0137359
    input_seconds: 0
    compute_seconds: 0.00971745
    sync_seconds: 0
    update_seconds: 0.00401849
    memory_bytes: 180330496
    host_memory_bytes: 180330496
    wall_seconds: 0.621697
  - config: {batch_size: 16, accumulation: 2, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 2187.65
    interval: [2032.12, 2355.09]
    step_seconds: 0.0146276
    input_seconds: 0
    compute_seconds: 0.0126767
    sync_seconds: 0
    update_seconds: 0.00195081
    memory_bytes: 204402688
    host_memory_bytes: 204402688
    wall_seconds: 0.587157
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: parameter_server, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 846.91
    interval: [793.064, 904.411]
    step_seconds: 0.0377844
    input_seconds: 0
    compute_seconds: 0.00915753
    sync_seconds: 0.0229924
    update_seconds: 0.00563451
    memory_bytes: 321286144
    host_memory_bytes: 321286144
    wall_seconds: 0.647896

# The finalists and the baseline, timed again in turns.
confirmation:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 3113.79
    interval: [3047.51, 3181.51]
    step_seconds: 0.0102769
    input_seconds: 0
    compute_seconds: 0.00813798
    sync_seconds: 0
    update_seconds: 0.00213888
    memory_bytes: 181465088
    host_memory_bytes: 181465088
    wall_seconds: 0.72353
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3284.37
    interval: [3164.52, 3408.77]
    step_seconds: 0.00974311
    input_seconds: 0
    compute_seconds: 0.00759132
    sync_seconds: 0
    update_seconds: 0.00215179
    memory_bytes: 193306624
    host_memory_bytes: 193306624
    wall_seconds: 0.691504
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3148.9
    interval: [3046.49, 3254.75]
    step_seconds: 0.0101623
    input_seconds: 0
    compute_seconds: 0.00781369
    sync_seconds: 0
    update_seconds: 0.00234859
    memory_bytes: 193351680
    host_memory_bytes: 193351680
    wall_seconds: 0.595115
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 3282.83
    interval: [3140.48, 3431.63]
    step_seconds: 0.0097477
    input_seconds: 0
    compute_seconds: 0.00754956
    sync_seconds: 0
    update_seconds: 0.00219814
    memory_bytes: 181424128
    host_memory_bytes: 181424128
    wall_seconds: 0.639134
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 3409.3
    interval: [3322.76, 3498.09]
    step_seconds: 0.00938609
    input_seconds: 0
    compute_seconds: 0.00728583
    sync_seconds: 0
    update_seconds: 0.00210025
    memory_bytes: 181506048
    host_memory_bytes: 181506048
    wall_seconds: 0.604569
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 2800.95
    interval: [2733.85, 2869.7]
    step_seconds: 0.0114247
    input_seconds: 0
    compute_seconds: 0.00882579
    sync_seconds: 0
    update_seconds: 0.00259889
    memory_bytes: 193310720
    host_memory_bytes: 193310720
    wall_seconds: 0.616234
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3231.53
    interval: [3096.53, 3372.41]
    step_seconds: 0.00990244
    input_seconds: 0
    compute_seconds: 0.00755007
    sync_seconds: 0
    update_seconds: 0.00235236
    memory_bytes: 193359872
    host_memory_bytes: 193359872
    wall_seconds: 0.672409
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 2982.8
    interval: [2885.75, 3083.11]
    step_seconds: 0.0107282
    input_seconds: 0
    compute_seconds: 0.00834073
    sync_seconds: 0
    update_seconds: 0.00238745
    memory_bytes: 181276672
    host_memory_bytes: 181276672
    wall_seconds: 0.617004
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 3863.77
    interval: [3708.01, 4026.07]
    step_seconds: 0.00828207
    input_seconds: 0
    compute_seconds: 0.00581902
    sync_seconds: 0
    update_seconds: 0.00246305
    memory_bytes: 181321728
    host_memory_bytes: 181321728
    wall_seconds: 0.619244
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 2787.02
    interval: [2655.04, 2925.55]
    step_seconds: 0.0114818
    input_seconds: 0
    compute_seconds: 0.00841751
    sync_seconds: 0
    update_seconds: 0.0030643
    memory_bytes: 193339392
    host_memory_bytes: 193339392
    wall_seconds: 0.721193
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3196.17
    interval: [3057.27, 3341.38]
    step_seconds: 0.010012
    input_seconds: 0
    compute_seconds: 0.00697943
    sync_seconds: 0
    update_seconds: 0.00303254
    memory_bytes: 193351680
    host_memory_bytes: 193351680
    wall_seconds: 0.810632
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 3207.2
    interval: [3111.17, 3306.2]
    step_seconds: 0.00997754
    input_seconds: 0
    compute_seconds: 0.00709404
    sync_seconds: 0
    update_seconds: 0.00288349
    memory_bytes: 181563392
    host_memory_bytes: 181563392
    wall_seconds: 0.679807
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 2858.34
    interval: [2770.05, 2949.44]
    step_seconds: 0.0111953
    input_seconds: 0
    compute_seconds: 0.00793705
    sync_seconds: 0
    update_seconds: 0.00325827
    memory_bytes: 181297152
    host_memory_bytes: 181297152
    wall_seconds: 0.638677
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3148.9
    interval: [3066.25, 3233.78]
    step_seconds: 0.0101623
    input_seconds: 0
    compute_seconds: 0.00734783
    sync_seconds: 0
    update_seconds: 0.00281445
    memory_bytes: 193351680
    host_memory_bytes: 193351680
    wall_seconds: 0.732705
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3136.6
    interval: [3065.91, 3208.92]
    step_seconds: 0.0102021
    input_seconds: 0
    compute_seconds: 0.00737348
    sync_seconds: 0
    update_seconds: 0.00282865
    memory_bytes: 193290240
    host_memory_bytes: 193290240
    wall_seconds: 0.718107
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 3163.19
    interval: [3054.31, 3275.95]
    step_seconds: 0.0101164
    input_seconds: 0
    compute_seconds: 0.00726234
    sync_seconds: 0
    update_seconds: 0.00285404
    memory_bytes: 181321728
    host_memory_bytes: 181321728
    wall_seconds: 0.698467
