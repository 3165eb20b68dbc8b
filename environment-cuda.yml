# Stands in for the libtorch line of environment.yml where there is an NVIDIA GPU. scripts/setup
# narrows it to the CUDA and the CPU of the host. The -dev packages hold the headers that c10d includes.
channels:
  - conda-forge
dependencies:
  - libtorch=2.10.0=cuda*_mkl_*
  - cuda-cudart-dev
  - cuda-crt
  - libcublas-dev
  - libcusolver-dev
  - libcusparse-dev
  - nccl
