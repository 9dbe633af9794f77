# shellcheck shell=bash
# Sourced by every script: stops at the first failure and works from the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

# Installs those of the named Debian packages that are missing. Elsewhere it names them and carries on.
need() {
  if ! command -v apt-get >/dev/null; then
    echo "This step needs your system's equivalents of these Debian packages: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# unpack_for ARCHITECTURE PACKAGE...: unpacks another architecture's Debian packages in build/ARCHITECTURE, leaving
# the system's own package lists alone.
unpack_for() (
  [[ ! -e build/$1/unpacked ]] || return 0
  mkdir -p "build/$1/lists/partial"
  cd "build/$1"
  local package apt=(apt-get -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "Dir::Cache=$PWD"
    -o "Dir::State::Lists=$PWD/lists" -o Dir::State::Status=/dev/null)
  "${apt[@]}" update
  "${apt[@]}" download "${@:2}"
  for package in *.deb; do dpkg-deb --extract "$package" .; done
  touch unpacked
)

need_torch() { need python3-torch python3-torchvision libopenblas0-openmp; }
need_sanitizers() { need clang-14 libclang-rt-14-dev libomp-14-dev; }
need_compiler() { need g++ cmake ninja-build libcli11-dev; }
need_test_tools() {
  need g++ cmake ninja-build libcli11-dev libgtest-dev librapidcheck-dev libboost-context-dev libdnnl-dev python3
  need clang-14  # Reads oneDNN's headers, for the test that ours lack nothing.
  need_python_package
  python_with pytest==9.2.0 hypothesis==6.178.0 ml_dtypes
  python_with --no-deps --no-compile scikit-learn==1.9.1  # Only for its file of digits.
}

# Makes the builds that follow include the Python package, which they leave in build/PRESET/python.
need_python_package() {
  need python3-dev
  python_with nanobind==3.1.0 'numpy>=2,<2.5'
  export TENON_PYTHON=$PWD/build/python/bin/python
}

# PyTorch 2 and the libraries of its models. Compiling all their modules would take longer than the download.
need_pytorch() {
  need_python_package
  python_with --no-compile torch timm transformers
}

# build PRESET [TARGET...]
build() {
  cmake --preset "$1" --log-level=WARNING >/dev/null
  cmake --build "build/$1" --parallel "$(nproc)" ${2:+--target "${@:2}"} >&2
}

# Runs a command that uses build/sanitize, on the instruction set whose kernels it watches.
sanitized() {
  echo 'leak:libomp.so' >build/sanitize/known-leaks  # clang's OpenMP runtime loses a block for each of its threads.
  LSAN_OPTIONS=suppressions=$PWD/build/sanitize/known-leaks:print_suppressions=0 \
    ASAN_OPTIONS=allocator_may_return_null=1 TENON_ISA=avx2 "$@"
}

# run_tests BUILD_FOLDER [CTEST_OPTION...]. Tests use more threads than there are cores, so idle ones must not spin.
run_tests() {
  OMP_WAIT_POLICY=passive ctest --test-dir "$1" --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}"
}

# Makes build/python an environment that has the named PyPI packages.
python_with() {
  need python3-venv
  [[ -x build/python/bin/pip ]] || python3 -m venv build/python
  build/python/bin/pip install --quiet --disable-pip-version-check "$@"
}
