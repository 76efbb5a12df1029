# shellcheck shell=bash
# Sourced by scripts that need Debian packages.

# need_packages NAME...: installs those that are missing.
need_packages() {
    local name missing=() as_root=()
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        # Not an error: they may well be installed, under this system's own names.
        echo "There is no apt here. Going on, assuming the equivalents of these packages: $*" >&2
        return 0
    fi
    for name in "$@"; do
        if [[ $(dpkg-query -W -f='${db:Status-Status} ' "$name" 2>/dev/null) != installed* ]]; then
            missing+=("$name")
        fi
    done
    if ((${#missing[@]} == 0)); then
        return 0
    fi
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    # apt's update does not wait for another, and .ci/run has steps that run side by side.
    as_root+=(flock /var/lib/apt)
    # One unreachable source fails the update, though the others may hold all that is needed.
    "${as_root[@]}" apt-get -qq update </dev/null >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o Dpkg::Use-Pty=0 \
        -o DPkg::Lock::Timeout=120 --no-install-recommends install "${missing[@]}" </dev/null >&2
}

# download_package NAME: puts its .deb in the working directory, and does not install it.
download_package() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    # The lists of packages may be missing, or too old to name a file that is still there.
    apt-get -qq download "$1" 2>/dev/null || {
        "${as_root[@]}" flock /var/lib/apt apt-get -qq update </dev/null >&2 || true
        apt-get -qq download "$1"
    }
}
