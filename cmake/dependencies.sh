# Shell functions that get the build's dependencies from Debian. Sourced by quickstart and .ci/run.

# install_missing_packages PACKAGE...
install_missing_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not a Debian system. Install the equivalents of: $*" >&2
    echo "Then follow docs/building.md." >&2
    return 1
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}"
}

# unpack_debian_kokkos DIR: leaves the sources in DIR/kokkos and DIR/kokkos-kernels.
# Debian's binary Kokkos has no threads, but its trilinos source package holds both libraries.
unpack_debian_kokkos() {
  local dir=$1 apt=$1/apt
  [[ -e $dir/unpacked ]] && return 0
  mkdir -p "$apt/lists/partial" "$apt/parts"
  # Source lists of our own, derived from the machine's mirrors, leave its apt set-up untouched.
  apt-get update -qq -o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt" || true
  apt-get indextargets -o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt" \
    --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' 'Label: Debian' |
    sort -u >"$apt/sources.list"
  local options=(-o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt"
    -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts="$apt/parts")
  apt-get "${options[@]}" -qq update
  (cd "$apt" && apt-get "${options[@]}" -qq source --download-only trilinos)
  tar -C "$dir" -xf "$apt"/trilinos_*.orig.tar.* --strip-components=2 \
    --wildcards '*/packages/kokkos/*' '*/packages/kokkos-kernels/*'
  rm -r "$apt"
  touch "$dir/unpacked"
}

# build_debian_kokkos serial|openmp DIR: installs Kokkos and Kokkos Kernels into DIR/BACKEND.
build_debian_kokkos() {
  local backend=$1 dir=$2 prefix=$2/$1
  [[ -e $prefix/installed ]] && return 0
  echo "Building Kokkos with the $backend back end"
  unpack_debian_kokkos "$dir/src"
  local common=(-G Ninja -Wno-dev --log-level=WARNING -DCMAKE_BUILD_TYPE=Release
    -DCMAKE_CXX_STANDARD=17 -DCMAKE_CXX_EXTENSIONS=OFF -DCMAKE_CXX_FLAGS=-w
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
