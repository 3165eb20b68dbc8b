# shellcheck shell=bash
# Installing packages, for scripts/setup and scripts/lint.

fail() {
  echo "autotune: $*" >&2
  exit 2
}

conda_program() {
  local program
  for program in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    if type -P -- "$program"; then return; fi
  done
}

conda_specs() {
  sed -n '/^dependencies:/,$ s/^  - \([^ ]*\).*/\1/p' "$1"
}

# conda_has PREFIX SPEC... tells whether PREFIX was made there from these specs, and maybe others.
conda_has() {
  local prefix=$1 made spec
  shift
  made=$(cat "$prefix/specs" 2>/dev/null) && [[ $made == "$prefix "* ]] || return 1
  for spec in "$@"; do
    [[ "$made " == *" $spec "* ]] || return 1
  done
}

# conda_create PREFIX SPEC... does nothing if PREFIX was made there from the same specs.
conda_create() {
  local prefix=$1 program said
  shift
  [[ $(cat "$prefix/specs" 2>/dev/null) != "$prefix $*" ]] || return 0
  program=$(conda_program)
  [[ -n $program ]] || fail "none of micromamba, mamba and conda is installed"
  echo "autotune: installing from conda-forge into $prefix" >&2
  # A running autotune may have its libraries open, and NFS cannot remove the folder of those.
  [[ ! -e $prefix ]] || mv "$prefix" "$(mktemp -d "$prefix.old-XXXXXX")"
  rm -rf "$prefix".old-* 2>/dev/null || true
  # With --quiet, micromamba would not say why it failed.
  said=$("$program" create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" 2>&1) ||
    fail "$program could not install $*"$'\n'"$(tail -n 30 <<<"$said")"
  echo "$prefix $*" >"$prefix/specs"
}

apt_install() {
  local package missing=() as_root=()
  command -v apt-get >/dev/null ||
    fail "found neither conda nor apt; install micromamba, or build with plain CMake (docs/install.md)"
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "autotune: installing ${missing[*]}" >&2
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "that needs root; install them, or install micromamba, which needs none"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}
