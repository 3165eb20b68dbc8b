# Tuned by autotune. Best: 163 samples/s, 1.42x the baseline (95%: 1.25x to 1.62x)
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
  free_memory_bytes: 24609796096
  gpus: []
  versions: {autotune: "0.1.0", kernel: "7.3.0-fc-v793", libc: "2.36", torch: "2.13.0"}

# Times are in seconds for an optimizer step; intervals are 95%.
best:
  config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
  status: ok
  samples_per_second: 163.352
  interval: [144.603, 184.533]
  step_seconds: 0.195896
  input_seconds: 0
  compute_seconds: 0.172937
  sync_seconds: 0.0164644
  update_seconds: 0.00649396
  memory_bytes: 634597376
  host_memory_bytes: 634597376
  wall_seconds: 11.8896
baseline:
  config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
  status: ok
  samples_per_second: 114.9
  interval: [103.601, 127.431]
  step_seconds: 0.278503
  input_seconds: 0
  compute_seconds: 0.269958
  sync_seconds: 0
  update_seconds: 0.00854587
  memory_bytes: 463937536
  host_memory_bytes: 463937536
  wall_seconds: 14.1838
  assumed: [batch_size, accumulation, replicas, threads, strategy, precision, layout, allocator]
confirmed: true
speedup:
  ratio: 1.42169
  interval: [1.25135, 1.61522]
