# The compiler of scripts/test-sanitized and scripts/fuzz.
channels:
  - conda-forge
dependencies:
  - clangxx=22.1.0
  - compiler-rt=22.1.0
