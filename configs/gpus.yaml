# The GPUs that `autotune plan` knows. A file of your own, given with --gpu-file, has the same form.
#
#   like                   Another GPU, whose figures hold unless they are given here.
#   aliases                Other names for --on.
#   reported_as            Its name in nvidia-smi. Brands such as NVIDIA and GeForce may be left out.
#   memory_gib             What nvidia-smi shows, which is less than the data sheet's where ECC is on.
#   memory_gb_per_second   The memory's bandwidth.
#   *_tflops               Without sparsity, and summing in fp32 as training does. A GPU without
#                          matrix units for a type has no figure for it.
#   multiprocessors        SMs, or AMD's compute units.
#   link_gb_per_second     One way, from one GPU to the others of its node. GeForce cards have half
#                          of their PCIe rate, since all goes through the host.
#   per_node               GPUs in a node (default 8).
#   network_gb_per_second  One way, out of a node (default 12.5, which is 100 Gbit/s).
#   source                 Where the maker publishes the card's figures. The last two are those of
#                          the system named there, and else the defaults.

p100:
  reported_as: [P100-SXM2]
  memory_gib: 16
  memory_gb_per_second: 732
  fp32_tflops: 10.6
  multiprocessors: 56
  link_gb_per_second: 80
  network_gb_per_second: 50
  source: NVIDIA Tesla P100 data sheet (SXM2); DGX-1

p100-pcie:
  reported_as: [P100-PCIE-16GB]
  memory_gib: 16
  memory_gb_per_second: 732
  fp32_tflops: 9.3
  multiprocessors: 56
  link_gb_per_second: 16
  source: NVIDIA Tesla P100 data sheet (PCIe)

v100-16gb:
  aliases: [v100]
  reported_as: [V100-SXM2-16GB]
  memory_gib: 16
  memory_gb_per_second: 900
  fp32_tflops: 15.7
  fp16_tflops: 125
  multiprocessors: 80
  link_gb_per_second: 150
  network_gb_per_second: 50
  source: NVIDIA V100 data sheet (SXM2); DGX-1

v100-32gb:
  like: v100-16gb
  reported_as: [V100-SXM2-32GB]
  memory_gib: 32

v100-16gb-pcie:
  reported_as: [V100-PCIE-16GB]
  memory_gib: 16
  memory_gb_per_second: 900
  fp32_tflops: 14
  fp16_tflops: 112
  multiprocessors: 80
  link_gb_per_second: 16
  source: NVIDIA V100 data sheet (PCIe)

v100-32gb-pcie:
  like: v100-16gb-pcie
  reported_as: [V100-PCIE-32GB]
  memory_gib: 32

t4:
  reported_as: [T4]
  memory_gib: 15
  memory_gb_per_second: 320
  fp32_tflops: 8.1
  fp16_tflops: 65
  multiprocessors: 40
  link_gb_per_second: 16
  source: NVIDIA T4 data sheet

rtx8000:
  reported_as: [Quadro RTX 8000]
  memory_gib: 48
  memory_gb_per_second: 672
  fp32_tflops: 16.3
  fp16_tflops: 130.5
  multiprocessors: 72
  link_gb_per_second: 16
  source: NVIDIA Quadro RTX 8000 data sheet

a10:
  reported_as: [A10]
  memory_gib: 22.5
  memory_gb_per_second: 600
  fp32_tflops: 31.2
  tf32_tflops: 62.5
  fp16_tflops: 125
  bf16_tflops: 125
  multiprocessors: 72
  link_gb_per_second: 32
  source: NVIDIA A10 data sheet

a10g:
  reported_as: [A10G]
  memory_gib: 22.5
  memory_gb_per_second: 600
  fp32_tflops: 31.5
  tf32_tflops: 35
  fp16_tflops: 70
  bf16_tflops: 70
  multiprocessors: 80
  link_gb_per_second: 32
  source: NVIDIA A10G data sheet

a30:
  reported_as: [A30]
  memory_gib: 24
  memory_gb_per_second: 933
  fp32_tflops: 10.3
  tf32_tflops: 82
  fp16_tflops: 165
  bf16_tflops: 165
  multiprocessors: 56
  link_gb_per_second: 32
  source: NVIDIA A30 data sheet

a40:
  reported_as: [A40]
  memory_gib: 45
  memory_gb_per_second: 696
  fp32_tflops: 37.4
  tf32_tflops: 74.8
  fp16_tflops: 149.7
  bf16_tflops: 149.7
  multiprocessors: 84
  link_gb_per_second: 32
  source: NVIDIA A40 data sheet

a6000:
  aliases: [rtx-a6000]
  reported_as: [RTX A6000]
  memory_gib: 48
  memory_gb_per_second: 768
  fp32_tflops: 38.7
  tf32_tflops: 77.4
  fp16_tflops: 154.8
  bf16_tflops: 154.8
  multiprocessors: 84
  link_gb_per_second: 32
  source: NVIDIA Ampere GA102 white paper

