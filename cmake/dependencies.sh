# Shell functions that get the build's dependencies from Debian. Sourced by quickstart and .ci/run.

has_apt() { command -v apt-get >/dev/null; }

# Many clusters have no Ninja.
cmake_generator() {
  if command -v ninja >/dev/null; then echo Ninja; else echo "Unix Makefiles"; fi
}

# missing_packages PACKAGE...: prints those that are not installed, one on a line.
missing_packages() {
  local package
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      echo "$package"
  done
}

# install_missing_packages PACKAGE...
install_missing_packages() {
  local absent as_root=()
  mapfile -t absent < <(missing_packages "$@")
  ((${#absent[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${absent[*]}"
  # An unrelated repository may be out of reach. The installation says if that matters.
  "${as_root[@]}" apt-get update || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${absent[@]}"
}

# use_recent_cmake DIR: if the CMake on PATH is too old for this project, or there is none, installs
# Kitware's Python package of it in DIR and puts that first.
use_recent_cmake() {
  local dir=$1 needed found
  needed=$(sed -n 's/^cmake_minimum_required(VERSION \(.*\))$/\1/p' CMakeLists.txt)
  found=$(cmake --version 2>/dev/null | sed -n 's/^cmake version //p') || true
  printf '%s\n' "$needed" "$found" | sort --version-sort --check=quiet && return 0
  if [[ ! -x $dir/bin/cmake ]]; then
    echo "Installing CMake $needed in $dir"
    if has_apt && ! python3 -c 'import ensurepip' 2>/dev/null; then
      install_missing_packages python3-venv ca-certificates || return 1
    fi
    python3 -m venv "$dir" && "$dir/bin/pip" install --quiet "cmake~=$needed.0" || return 1
  fi
  PATH=$dir/bin:$PATH
}

# unpack_debian_kokkos DIR: leaves the sources in DIR/kokkos and DIR/kokkos-kernels. Needs no root.
# Debian's trilinos source package holds both libraries, in versions that match.
unpack_debian_kokkos() {
  local dir=$1 apt=$1/apt
  [[ -e $dir/unpacked ]] && return 0
  rm -rf "$dir"
  mkdir -p "$apt/lists/partial" "$apt/parts"
  # Source lists of our own, derived from the machine's mirrors, leave its apt set-up untouched.
  local private=(-o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt")
  apt-get "${private[@]}" -qq update || true
  apt-get "${private[@]}" indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Identifier: Packages' 'Label: Debian' | sort -u >"$apt/sources.list"
  if [[ ! -s $apt/sources.list ]]; then
    echo "apt reaches no Debian mirror to get Kokkos from. Name your own in Kokkos_ROOT." >&2
    return 1
  fi
  private+=(-o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts="$apt/parts")
  apt-get "${private[@]}" -qq update
  (
    cd "$apt"
    apt-get "${private[@]}" -qq source --download-only trilinos
    # Unlike tar, CMake needs no xz program.
    cmake -E tar xf trilinos_*.orig.tar.* -- '*/packages/kokkos' '*/packages/kokkos-kernels'
    mv ./*/packages/kokkos{,-kernels} "$dir"
  )
  rm -r "$apt"
  touch "$dir/unpacked"
}

# build_debian_kokkos serial|openmp DIR: installs Kokkos and Kokkos Kernels into DIR/BACKEND.
build_debian_kokkos() {
  local backend=$1 dir=$2 prefix=$2/$1
  [[ -e $prefix/installed ]] && return 0
  echo "Building Kokkos with the $backend back end"
  unpack_debian_kokkos "$dir/src"
  # Since GCC 13, one of Kokkos 3.4's files no longer gets <cstdint> through other headers.
  local common=(-G "$(cmake_generator)" -Wno-dev --log-level=WARNING -DCMAKE_BUILD_TYPE=Release
    -DCMAKE_CXX_STANDARD=20 -DCMAKE_CXX_EXTENSIONS=OFF -DCMAKE_CXX_FLAGS="-w -include cstdint"
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_INSTALL_MESSAGE=NEVER
    -DCMAKE_INSTALL_PREFIX="$prefix")
  cmake -S "$dir/src/kokkos" -B "$prefix-build/kokkos" "${common[@]}" \
    "-DKokkos_ENABLE_${backend^^}=ON"
  cmake --build "$prefix-build/kokkos" --target install
  cmake -S "$dir/src/kokkos-kernels" -B "$prefix-build/kernels" "${common[@]}" \
    -DKokkos_ROOT="$prefix" -DKokkosKernels_ADD_DEFAULT_ETI=OFF
  cmake --build "$prefix-build/kernels" --target install
  rm -r "$prefix-build"
  touch "$prefix/installed"
}
