# Tuned by autotune. Best: 187 samples/s, 1.55x the baseline (95%: 1.26x to 1.90x)
format: 1

# The settings to train with. You may edit them; the rest is the record.
config:
  batch_size: 16
  accumulation: 1
  replicas: 2
  threads: 1
  strategy: replicated
  precision: fp32
  layout: channels_last
  allocator: retain

# What was tuned, and where.
workload:
  model: mobilenet_v2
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
  free_memory_bytes: 24644358144
  gpus: []
  versions: {autotune: "0.1.0", kernel: "7.3.0-fc-v793", libc: "2.36", torch: "2.13.0"}

# Times are in seconds for an optimizer step; intervals are 95%.
best:
  config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
  status: ok
  samples_per_second: 187.41
  interval: [153.797, 228.37]
  step_seconds: 0.170749
  input_seconds: 0
  compute_seconds: 0.148861
  sync_seconds: 0.0157412
  update_seconds: 0.00614662
  memory_bytes: 634564608
  host_memory_bytes: 634564608
  wall_seconds: 8.05315
baseline:
  config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
  status: ok
  samples_per_second: 120.882
  interval: [97.1367, 150.431]
  step_seconds: 0.264722
  input_seconds: 0
  compute_seconds: 0.256682
  sync_seconds: 0
  update_seconds: 0.0080401
  memory_bytes: 463273984
  host_memory_bytes: 463273984
  wall_seconds: 10.6554
  assumed: [batch_size, accumulation, replicas, threads, strategy, precision, layout, allocator]
confirmed: true
speedup:
  ratio: 1.55036
  interval: [1.2635, 1.90235]