a100-40gb:
  reported_as: [A100-SXM4-40GB]
  memory_gib: 40
  memory_gb_per_second: 1555
  fp32_tflops: 19.5
  tf32_tflops: 156
  fp16_tflops: 312
  bf16_tflops: 312
  multiprocessors: 108
  link_gb_per_second: 300
  network_gb_per_second: 200
  source: NVIDIA A100 data sheet (SXM4); DGX A100

a100-80gb:
  like: a100-40gb
  aliases: [a100]
  reported_as: [A100-SXM4-80GB]
  memory_gib: 80
  memory_gb_per_second: 2039

a100-40gb-pcie:
  reported_as: [A100-PCIE-40GB]
  memory_gib: 40
  memory_gb_per_second: 1555
  fp32_tflops: 19.5
  tf32_tflops: 156
  fp16_tflops: 312
  bf16_tflops: 312
  multiprocessors: 108
  link_gb_per_second: 32
  source: NVIDIA A100 data sheet (PCIe)

a100-80gb-pcie:
  like: a100-40gb-pcie
  reported_as: [A100 80GB PCIe]
  memory_gib: 80
  memory_gb_per_second: 1935

l4:
  reported_as: [L4]
  memory_gib: 22.5
  memory_gb_per_second: 300
  fp32_tflops: 30.3
  tf32_tflops: 60
  fp16_tflops: 121
  bf16_tflops: 121
  multiprocessors: 58
  link_gb_per_second: 32
  source: NVIDIA L4 data sheet

l40:
  reported_as: [L40]
  memory_gib: 45
  memory_gb_per_second: 864
  fp32_tflops: 90.5
  tf32_tflops: 90.5
  fp16_tflops: 181
  bf16_tflops: 181
  multiprocessors: 142
  link_gb_per_second: 32
  source: NVIDIA Ada white paper

l40s:
  reported_as: [L40S]
  memory_gib: 45
  memory_gb_per_second: 864
  fp32_tflops: 91.6
  tf32_tflops: 183
  fp16_tflops: 362
  bf16_tflops: 362
  multiprocessors: 142
  link_gb_per_second: 32
  source: NVIDIA L40S data sheet

rtx6000-ada:
  reported_as: [RTX 6000 Ada]
  memory_gib: 48
  memory_gb_per_second: 960
  fp32_tflops: 91.1
  tf32_tflops: 182
  fp16_tflops: 364
  bf16_tflops: 364
  multiprocessors: 142
  link_gb_per_second: 32
  source: NVIDIA RTX 6000 Ada data sheet

h100:
  aliases: [h100-80gb, h100-sxm]
  reported_as: [H100 80GB HBM3]
  memory_gib: 79.6
  memory_gb_per_second: 3350
  fp32_tflops: 66.9
  tf32_tflops: 494.7
  fp16_tflops: 989.4
  bf16_tflops: 989.4
  multiprocessors: 132
  link_gb_per_second: 450
  network_gb_per_second: 400
  source: NVIDIA H100 white paper (SXM5); DGX H100

h100-pcie:
  reported_as: [H100 PCIe]
  memory_gib: 79.6
  memory_gb_per_second: 2000
  fp32_tflops: 51.2
  tf32_tflops: 378
  fp16_tflops: 756
  bf16_tflops: 756
  multiprocessors: 114
  link_gb_per_second: 64
  source: NVIDIA H100 white paper (PCIe)

h100-nvl:
  reported_as: [H100 NVL]
  memory_gib: 93.6
  memory_gb_per_second: 3900
  fp32_tflops: 60
  tf32_tflops: 417
  fp16_tflops: 835
  bf16_tflops: 835
  multiprocessors: 132
  link_gb_per_second: 64
  source: NVIDIA H100 NVL data sheet

h200:
  reported_as: [H200]
  memory_gib: 140.4
  memory_gb_per_second: 4800
  fp32_tflops: 66.9
  tf32_tflops: 494.7
  fp16_tflops: 989.4
  bf16_tflops: 989.4
  multiprocessors: 132
  link_gb_per_second: 450
  network_gb_per_second: 400
  source: NVIDIA H200 data sheet (SXM); DGX H200

h200-nvl:
  reported_as: [H200 NVL]
  memory_gib: 140.4
  memory_gb_per_second: 4800
  fp32_tflops: 60
  tf32_tflops: 417
  fp16_tflops: 835
  bf16_tflops: 835
  multiprocessors: 132
  link_gb_per_second: 64
  source: NVIDIA H200 data sheet (NVL)

b200:
  reported_as: [B200]
  memory_gib: 179
  memory_gb_per_second: 7700
  fp32_tflops: 75
  tf32_tflops: 1125
  fp16_tflops: 2250
  bf16_tflops: 2250
  multiprocessors: 148
  link_gb_per_second: 900
  network_gb_per_second: 400
  source: NVIDIA Blackwell data sheet (HGX B200); DGX B200

gtx1080ti:
  reported_as: [GTX 1080 Ti]
  memory_gib: 11
  memory_gb_per_second: 484
  fp32_tflops: 11.3
  multiprocessors: 28
  link_gb_per_second: 8
  source: NVIDIA Turing white paper

