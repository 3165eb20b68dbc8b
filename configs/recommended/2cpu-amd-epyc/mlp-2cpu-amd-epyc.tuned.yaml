# Tuned by autotune. Best: 3580 samples/s, the baseline itself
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
  free_memory_bytes: 24744132608
  gpus: []
  versions: {autotune: "0.1.0", kernel: "7.3.0-fc-v793", libc: "2.36", torch: "2.13.0"}

# Times are in seconds for an optimizer step; intervals are 95%.
best:
  config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
  status: ok
  samples_per_second: 3580.27
  interval: [3443.43, 3722.55]
  step_seconds: 0.00893787
  input_seconds: 0
  compute_seconds: 0.00669882
  sync_seconds: 0
  update_seconds: 0.00223905
  memory_bytes: 181489664
  host_memory_bytes: 181489664
  wall_seconds: 5.13846
baseline:
  config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
  status: ok
  samples_per_second: 3580.27
  interval: [3443.43, 3722.55]
  step_seconds: 0.00893787
  input_seconds: 0
  compute_seconds: 0.00669882
  sync_seconds: 0
  update_seconds: 0.00223905
  memory_bytes: 181489664
  host_memory_bytes: 181489664
  wall_seconds: 5.13846
  assumed: [batch_size, accumulation, replicas, threads, strategy, precision, allocator]
confirmed: true
speedup: ~
reason: "Of 9 configs probed, no other that fits was shown to be faster."
challenger:
  config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
  status: ok
  samples_per_second: 3346.63
  interval: [3171.12, 3531.85]
  step_seconds: 0.00956187
  input_seconds: 0
  compute_seconds: 0.00707398
  sync_seconds: 0
  update_seconds: 0.00248789
  memory_bytes: 193478656
  host_memory_bytes: 193478656
  wall_seconds: 5.81443
  speedup:
    ratio: 0.934741
    interval: [0.882801, 0.989737]