reason: "By the surrogate's estimate the gain comes from layout=channels_last (about 1.21x); batch_size=16 replicas=2 threads=1 (about 1.17x)."
scaling:
  weak:
    - replicas: 1
      config: {batch_size: 16, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
      samples_per_second: 122.157
      speedup: 1
      efficiency: 1
      measured: true
    - replicas: 2
      config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
      samples_per_second: 153.856
      speedup: 1.25949
      efficiency: 0.629746
      measured: true
  strong:
    - replicas: 1
      config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
      samples_per_second: 140.245
      speedup: 1
      efficiency: 1
      measured: true
    - replicas: 2
      config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
      samples_per_second: 153.856
      speedup: 1.09705
      efficiency: 0.548526
      measured: true
findings:
  - kind: noisy
    message: "The 187 samples/s could be anything from 154 to 228. Other work on this host, or steps of uneven size, blur it. Use a quieter host, or more time: a larger --budget, --rounds or --soak."
  - kind: synthetic_data
    message: "The data were synthetic, so input was not measured. Real training is this fast only if loading keeps up."
  - kind: batchnorm_accumulation
    message: "BatchNorm takes its statistics from each micro-batch of 16, not from the global batch of 32, so training is not the same as with one large batch. A range such as --batch-size 32..32 keeps the micro-batch larger."
  - kind: poor_scaling
    message: "2 replicas give 1.1x of 2 (55%), with the same global batch. Only 8% of the step is sync, so the replicas slow each other's compute, or each has too small a batch. Fewer replicas waste less."
stopped: converged
wall_seconds: 50.6797
planning_seconds: 0.056504
memory_limit_bytes: 23412140237
surrogate:
  leave_one_out_error: 0.159247

# Every config that the search tried.
probes:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 101.825
    interval: [91.557, 113.245]
    step_seconds: 0.314263
    input_seconds: 0
    compute_seconds: 0.306612
    sync_seconds: 0
    update_seconds: 0.00765104
    memory_bytes: 463163392
    host_memory_bytes: 463163392
    wall_seconds: 2.97797
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 153.856
    interval: [145.885, 162.263]
    step_seconds: 0.207987
    input_seconds: 0
    compute_seconds: 0.184978
    sync_seconds: 0.0170984
    update_seconds: 0.0059098
    memory_bytes: 622395392
    host_memory_bytes: 622395392
    wall_seconds: 1.71427
  - config: {batch_size: 2, accumulation: 8, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 79.3988
    step_seconds: 0.403029
    input_seconds: 0
    compute_seconds: 0.376878
    sync_seconds: 0.0202645
    update_seconds: 0.00588611
    memory_bytes: 390111232
    host_memory_bytes: 390111232
    wall_seconds: 1.03313
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 98.9162
    step_seconds: 0.323506
    input_seconds: 0
    compute_seconds: 0.295751
    sync_seconds: 0.0204291
    update_seconds: 0.00732643
    memory_bytes: 605536256
    host_memory_bytes: 605536256
    wall_seconds: 1.32261
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 137.59
    interval: [128.374, 147.467]
    step_seconds: 0.232576
    input_seconds: 0
    compute_seconds: 0.227287
    sync_seconds: 0
    update_seconds: 0.00528837
    memory_bytes: 487763968
    host_memory_bytes: 487763968
    wall_seconds: 2.00014
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: default}
    status: ok
    samples_per_second: 172.214
    interval: [163.534, 181.355]
    step_seconds: 0.185815
    input_seconds: 0
    compute_seconds: 0.160348
    sync_seconds: 0.0184854
    update_seconds: 0.00698156
    memory_bytes: 606760960
    host_memory_bytes: 606760960
    wall_seconds: 2.09206
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: sharded, precision: fp32, layout: channels_last, allocator: default}
    status: ok
    samples_per_second: 145.96
    interval: [144.11, 147.834]
    step_seconds: 0.219238
    input_seconds: 0
    compute_seconds: 0.184403
    sync_seconds: 0.0296438
    update_seconds: 0.00519107
    memory_bytes: 560189440
    host_memory_bytes: 560189440
    wall_seconds: 1.21033
  - config: {batch_size: 16, accumulation: 2, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: default}
    status: ok
    samples_per_second: 90.0204
    step_seconds: 0.355475
    input_seconds: 0
    compute_seconds: 0.347868
    sync_seconds: 0
    update_seconds: 0.0076071
    memory_bytes: 347107328
    host_memory_bytes: 347107328
    wall_seconds: 1.17969
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: sharded, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 146.17
    interval: [139.687, 152.954]
    step_seconds: 0.218923
    input_seconds: 0
    compute_seconds: 0.191837
    sync_seconds: 0.0207139
    update_seconds: 0.00637197
    memory_bytes: 586924032
    host_memory_bytes: 586924032
    wall_seconds: 1.78205
  - config: {batch_size: 8, accumulation: 2, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: default}
    status: ok
    samples_per_second: 137.889
    interval: [121.333, 156.704]
    step_seconds: 0.232071
    input_seconds: 0
    compute_seconds: 0.203652
    sync_seconds: 0.0196911
    update_seconds: 0.0087279
    memory_bytes: 492826624
    host_memory_bytes: 492826624
    wall_seconds: 1.8143
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: parameter_server, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 137.751
    interval: [122.309, 155.143]
    step_seconds: 0.232302
    input_seconds: 0
    compute_seconds: 0.199358
    sync_seconds: 0.0312042
    update_seconds: 0.0017403
    memory_bytes: 584663040
    host_memory_bytes: 584663040
    wall_seconds: 1.32802
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: parameter_server, precision: fp32, layout: channels_last, allocator: default}
    status: ok
    samples_per_second: 127.819
    interval: [106.488, 153.424]
    step_seconds: 0.250353
    input_seconds: 0
    compute_seconds: 0.207921
    sync_seconds: 0.0356907
    update_seconds: 0.00674147
    memory_bytes: 560975872
    host_memory_bytes: 560975872
    wall_seconds: 1.41426

