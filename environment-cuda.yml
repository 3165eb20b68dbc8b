# Stands in for the libtorch line of environment.yml where there is an NVIDIA GPU. The driver decides
# between the CUDA 12 and 13 builds; the -dev packages hold the headers that c10d includes.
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
