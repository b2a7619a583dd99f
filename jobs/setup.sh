# shellcheck shell=bash
# Functions that install and build, for the scripts that source this from the project's root.

# Installs those of the Debian packages that are missing. Without apt or the right to use it, as on
# a cluster, it names them and goes on: modules may provide them, and CMake will say if not.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    as_root=(sudo)
    if ! may_use_sudo; then
      echo "Without root, these are not installed, and what is here is used: ${missing[*]}" >&2
      return 0
    fi
  fi
  echo "Installing: ${missing[*]}" >&2
  # One unreachable source fails the update, and need not stop the installation.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null ||
    echo "They could not be installed, and what is here is used." >&2
}

# Asks for a password only at a terminal, and only of a user who is meant to have sudo.
may_use_sudo() {
  command -v sudo >/dev/null || return 1
  sudo -n true 2>/dev/null || { [[ -t 0 && " $(id -nG) " =~ \ (sudo|admin|wheel)\  ]] && sudo -v; }
}

install_build_packages() {
  install_packages g++ make ninja-build cmake pkg-config openmpi-bin libopenmpi-dev \
    libhdf5-openmpi-dev libcli11-dev libtomlplusplus-dev nlohmann-json3-dev libfmt-dev \
    libdeflate-dev libpng-dev libfftw3-dev libpugixml-dev libgdal-dev
}

# find_python REQUIREMENTS MODULE... sets PYTHON to an interpreter that has the modules: the one
# that is here, or else that of build/venv with the requirements installed.
find_python() {
  local requirements=$1 imports venv=$PWD/build/venv
  shift
  imports="import $(IFS=, && echo "$*")"
  export PYTHON=${PYTHON:-python3}
  "$PYTHON" -c "$imports" 2>/dev/null && return 0
  PYTHON=$venv/bin/python
  "$PYTHON" -c "$imports" 2>/dev/null || install_in_venv "$requirements"
}

install_in_venv() {
  if [[ ! -x build/venv/bin/pip ]]; then
    install_packages python3 python3-venv
    python3 -m venv build/venv
  fi
  build/venv/bin/pip install --quiet --disable-pip-version-check -r "$1"
}

# Configures with the given CMake options and those in HALOCORR_CMAKE_OPTIONS, and builds in build/.
build() {
  local more processes=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
  read -ra more <<<"${HALOCORR_CMAKE_OPTIONS:-}"
  # Ninja keeps more cores busy. A folder that is already configured keeps its generator.
  if command -v ninja >/dev/null; then local -x CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  cmake --preset release "$@" "${more[@]}" | sed -n 's/^-- halocorr: //p'
  cmake --build --preset release --parallel "$processes"
}
