# shellcheck shell=bash
# Chooses PyTorch's CUDA build, for scripts/setup.

# Prints the major version of the CUDA that this host's GPUs can run, and then their lowest compute
# capability times ten. Prints nothing if the CPU's build is wanted.
choose_cuda() {
  case ${AUTOTUNE_CUDA:-} in
    0) ;;
    12) echo 12 70 ;;
    13) echo 13 75 ;;
    1) if has_gpus; then cuda_for_gpus; else echo 13 75; fi ;;
    "") if has_gpus; then cuda_for_gpus; fi ;;
    *) fail "AUTOTUNE_CUDA must be 0, 1, 12 or 13, not '$AUTOTUNE_CUDA'" ;;
  esac
}

has_gpus() {
  [[ $(nvidia-smi -L 2>/dev/null) == GPU* ]]
}

# Prints the lowest value of that field among the GPUs.
lowest_of_gpus() {
  nvidia-smi "--query-gpu=$1" --format=csv,noheader | sort --version-sort | sed -n 1p
}

refuse_gpus() {
  fail "$*. Set AUTOTUNE_TORCH to a Python whose PyTorch (2.10 or later) runs on these GPUs, or" \
    "AUTOTUNE_CUDA=0 to tune on the CPU. Tuning a command of your own needs neither"
}

# CUDA 12 needs driver 525. CUDA 13 needs driver 580, and has no code for GPUs before Turing (7.5).
cuda_for_gpus() {
  local driver capability
  driver=$(lowest_of_gpus driver_version) && [[ $driver =~ ^[0-9]+\. ]] ||
    refuse_gpus "nvidia-smi lists GPUs, but does not give the driver's version"
  ((${driver%%.*} >= 525)) ||
    refuse_gpus "the NVIDIA driver is $driver, and PyTorch's CUDA builds need 525 or later"
  capability=$(lowest_of_gpus compute_cap) && [[ $capability =~ ^[0-9]+\.[0-9]$ ]] ||
    refuse_gpus "nvidia-smi lists GPUs, but does not give their compute capability"
  capability=${capability/./}
  echo "$((${driver%%.*} >= 580 && capability >= 75 ? 13 : 12)) $capability"
}

# require_capability HAS NEEDS BUILD
require_capability() {
  (($1 >= $2)) || refuse_gpus "a GPU here has compute capability $(($1 / 10)).$(($1 % 10)), and $3" \
    "needs $(($2 / 10)).$(($2 % 10))"
}
