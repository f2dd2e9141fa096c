# shellcheck shell=bash
# Shared by the scripts in this folder: what to install, and how to build. Moves to the project's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Debian 12's packages, by what they are for.
declare -A packages=(
  [build]="g++ cmake ninja-build ccache mold pkgconf tzdata libabsl-dev libcli11-dev libcsv-dev
           libfmt-dev libmariadb-dev libpq-dev librdkafka-dev libsqlite3-dev libssl-dev
           libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev libcurl4-openssl-dev libhiredis-dev
           libmicrohttpd-dev libminizip-dev libpugixml-dev prometheus-cpp-dev"
  [python]="python3 python3-venv"
  [servers]="postgresql mariadb-server pgbouncer redis-server util-linux"
  [test]="libgtest-dev openssl prometheus chromium fonts-dejavu-core dpkg-dev file man-db
          zsh fish git sqlite3 systemd"
  [lint]="clang-format-19 clang-22 clang-tidy-22 shellcheck checkstyle rubocop ruby git"
  [bench]="percona-toolkit postgresql-15-partman time"
  [ruby]="ruby ruby-activerecord ruby-railties ruby-mysql2 ruby-pg ruby-sqlite3"
  [node]="nodejs npm"
  [java]="default-jdk-headless maven"
)

# Installs whatever is missing from the named groups of packages.
install_packages() {
  local group package missing=() wanted=()
  for group; do
    for package in ${packages[$group]}; do wanted+=("$package"); done
  done
  if ! grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
    echo "This is not Debian 12, so install your system's equivalents of: ${wanted[*]}" >&2
    return
  fi
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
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
