# Everything that autotune needs to build and run on a CPU. Where there is an NVIDIA GPU,
# scripts/setup swaps the libtorch line for the packages in environment-cuda.yml.
name: autotune
channels:
  - conda-forge
dependencies:
  - libtorch=2.14.1=cpu_*
  - ceres-solver=2.2.0=cpu*
  - eigen=5.0.1
  - cli11=2.7.2
  - yaml-cpp=0.8.0
  - nlohmann_json=3.12.0
  - fmt=12.1.0  # libtorch rules out a later one.
  - libhwloc=2.15.0
  - pcre2=10.47
  - bubblewrap=0.11.1
  - libjpeg-turbo=3.2.0
  - libpng=1.6.59
  - zlib=1.3.2  # Its headers, without which CMake does not accept libpng.
  - gtest=1.18.0
  - gcc=16.2.0
  - gxx=16.2.0
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
