# The linters that scripts/lint runs.
channels:
  - conda-forge
dependencies:
  - clang=22.1.0  # For the built-in headers that clang-tidy needs.
  - clang-tools=22.1.0
  - cuda-nvml-dev=13.2.51  # The header that the stand-in for NVML is held against.
  - mypy=2.3.0
  - ruff=0.16.9
  - shellcheck=0.11.0
