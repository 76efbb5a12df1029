# shellcheck shell=bash
# Sourced by bench/run: installs the allocators that tonnage is measured against.

conda_create=(micromamba create --yes --override-channels --channel conda-forge --prefix)

# install_peer FOLDER COMMAND...: runs the command unless it has already filled the folder. A peer
# that fails to install is left out, and the report says what was not measured.
install_peer() {
    local folder=$1
    shift
    if [[ -f $folder/installed && $(<"$folder/installed") == "$*" ]]; then
        return 0
    fi
    rm -rf "$folder"
    echo "Installing ${folder##*/} in $folder" >&2
    if "$@" </dev/null >"$folder.log" 2>&1; then
        echo "$*" >"$folder/installed"
    else
        rm -rf "$folder"
        echo "Could not install ${folder##*/}, so it is left out. See $folder.log" >&2
    fi
}

# install_peers FOLDER
install_peers() {
    local peers=$1
    mkdir -p "$peers"
    python3 -m pip --version >/dev/null 2>&1 || need_packages python3-pip || true
    # Of the CUDA packages, only the headers are used.
    install_peer "$peers/rmm" python3 -m pip install --no-deps --target "$peers/rmm" \
        'librmm-cu13==25.10.*' 'rapids-logger==0.1.*' \
        'nvidia-cuda-runtime==13.0.*' 'nvidia-cuda-crt==13.0.*'

    if ! command -v micromamba >/dev/null; then
        echo "There is no micromamba here, so UMF and VMA cannot be installed." >&2
        return 0
    fi
    install_peer "$peers/umf" "${conda_create[@]}" "$peers/umf" 'umf=1.0'
    install_peer "$peers/vma" "${conda_create[@]}" "$peers/vma" \
        'vulkan-memory-allocator=3' libvulkan-headers
}

# install_lavapipe FOLDER: a current Mesa. Debian 12's has a heap of 2 GiB, which few traces fit.
install_lavapipe() {
    mkdir -p "$1"
    if command -v micromamba >/dev/null; then
        install_peer "$1/lavapipe" "${conda_create[@]}" "$1/lavapipe" mesa-lavapipe libvulkan-loader
    fi
}
