# shellcheck shell=bash
# The build under ASan and UBSan, for scripts/test-sanitized and scripts/fuzz. It needs a conda.

# build_sanitized ROOT WORK TARGET builds it in WORK/sanitized.
build_sanitized() {
  local root=$1 work=$2 specs gcc
  "$root/scripts/build" autotune autotune-probe >&2
  mapfile -t specs < <(conda_specs "$root/tests/fuzz/environment.yml")
  conda_create "$work/clang" "${specs[@]}"
  # shellcheck source=/dev/null
  source "$work/tools.sh"
  gcc="--gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)") --sysroot=$(g++ -print-sysroot)"
  cmake -S "$root" -B "$work/sanitized" -G Ninja -DCMAKE_BUILD_TYPE=None -DAUTOTUNE_SANITIZE=ON \
    -DAUTOTUNE_WORKER=OFF -DAUTOTUNE_BUNDLE=OFF "-DCMAKE_PREFIX_PATH=$work/env" \
    "-DCMAKE_EXE_LINKER_FLAGS=-Wl,-rpath-link,$work/env/lib" \
    "-DCMAKE_CXX_COMPILER=$work/clang/bin/clang++" "-DCMAKE_CXX_FLAGS=$gcc -O1 -g1" >&2
  cmake --build "$work/sanitized" --parallel "$(nproc)" --target "$3" >&2
}
