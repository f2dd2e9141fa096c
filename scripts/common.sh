# shellcheck shell=bash
# Shared by the scripts in this folder: what to install, and how to build. Moves to the project's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Debian 12's packages, by what they are for.
declare -A packages=(
  [build]="g++ cmake ninja-build ccache mold pkgconf tzdata libabsl-dev libboost-dev libcli11-dev
           libfmt-dev libmariadb-dev libpq-dev librdkafka-dev libsqlite3-dev libssl-dev
           libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev libcurl4-openssl-dev libhiredis-dev
           libmicrohttpd-dev libminizip-dev libpugixml-dev prometheus-cpp-dev"
  [python]="python3 python3-venv"
  [package]="dpkg-dev file ca-certificates libsasl2-modules-gssapi-mit"
  [servers]="postgresql mariadb-server pgbouncer redis-server util-linux"
  [test]="libgtest-dev openssl prometheus chromium fonts-dejavu-core man-db
          zsh fish git sqlite3 systemd procps bubblewrap buildah shellcheck"
  [lint]="clang-format-19 clang-22 clang-tidy-22 shellcheck checkstyle rubocop ruby git"
  [bench]="percona-toolkit postgresql-15-partman time"
  [ruby]="ruby ruby-activerecord ruby-railties ruby-mysql2 ruby-pg ruby-sqlite3"
  [node]="nodejs npm"
  [java]="default-jdk-headless maven"
)

# The same groups on conda-forge, as far as it has them.
declare -A conda_packages=(
  [build]="gxx=15 cmake=4 ninja=1 ccache=4 mold=2 pkg-config=0.29 libabseil=20260526 cli11=2.7
           libboost-headers=1.91 fmt=12 mariadb-connector-c=3.4 libpq=18 librdkafka=2 libsqlite=3
           openssl=3 yaml-cpp=0.8 nlohmann_json=3 zlib=1 libcurl=8 libhiredis=1 libmicrohttpd=1
           libiconv=1 minizip=4 pugixml=1 prometheus-cpp=1 gtest=1"
  [python]="python=3.11"
  [servers]="postgresql=15 redis-server=8"
  [test]="git=2 sqlite=3 prometheus=2 zsh=5 fish=4"
  [node]="nodejs=22"
  [java]="openjdk=17 maven=3"
)

# Where dependencies come from: apt, conda, or system for those that the user has installed.
if [[ -z ${SEXTON_DEPENDENCIES:-} ]]; then
  if grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
    SEXTON_DEPENDENCIES=apt
  elif command -v micromamba >/dev/null; then
    SEXTON_DEPENDENCIES=conda
  else
    SEXTON_DEPENDENCIES=system
  fi
fi
export SEXTON_DEPENDENCIES
conda_environments=${XDG_CACHE_HOME:-$HOME/.cache}/sexton/conda
# Root runs the tests' servers as `nobody`, who cannot enter root's home.
((EUID != 0)) || conda_environments=/var/cache/sexton/conda

# Installs whatever is missing from the named groups of packages.
install_packages() {
  local group package missing=() wanted=()
  for group; do
    for package in ${packages[$group]}; do wanted+=("$package"); done
  done
  case $SEXTON_DEPENDENCIES in
    apt)
      for package in "${wanted[@]}"; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
          missing+=("$package")
      done
      ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
      ;;
    conda)
      for group; do conda_install "$group"; done
      ;;
    system)
      echo "This is not Debian 12, so install micromamba, or your system's equivalents of:" \
        "${wanted[*]}" >&2
      ;;
    *)
      echo "SEXTON_DEPENDENCIES is '$SEXTON_DEPENDENCIES'. Set it to apt, conda or system." >&2
      exit 2
      ;;
  esac
}

# Gives a group an environment of its own, so that no group changes the libraries of another, and
# puts that on the PATH.
conda_install() {
  local prefix=$conda_environments/$1 wanted=() package
  for package in ${conda_packages[$1]:-}; do wanted+=("$package"); done
  ((${#wanted[@]} > 0)) || return 0
  if [[ ! -f $prefix/.installed || $(<"$prefix/.installed") != "${wanted[*]}" ]]; then
    echo "Installing from conda-forge into $prefix: ${wanted[*]}" >&2
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
      "${wanted[@]}" >&2
    echo "${wanted[*]}" >"$prefix/.installed"
  fi
  PATH=$prefix/bin:$PATH
}

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo here. As root, run: apt-get install $*" >&2
      exit 1
    fi
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing $*" >&2
  "${apt[@]}" update
  "${apt[@]}" install --yes --no-install-recommends "$@" >/dev/null
}

# Makes build/venv match tests/requirements.txt.
install_python() {
  install_packages python
  cmp -s tests/requirements.txt build/venv/requirements.txt && return
  python3 -m venv --clear build/venv
  build/venv/bin/pip install --quiet --disable-pip-version-check -r tests/requirements.txt
  cp tests/requirements.txt build/venv/
}

# Debian's npm conflicts with a Node from anywhere else, so one that is there already is left alone.
install_node() {
  command -v npm >/dev/null || install_packages node
}

install_java() {
  command -v mvn >/dev/null || install_packages java
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  local folder=$1 tools=()
  shift
  command -v ccache >/dev/null && tools+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
  command -v mold >/dev/null && tools+=(-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold)
  if [[ $SEXTON_DEPENDENCIES == conda ]]; then
    # An installed program must still find the environment's libraries.
    tools+=(-DCMAKE_PREFIX_PATH="$conda_environments/build" -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=ON)
    # An environment that the user has activated must not lend its compiler or its libraries.
    local -x CXX=$conda_environments/build/bin/g++ CONDA_PREFIX=$conda_environments/build
  fi
  cmake -S . -B "$folder" -G Ninja --log-level=WARNING "${tools[@]}" "$@" >/dev/null
}

# compile FOLDER [TARGET...]
compile() {
  local folder=$1
  shift
  # With these, a clone in another folder finds the same objects in the cache.
  CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 CCACHE_SLOPPINESS=pch_defines,time_macros \
    ninja -C "$folder" -j "$(nproc)" "$@" >&2
}

configure_optimised() {
  configure build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2 "$@"
}