reason: "By the surrogate's estimate the gain comes from layout=channels_last (about 1.14x); allocator=retain (about 1.11x); batch_size=16 replicas=2 threads=1 (about 1.08x)."
scaling:
  weak:
    - replicas: 1
      config: {batch_size: 16, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
      samples_per_second: 89.8409
      speedup: 1
      efficiency: 1
      measured: true
    - replicas: 2
      config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
      samples_per_second: 163.352
      speedup: 1.81824
      efficiency: 0.90912
      measured: true
  strong:
    - replicas: 1
      config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
      samples_per_second: 87.0865
      speedup: 1
      efficiency: 1
      measured: true
    - replicas: 2
      config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
      samples_per_second: 163.352
      speedup: 1.87575
      efficiency: 0.937874
      measured: true
findings:
  - kind: synthetic_data
    message: "The data were synthetic, so input was not measured. Real training is this fast only if loading keeps up."
  - kind: batchnorm_accumulation
    message: "BatchNorm takes its statistics from each micro-batch of 16, not from the global batch of 32, so training is not the same as with one large batch. A range such as --batch-size 32..32 keeps the micro-batch larger."
stopped: converged
wall_seconds: 60.0605
planning_seconds: 0.0648969
memory_limit_bytes: 23379306291
surrogate:
  leave_one_out_error: 0.195644

# Every config that the search tried.
probes:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 109.117
    interval: [103.605, 114.923]
    step_seconds: 0.293262
    input_seconds: 0
    compute_seconds: 0.285573
    sync_seconds: 0
    update_seconds: 0.00768931
    memory_bytes: 463802368
    host_memory_bytes: 463802368
    wall_seconds: 1.78476
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 175.096
    interval: [157.755, 194.343]
    step_seconds: 0.182757
    input_seconds: 0
    compute_seconds: 0.160523
    sync_seconds: 0.0157939
    update_seconds: 0.00644067
    memory_bytes: 631611392
    host_memory_bytes: 631611392
    wall_seconds: 1.90995
  - config: {batch_size: 2, accumulation: 8, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 113.65
    step_seconds: 0.281565
    input_seconds: 0
    compute_seconds: 0.25827
    sync_seconds: 0.0186834
    update_seconds: 0.00461154
    memory_bytes: 389898240
    host_memory_bytes: 389898240
    wall_seconds: 0.725202
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: sharded, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 149.988
    interval: [145.334, 154.791]
    step_seconds: 0.21335
    input_seconds: 0
    compute_seconds: 0.187762
    sync_seconds: 0.0206745
    update_seconds: 0.00491337
    memory_bytes: 577880064
    host_memory_bytes: 577880064
    wall_seconds: 1.1716
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 154.315
    interval: [147.381, 161.575]
    step_seconds: 0.207368
    input_seconds: 0
    compute_seconds: 0.1854
    sync_seconds: 0.0161415
    update_seconds: 0.00582695
    memory_bytes: 625176576
    host_memory_bytes: 625176576
    wall_seconds: 1.75039
  - config: {batch_size: 16, accumulation: 2, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 177.856
    interval: [163.232, 193.789]
    step_seconds: 0.179921
    input_seconds: 0
    compute_seconds: 0.175735
    sync_seconds: 0
    update_seconds: 0.0041861
    memory_bytes: 353390592
    host_memory_bytes: 353390592
    wall_seconds: 1.99473
  - config: {batch_size: 8, accumulation: 4, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 125.197
    interval: [89.6546, 174.829]
    step_seconds: 0.255598
    input_seconds: 0
    compute_seconds: 0.251692
    sync_seconds: 0
    update_seconds: 0.00390569
    memory_bytes: 276393984
    host_memory_bytes: 276393984
    wall_seconds: 1.05859
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: default}
    status: ok
    samples_per_second: 149.64
    interval: [129.669, 172.687]
    step_seconds: 0.213847
    input_seconds: 0
    compute_seconds: 0.18914
    sync_seconds: 0.0151557
    update_seconds: 0.00955082
    memory_bytes: 607158272
    host_memory_bytes: 607158272
    wall_seconds: 1.75164
  - config: {batch_size: 8, accumulation: 2, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 130.909
    interval: [125.191, 136.889]
    step_seconds: 0.244444
    input_seconds: 0
    compute_seconds: 0.211499
    sync_seconds: 0.0257608
    update_seconds: 0.00718446
    memory_bytes: 485978112
    host_memory_bytes: 485978112
    wall_seconds: 1.21916
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 164.665
    interval: [158.808, 170.738]
    step_seconds: 0.194334
    input_seconds: 0
    compute_seconds: 0.189049
    sync_seconds: 0
    update_seconds: 0.00528478
    memory_bytes: 491290624
    host_memory_bytes: 491290624
    wall_seconds: 1.55806
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: parameter_server, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 146.709
    interval: [142.155, 151.408]
    step_seconds: 0.21812
    input_seconds: 0
    compute_seconds: 0.193286
    sync_seconds: 0.0210035
    update_seconds: 0.00382984
    memory_bytes: 581394432
    host_memory_bytes: 581394432
    wall_seconds: 1.27463
  - config: {batch_size: 16, accumulation: 2, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: retain}
    status: ok
    samples_per_second: 106.523
    step_seconds: 0.300405
    input_seconds: 0
    compute_seconds: 0.295838
    sync_seconds: 0
    update_seconds: 0.00456701
    memory_bytes: 348622848
    host_memory_bytes: 348622848
    wall_seconds: 1.02391
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: sharded, precision: fp32, layout: channels_last, allocator: default}
    status: ok
    samples_per_second: 127.994
    interval: [109.215, 150.002]
    step_seconds: 0.250011
    input_seconds: 0
    compute_seconds: 0.2185
    sync_seconds: 0.0260742
    update_seconds: 0.00543697
    memory_bytes: 588644352
    host_memory_bytes: 588644352
    wall_seconds: 1.83483

# The finalists and the baseline, timed again in turns.
confirmation:
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 125.318
    interval: [101.773, 154.31]
    step_seconds: 0.25535
    input_seconds: 0
    compute_seconds: 0.24588
    sync_seconds: 0
    update_seconds: 0.00947029
    memory_bytes: 463892480
    host_memory_bytes: 463892480
    wall_seconds: 2.46763
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 186.586
    interval: [158.544, 219.587]
    step_seconds: 0.171503
    input_seconds: 0
    compute_seconds: 0.150803
    sync_seconds: 0.0141866
    update_seconds: 0.00651378
    memory_bytes: 631787520
    host_memory_bytes: 631787520
    wall_seconds: 1.83859
  - config: {batch_size: 16, accumulation: 2, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 130.735
    interval: [123.811, 138.047]
    step_seconds: 0.244769
    input_seconds: 0
    compute_seconds: 0.240155
    sync_seconds: 0
    update_seconds: 0.00461363
    memory_bytes: 348635136
    host_memory_bytes: 348635136
    wall_seconds: 1.39392
  - config: {batch_size: 16, accumulation: 2, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 158.739
    interval: [143.354, 175.775]
    step_seconds: 0.201589
    input_seconds: 0
    compute_seconds: 0.197528
    sync_seconds: 0
    update_seconds: 0.00406062
    memory_bytes: 346726400
    host_memory_bytes: 346726400
    wall_seconds: 2.18337
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 153.886
    interval: [146.607, 161.526]
    step_seconds: 0.207946
    input_seconds: 0
    compute_seconds: 0.186295
    sync_seconds: 0.0149554
    update_seconds: 0.00669614
    memory_bytes: 626249728
    host_memory_bytes: 626249728
    wall_seconds: 2.19574
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 115.809
    interval: [103.198, 129.961]
    step_seconds: 0.276317
    input_seconds: 0
    compute_seconds: 0.266952
    sync_seconds: 0
    update_seconds: 0.00936462
    memory_bytes: 463835136
    host_memory_bytes: 463835136
    wall_seconds: 2.31859
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 126.585
    interval: [118.037, 135.752]
    step_seconds: 0.252794
    input_seconds: 0
    compute_seconds: 0.246206
    sync_seconds: 0
    update_seconds: 0.00658759
    memory_bytes: 463867904
    host_memory_bytes: 463867904
    wall_seconds: 2.35819
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 191.461
    interval: [172.792, 212.147]
    step_seconds: 0.167136
    input_seconds: 0
    compute_seconds: 0.146164
    sync_seconds: 0.0151311
    update_seconds: 0.00584056
    memory_bytes: 629575680
    host_memory_bytes: 629575680
    wall_seconds: 1.90694
  - config: {batch_size: 16, accumulation: 2, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 195.577
    interval: [189.915, 201.407]
    step_seconds: 0.163619
    input_seconds: 0
    compute_seconds: 0.160068
    sync_seconds: 0
    update_seconds: 0.00355109
    memory_bytes: 353361920
    host_memory_bytes: 353361920
    wall_seconds: 1.66821
  - config: {batch_size: 16, accumulation: 2, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 176.68
    interval: [162.784, 191.763]
    step_seconds: 0.181118
    input_seconds: 0
    compute_seconds: 0.177227
    sync_seconds: 0
    update_seconds: 0.0038914
    memory_bytes: 353357824
    host_memory_bytes: 353357824
    wall_seconds: 2.45396
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 149.896
    interval: [143.646, 156.418]
    step_seconds: 0.213481
    input_seconds: 0
    compute_seconds: 0.188193
    sync_seconds: 0.0180553
    update_seconds: 0.00723303
    memory_bytes: 633192448
    host_memory_bytes: 633192448
    wall_seconds: 2.04269
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 108.017
    interval: [101.434, 115.029]
    step_seconds: 0.296249
    input_seconds: 0
    compute_seconds: 0.288653
    sync_seconds: 0
    update_seconds: 0.00759527
    memory_bytes: 463937536
    host_memory_bytes: 463937536
    wall_seconds: 2.0308
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 97.5737
    interval: [91.9359, 103.557]
    step_seconds: 0.327957
    input_seconds: 0
    compute_seconds: 0.317963
    sync_seconds: 0
    update_seconds: 0.0099946
    memory_bytes: 463691776
    host_memory_bytes: 463691776
    wall_seconds: 2.19528
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 157.806
    interval: [150.946, 164.977]
    step_seconds: 0.202781
    input_seconds: 0
    compute_seconds: 0.176514
    sync_seconds: 0.0201679
    update_seconds: 0.00609948
    memory_bytes: 631721984
    host_memory_bytes: 631721984
    wall_seconds: 1.87453
  - config: {batch_size: 16, accumulation: 2, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 142.841
    interval: [137.004, 148.926]
    step_seconds: 0.224025
    input_seconds: 0
    compute_seconds: 0.220246
    sync_seconds: 0
    update_seconds: 0.00377876
    memory_bytes: 353435648
    host_memory_bytes: 353435648
    wall_seconds: 1.87522
  - config: {batch_size: 16, accumulation: 2, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 114.733
    interval: [110.509, 119.119]
    step_seconds: 0.278908
    input_seconds: 0
    compute_seconds: 0.274102
    sync_seconds: 0
    update_seconds: 0.00480603
    memory_bytes: 348655616
    host_memory_bytes: 348655616
    wall_seconds: 1.68331
  - config: {batch_size: 16, accumulation: 1, replicas: 2, threads: 1, strategy: replicated, precision: fp32, layout: channels_last, allocator: retain}
    status: ok
    samples_per_second: 146.111
    interval: [134.708, 158.479]
    step_seconds: 0.219011
    input_seconds: 0
    compute_seconds: 0.196039
    sync_seconds: 0.0164431
    update_seconds: 0.00652952
    memory_bytes: 634597376
    host_memory_bytes: 634597376
    wall_seconds: 2.0311
  - config: {batch_size: 32, accumulation: 1, replicas: 1, threads: 2, strategy: replicated, precision: fp32, layout: contiguous, allocator: default}
    status: ok
    samples_per_second: 118.837
    interval: [110.472, 127.835]
    step_seconds: 0.269277
    input_seconds: 0
    compute_seconds: 0.26094
    sync_seconds: 0
    update_seconds: 0.00833654
    memory_bytes: 463773696
    host_memory_bytes: 463773696
    wall_seconds: 2.81335