scaling:
  weak:
    - replicas: 1
      config: {batch_size: 16, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
      samples_per_second: 1626.18
      speedup: 1
      efficiency: 1
      measured: true
    - replicas: 2
      config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
      samples_per_second: 1195.93
      speedup: 0.735422
      efficiency: 0.367711
      measured: true
  strong:
    - replicas: 1
      config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
      samples_per_second: 2723.24
      speedup: 1
      efficiency: 1
      measured: true
    - replicas: 2
      config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
      samples_per_second: 1195.93
      speedup: 0.439155
      efficiency: 0.219577
      measured: true
findings:
  - kind: no_gain
    message: "Keep what you have. The best rival, allocator=retain, ran at 0.93x (95%: 0.88 to 0.99) of the baseline's speed."
  - kind: synthetic_data
    message: "The data were synthetic, so input was not measured. Real training is this fast only if loading keeps up."
  - kind: update_bound
    message: "25% of the step is spent in the optimizer. Without that, 3580 samples/s would be 4777. The batch is small for this many weights: a larger global batch, a fused optimizer or strategy=sharded spreads that cost."
  - kind: poor_scaling
    message: "2 replicas give 0.4x of 2 (22%), with the same global batch. 60% of the step is gradient sync. More samples between syncs, or fewer replicas, waste less."
stopped: converged
wall_seconds: 17.3988
planning_seconds: 0.0314097
memory_limit_bytes: 23506925978
surrogate:
  leave_one_out_error: 0.304466

# Every config that the search tried.
probes:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 3305.45
    interval: [3137.95, 3481.89]
    step_seconds: 0.00968098
    input_seconds: 0
    compute_seconds: 0.00742478
    sync_seconds: 0
    update_seconds: 0.0022562
    memory_bytes: 181338112
    host_memory_bytes: 181338112
    wall_seconds: 0.629411
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 1195.93
    interval: [1104.45, 1294.98]
    step_seconds: 0.0267575
    input_seconds: 0
    compute_seconds: 0.00717985
    sync_seconds: 0.0159236
    update_seconds: 0.00365403
    memory_bytes: 343732224
    host_memory_bytes: 343732224
    wall_seconds: 0.678479
  - config: {batch_size: 2, accumulation: 16, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 403.864
    interval: [383.84, 424.933]
    step_seconds: 0.0792346
    input_seconds: 0
    compute_seconds: 0.0757517
    sync_seconds: 0
    update_seconds: 0.00348288
    memory_bytes: 190894080
    host_memory_bytes: 190894080
    wall_seconds: 0.757674
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3530.46
    interval: [3470.12, 3591.85]
    step_seconds: 0.00906398
    input_seconds: 0
    compute_seconds: 0.00707444
    sync_seconds: 0
    update_seconds: 0.00198954
    memory_bytes: 193400832
    host_memory_bytes: 193400832
    wall_seconds: 0.604258
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 2723.24
    interval: [2612.07, 2839.15]
    step_seconds: 0.0117507
    input_seconds: 0
    compute_seconds: 0.00811069
    sync_seconds: 0
    update_seconds: 0.00364
    memory_bytes: 193134592
    host_memory_bytes: 193134592
    wall_seconds: 0.484062
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: sharded, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 948.336
    interval: [866.637, 1037.74]
    step_seconds: 0.0337433
    input_seconds: 0
    compute_seconds: 0.0103126
    sync_seconds: 0.0200531
    update_seconds: 0.00337758
    memory_bytes: 318779392
    host_memory_bytes: 318779392
    wall_seconds: 0.521148
  - config: {batch_size: 16, accumulation: 2, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 2035.84
    interval: [1799.03, 2303.82]
    step_seconds: 0.0157183
    input_seconds: 0
    compute_seconds: 0.013627
    sync_seconds: 0
    update_seconds: 0.00209132
    memory_bytes: 204390400
    host_memory_bytes: 204390400
    wall_seconds: 0.548425
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 1771.12
    interval: [1698.59, 1846.75]
    step_seconds: 0.0180676
    input_seconds: 0
    compute_seconds: 0.0129558
    sync_seconds: 0
    update_seconds: 0.00511188
    memory_bytes: 180310016
    host_memory_bytes: 180310016
    wall_seconds: 0.547984
  - config: {batch_size: 16, accumulation: 2, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 1234.57
    interval: [1216.26, 1253.15]
    step_seconds: 0.02592
    input_seconds: 0
    compute_seconds: 0.0217647
    sync_seconds: 0
    update_seconds: 0.00415526
    memory_bytes: 191848448
    host_memory_bytes: 191848448
    wall_seconds: 0.68881

# The finalists and the baseline, timed again in turns.
confirmation:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 3455.33
    interval: [3286.28, 3633.09]
    step_seconds: 0.00926104
    input_seconds: 0
    compute_seconds: 0.00720483
    sync_seconds: 0
    update_seconds: 0.00205622
    memory_bytes: 181374976
    host_memory_bytes: 181374976
    wall_seconds: 0.641214
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3293.84
    interval: [3172.46, 3419.86]
    step_seconds: 0.00971511
    input_seconds: 0
    compute_seconds: 0.0076272
    sync_seconds: 0
    update_seconds: 0.00208792
    memory_bytes: 193478656
    host_memory_bytes: 193478656
    wall_seconds: 0.705712
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3491.81
    interval: [3414.79, 3570.57]
    step_seconds: 0.0091643
    input_seconds: 0
    compute_seconds: 0.00725359
    sync_seconds: 0
    update_seconds: 0.00191071
    memory_bytes: 193359872
    host_memory_bytes: 193359872
    wall_seconds: 0.628508
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 3457.25
    interval: [3365.02, 3552.01]
    step_seconds: 0.0092559
    input_seconds: 0
    compute_seconds: 0.00720628
    sync_seconds: 0
    update_seconds: 0.00204962
    memory_bytes: 181403648
    host_memory_bytes: 181403648
    wall_seconds: 0.620198
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 3371.46
    interval: [3271.38, 3474.6]
    step_seconds: 0.00949144
    input_seconds: 0
    compute_seconds: 0.00735296
    sync_seconds: 0
    update_seconds: 0.00213848
    memory_bytes: 181489664
    host_memory_bytes: 181489664
    wall_seconds: 0.62701
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3286.23
    interval: [3194.99, 3380.09]
    step_seconds: 0.00973759
    input_seconds: 0
    compute_seconds: 0.00755116
    sync_seconds: 0
    update_seconds: 0.00218643
    memory_bytes: 193392640
    host_memory_bytes: 193392640
    wall_seconds: 0.602973
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3251.76
    interval: [3128.27, 3380.12]
    step_seconds: 0.00984083
    input_seconds: 0
    compute_seconds: 0.00753772
    sync_seconds: 0
    update_seconds: 0.00230311
    memory_bytes: 193310720
    host_memory_bytes: 193310720
    wall_seconds: 0.671605
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 3547.96
    interval: [3427.84, 3672.28]
    step_seconds: 0.00901928
    input_seconds: 0
    compute_seconds: 0.00698544
    sync_seconds: 0
    update_seconds: 0.00203384
    memory_bytes: 181411840
    host_memory_bytes: 181411840
    wall_seconds: 0.607305
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 3594.53
    interval: [3478.27, 3714.67]
    step_seconds: 0.00890243
    input_seconds: 0
    compute_seconds: 0.0069372
    sync_seconds: 0
    update_seconds: 0.00196523
    memory_bytes: 181256192
    host_memory_bytes: 181256192
    wall_seconds: 0.649758
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3018.76
    interval: [2654.52, 3432.96]
    step_seconds: 0.0106004
    input_seconds: 0
    compute_seconds: 0.00757588
    sync_seconds: 0
    update_seconds: 0.00302452
    memory_bytes: 193355776
    host_memory_bytes: 193355776
    wall_seconds: 1.32539
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3247.11
    interval: [3139.38, 3358.53]
    step_seconds: 0.00985492
    input_seconds: 0
    compute_seconds: 0.00671828
    sync_seconds: 0
    update_seconds: 0.00313665
    memory_bytes: 193306624
    host_memory_bytes: 193306624
    wall_seconds: 0.628439
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 3823.94
    interval: [3756.96, 3892.1]
    step_seconds: 0.00836834
    input_seconds: 0
    compute_seconds: 0.00579151
    sync_seconds: 0
    update_seconds: 0.00257683
    memory_bytes: 181346304
    host_memory_bytes: 181346304
    wall_seconds: 0.619302
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 3585.36
    interval: [3421.41, 3757.15]
    step_seconds: 0.00892519
    input_seconds: 0
    compute_seconds: 0.00627829
    sync_seconds: 0
    update_seconds: 0.00264691
    memory_bytes: 181481472
    host_memory_bytes: 181481472
    wall_seconds: 0.6079
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3488.56
    interval: [3322.04, 3663.42]
    step_seconds: 0.00917285
    input_seconds: 0
    compute_seconds: 0.00643266
    sync_seconds: 0
    update_seconds: 0.00274019
    memory_bytes: 193380352
    host_memory_bytes: 193380352
    wall_seconds: 0.645176
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: retain}
    status: ok
    samples_per_second: 3743.84
    interval: [3645.84, 3844.48]
    step_seconds: 0.00854737
    input_seconds: 0
    compute_seconds: 0.00600715
    sync_seconds: 0
    update_seconds: 0.00254022
    memory_bytes: 193409024
    host_memory_bytes: 193409024
    wall_seconds: 0.606624
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, allocator: default}
    status: ok
    samples_per_second: 3833.76
    interval: [3723.61, 3947.17]
    step_seconds: 0.00834689
    input_seconds: 0
    compute_seconds: 0.00597153
    sync_seconds: 0
    update_seconds: 0.00237537
    memory_bytes: 181354496
    host_memory_bytes: 181354496
    wall_seconds: 0.765772
