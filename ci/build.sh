# shellcheck shell=bash
# Sourced, from the top of the tree, by the scripts that build and test. Each kind of build has a
# folder under TONNAGE_CI_DIR, by default build-ci.

# shellcheck source=ci/packages.sh
source ci/packages.sh

builds=${TONNAGE_CI_DIR:-build-ci}

# need_venv NAME REQUIREMENTS: a Python environment in $builds/NAME, made again if the list changes.
need_venv() {
    local venv=$builds/$1
    if ! cmp -s "$2" "$venv/requirements.txt"; then
        need_packages python3-venv
        python3 -m venv --clear "$venv"
        "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$2"
        cp "$2" "$venv/requirements.txt"
    fi
}

# need_conda FOLDER NAME=VERSION...: an environment in FOLDER/root, made again if the list changes.
need_conda() {
    [[ ! -e $1/packages || $(<"$1/packages") != "${*:2}" ]] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "$2 comes from conda-forge: install micromamba, and put it on PATH." >&2
        return 1
    fi
    rm -rf "${1:?}/root"
    micromamba create --quiet --yes --prefix "$1/root" --override-channels --channel conda-forge \
        "${@:2}"
    echo "${*:2}" >"$1/packages"
}

# Without a toolkit, NVIDIA's own Python packages give the headers, the runtime and NVRTC.
need_cuda() {
    if [[ -z ${CUDAToolkit_ROOT:-} && ! -e /usr/local/cuda/include/cuda_runtime_api.h ]]; then
        need_venv cuda ci/requirements-cuda.txt
        CUDAToolkit_ROOT=$(realpath "$builds"/cuda/lib/python*/site-packages/nvidia/cu13)
        export CUDAToolkit_ROOT
    fi
}

need_test_packages() {
    need_packages gcc g++ clang libc6-dev cmake make ninja-build pkg-config python3 locales \
        libcriterion-dev libjansson-dev libdw-dev ocl-icd-opencl-dev pocl-opencl-icd
    need_packages oclgrind libamdhip64-dev hipcc libclblast-dev libopenmpi-dev openmpi-bin valgrind
    need_packages clpeak clblast-tests python3-pyopencl
    need_packages libvulkan-dev mesa-vulkan-drivers vulkan-validationlayers glslang-tools
    need_cuda
    need_venv python tests/requirements.txt
}

# configure NAME CMAKE_ARGUMENT...: requires every plugin, so that none goes untested.
configure() {
    cmake -S . -B "$builds/$1" -G Ninja -DTONNAGE_TESTS=ON -DTONNAGE_BENCH=ON \
        -DTONNAGE_CUDA=ON -DTONNAGE_HIP=ON -DTONNAGE_VULKAN_REQUIRED=ON \
        "-DPython3_EXECUTABLE=$(realpath "$builds")/python/bin/python" "${@:2}"
}

# compile NAME [TARGET...]
compile() {
    local command=(cmake --build "$builds/$1" --parallel "$(nproc)" --target "${@:2}")
    (($# > 1)) || command+=(all)
    if [[ -t 1 ]]; then
        "${command[@]}"
    else
        # A log needs the compiler's messages, but not a line for each file.
        "${command[@]}" | sed '/^\[[0-9]*\/[0-9]*\] /d'
    fi
}

# build NAME CMAKE_ARGUMENT...
build() {
    configure "$@"
    compile "$1"
}

# build_in_release TARGET...: reuses ci/test's build, and configures it only if there is none.
build_in_release() {
    [[ -e $builds/release/build.ninja ]] || configure release -DCMAKE_BUILD_TYPE=Release
    compile release "$@"
}

# run_tests NAME CTEST_ARGUMENT...: ignores any tonnage settings in the caller's environment.
run_tests() (
    cd "$builds/$1" || exit
    # The builds share the kernels that the stand-in compilers have compiled.
    export STANDIN_CACHE=${PWD%/*}/standin-cache
    unset TONNAGE_CONFIG TONNAGE_OPTIONS TONNAGE_BACKEND TONNAGE_BACKEND_PATH
    ctest --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}"
)