rtx2080ti:
  reported_as: [RTX 2080 Ti]
  memory_gib: 11
  memory_gb_per_second: 616
  fp32_tflops: 13.4
  fp16_tflops: 53.8
  multiprocessors: 68
  link_gb_per_second: 8
  source: NVIDIA Turing white paper

rtx3060:
  reported_as: [RTX 3060]
  memory_gib: 12
  memory_gb_per_second: 360
  fp32_tflops: 12.7
  tf32_tflops: 12.7
  fp16_tflops: 25.5
  bf16_tflops: 25.5
  multiprocessors: 28
  link_gb_per_second: 16
  source: NVIDIA GeForce RTX 3060 specifications, at the GA102 rates for each SM

rtx3070:
  reported_as: [RTX 3070]
  memory_gib: 8
  memory_gb_per_second: 448
  fp32_tflops: 20.3
  tf32_tflops: 20.3
  fp16_tflops: 40.6
  bf16_tflops: 40.6
  multiprocessors: 46
  link_gb_per_second: 16
  source: NVIDIA Ampere GA102 white paper

rtx3080:
  reported_as: [RTX 3080]
  memory_gib: 10
  memory_gb_per_second: 760
  fp32_tflops: 29.8
  tf32_tflops: 29.8
  fp16_tflops: 59.5
  bf16_tflops: 59.5
  multiprocessors: 68
  link_gb_per_second: 16
  source: NVIDIA Ampere GA102 white paper

rtx3090:
  reported_as: [RTX 3090]
  memory_gib: 24
  memory_gb_per_second: 936
  fp32_tflops: 35.6
  tf32_tflops: 35.6
  fp16_tflops: 71
  bf16_tflops: 71
  multiprocessors: 82
  link_gb_per_second: 16
  source: NVIDIA Ampere GA102 white paper

rtx4070:
  reported_as: [RTX 4070]
  memory_gib: 12
  memory_gb_per_second: 504
  fp32_tflops: 29.1
  tf32_tflops: 29.1
  fp16_tflops: 58.3
  bf16_tflops: 58.3
  multiprocessors: 46
  link_gb_per_second: 16
  source: NVIDIA RTX Blackwell white paper

rtx4080:
  reported_as: [RTX 4080]
  memory_gib: 16
  memory_gb_per_second: 717
  fp32_tflops: 48.7
  tf32_tflops: 48.7
  fp16_tflops: 97.5
  bf16_tflops: 97.5
  multiprocessors: 76
  link_gb_per_second: 16
  source: NVIDIA Ada white paper

rtx4090:
  reported_as: [RTX 4090]
  memory_gib: 24
  memory_gb_per_second: 1008
  fp32_tflops: 82.6
  tf32_tflops: 82.6
  fp16_tflops: 165.2
  bf16_tflops: 165.2
  multiprocessors: 128
  link_gb_per_second: 16
  source: NVIDIA Ada white paper

rtx5080:
  reported_as: [RTX 5080]
  memory_gib: 15.9
  memory_gb_per_second: 960
  fp32_tflops: 56.3
  tf32_tflops: 56.3
  fp16_tflops: 112.6
  bf16_tflops: 112.6
  multiprocessors: 84
  link_gb_per_second: 32
  source: NVIDIA RTX Blackwell white paper

rtx5090:
  reported_as: [RTX 5090]
  memory_gib: 31.8
  memory_gb_per_second: 1792
  fp32_tflops: 104.8
  tf32_tflops: 104.8
  fp16_tflops: 209.5
  bf16_tflops: 209.5
  multiprocessors: 170
  link_gb_per_second: 32
  source: NVIDIA RTX Blackwell white paper

mi210:
  reported_as: [MI210]
  memory_gib: 64
  memory_gb_per_second: 1600
  fp32_tflops: 45.3
  fp16_tflops: 181
  bf16_tflops: 181
  multiprocessors: 104
  link_gb_per_second: 32
  source: AMD Instinct MI210 brochure

mi250x:
  reported_as: [MI250X]
  memory_gib: 64
  memory_gb_per_second: 1638
  fp32_tflops: 47.9
  fp16_tflops: 191.5
  bf16_tflops: 191.5
  multiprocessors: 110
  link_gb_per_second: 100
  network_gb_per_second: 100
  source: AMD Instinct MI250X data sheet, for one of its two dies; Frontier

mi300x:
  reported_as: [MI300X]
  memory_gib: 192
  memory_gb_per_second: 5300
  fp32_tflops: 163.4
  tf32_tflops: 653.7
  fp16_tflops: 1307.4
  bf16_tflops: 1307.4
  multiprocessors: 304
  link_gb_per_second: 448
  network_gb_per_second: 400
  source: AMD Instinct MI300X data sheet and platform

rx7900xtx:
  reported_as: [RX 7900 XTX]
  memory_gib: 24
  memory_gb_per_second: 960
  fp32_tflops: 61.4
  fp16_tflops: 122.8
  bf16_tflops: 122.8
  multiprocessors: 96
  link_gb_per_second: 16
  source: AMD Radeon RX 7900 XTX specifications
