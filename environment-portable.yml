# Changes to environment.yml for the wheel, which must be small and run on older systems. A line
# here replaces the line of the same package there.
channels:
  - conda-forge
dependencies:
  - sysroot_linux-64=2.28  # The oldest glibc that the programs will run on.
  - kernel-headers_linux-64=5.14.0  # As new as those of the ordinary build.
  - ceres-solver=2.2.0=cpulgpl*  # This build does not link SuiteSparse, which is under the GPL.
  - eigen=3.4.0  # That build of Ceres asks for this version.
  - libblas=*=*netlib  # Ceres links LAPACK, though autotune never calls it, and this one is small.
  - libxml2-16=2.15.4=hbdfff7e_1  # hwloc links it. This build does without ICU's 34 MiB.
  - fmt=12.2.0
