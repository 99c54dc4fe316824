# shellcheck shell=bash
# Shared by the set-up scripts, which source it from the top of the source tree.

# Where a package has changed its name between releases, both names are given.
# shellcheck disable=SC2034
build_packages=(
    build-essential autoconf automake pkg-config libglib2.0-dev libdw-dev libelf-dev libiberty-dev
    libdeflate-dev libjansson-dev libopen-trace-format2-dev libotf2-trace-dev libpapi-dev
)

# Installs those of its arguments that this Debian or Ubuntu has but has not installed.
install_missing() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu; going on in the hope that it has: $*" >&2
        return
    fi
    local installed package missing=() available=() as_root=()
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | grep ^installed | tr ' ,' '\n')
    for package; do
        grep -qxF "$package" <<<"$installed" || missing+=("$package")
    done
    [ "${#missing[@]}" = 0 ] && return
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    [ "$(id -u)" = 0 ] || [ -z "$(apt-cache pkgnames libc6)" ] && "${as_root[@]}" apt-get -qq update
    for package in "${missing[@]}"; do
        apt-cache policy "$package" | grep -c 'Candidate: [^(]' >/dev/null && available+=("$package")
    done
    [ "${#available[@]}" = 0 ] && return
    echo "Installing ${available[*]}"
    [ "$(id -u)" = 0 ] || sudo apt-get -qq update
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "${available[@]}" >/dev/null
}

# Builds in build/, for the prefix build/install.
build() {
    [ -x configure ] || autoreconf -i
    mkdir -p build
    (cd build && ../configure --prefix="$PWD/install" | sed -n '/to be installed in/,$p')
    make -s -C build -j "$(nproc)" >/dev/null
}