# The finalists and the baseline, timed again in turns.
confirmation:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 131.929
    interval: [123.595, 140.825]
    step_seconds: 0.242555
    input_seconds: 0
    compute_seconds: 0.235787
    sync_seconds: 0
    update_seconds: 0.00676801
    memory_bytes: 463192064
    host_memory_bytes: 463192064
    wall_seconds: 2.40802
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: default}
    status: ok
    samples_per_second: 178.77
    interval: [157.445, 202.984]
    step_seconds: 0.179001
    input_seconds: 0
    compute_seconds: 0.157071
    sync_seconds: 0.0147974
    update_seconds: 0.00713226
    memory_bytes: 606371840
    host_memory_bytes: 606371840
    wall_seconds: 1.71327
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 213.952
    interval: [207.376, 220.737]
    step_seconds: 0.149566
    input_seconds: 0
    compute_seconds: 0.12865
    sync_seconds: 0.0142839
    update_seconds: 0.00663255
    memory_bytes: 619872256
    host_memory_bytes: 619872256
    wall_seconds: 1.24593
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 208.587
    interval: [204.732, 212.514]
    step_seconds: 0.153413
    input_seconds: 0
    compute_seconds: 0.133582
    sync_seconds: 0.0141074
    update_seconds: 0.00572397
    memory_bytes: 622141440
    host_memory_bytes: 622141440
    wall_seconds: 1.62884
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: default}
    status: ok
    samples_per_second: 141.4
    interval: [118.593, 168.592]
    step_seconds: 0.226309
    input_seconds: 0
    compute_seconds: 0.201023
    sync_seconds: 0.0159059
    update_seconds: 0.00938037
    memory_bytes: 600276992
    host_memory_bytes: 600276992
    wall_seconds: 1.8035
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 136.439
    interval: [119.679, 155.545]
    step_seconds: 0.234538
    input_seconds: 0
    compute_seconds: 0.226548
    sync_seconds: 0
    update_seconds: 0.00798954
    memory_bytes: 463273984
    host_memory_bytes: 463273984
    wall_seconds: 1.87666
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 133.529
    interval: [126.998, 140.397]
    step_seconds: 0.239648
    input_seconds: 0
    compute_seconds: 0.232472
    sync_seconds: 0
    update_seconds: 0.00717647
    memory_bytes: 463085568
    host_memory_bytes: 463085568
    wall_seconds: 1.67014
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: default}
    status: ok
    samples_per_second: 189.062
    interval: [178.665, 200.065]
    step_seconds: 0.169256
    input_seconds: 0
    compute_seconds: 0.144945
    sync_seconds: 0.018155
    update_seconds: 0.00615687
    memory_bytes: 592764928
    host_memory_bytes: 592764928
    wall_seconds: 1.17651
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 166.181
    interval: [148.827, 185.559]
    step_seconds: 0.192561
    input_seconds: 0
    compute_seconds: 0.168448
    sync_seconds: 0.0181503
    update_seconds: 0.00596249
    memory_bytes: 619888640
    host_memory_bytes: 619888640
    wall_seconds: 1.82572
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 150.548
    interval: [143.715, 157.705]
    step_seconds: 0.212557
    input_seconds: 0
    compute_seconds: 0.188738
    sync_seconds: 0.0170701
    update_seconds: 0.00674955
    memory_bytes: 634564608
    host_memory_bytes: 634564608
    wall_seconds: 2.04508
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: default}
    status: ok
    samples_per_second: 129.044
    interval: [123.589, 134.741]
    step_seconds: 0.247977
    input_seconds: 0
    compute_seconds: 0.216188
    sync_seconds: 0.024139
    update_seconds: 0.00764971
    memory_bytes: 611434496
    host_memory_bytes: 611434496
    wall_seconds: 1.9267
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 89.2764
    interval: [83.2515, 95.7374]
    step_seconds: 0.358437
    input_seconds: 0
    compute_seconds: 0.348956
    sync_seconds: 0
    update_seconds: 0.00948142
    memory_bytes: 463171584
    host_memory_bytes: 463171584
    wall_seconds: 2.02323
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 120.285
    interval: [109.577, 132.038]
    step_seconds: 0.266035
    input_seconds: 0
    compute_seconds: 0.257125
    sync_seconds: 0
    update_seconds: 0.00891041
    memory_bytes: 463220736
    host_memory_bytes: 463220736
    wall_seconds: 2.67737
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: default}
    status: ok
    samples_per_second: 184.74
    interval: [176.586, 193.269]
    step_seconds: 0.173217
    input_seconds: 0
    compute_seconds: 0.151888
    sync_seconds: 0.0144668
    update_seconds: 0.00686221
    memory_bytes: 606441472
    host_memory_bytes: 606441472
    wall_seconds: 1.56699
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 207.064
    interval: [200.796, 213.528]
    step_seconds: 0.154542
    input_seconds: 0
    compute_seconds: 0.13375
    sync_seconds: 0.0152877
    update_seconds: 0.00550418
    memory_bytes: 632844288
    host_memory_bytes: 632844288
    wall_seconds: 1.30756
