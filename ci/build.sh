# shellcheck shell=bash
# Sourced, from the top of the tree, by the scripts that build and test. Each kind of build has a
# folder under TONNAGE_CI_DIR, by default build-ci.

# shellcheck source=ci/packages.sh
source ci/packages.sh

builds=${TONNAGE_CI_DIR:-build-ci}

need_test_packages() {
    need_packages gcc libc6-dev cmake ninja-build pkg-config python3 locales libcriterion-dev \
        libinih-dev libjansson-dev ocl-icd-opencl-dev pocl-opencl-icd oclgrind
}

# configure NAME CMAKE_ARGUMENT...
configure() {
    cmake -S . -B "$builds/$1" -G Ninja -DTONNAGE_TESTS=ON -DTONNAGE_BENCH=ON "${@:2}"
}

# build NAME CMAKE_ARGUMENT...
build() {
    configure "$@"
    if [[ -t 1 ]]; then
        cmake --build "$builds/$1" --parallel "$(nproc)"
    else
        # A log needs the compiler's messages, but not a line for each file.
        cmake --build "$builds/$1" --parallel "$(nproc)" | sed '/^\[[0-9]*\/[0-9]*\] /d'
    fi
}

# run_tests NAME CTEST_ARGUMENT...: apart from any tonnage settings in the caller's environment.
run_tests() (
    cd "$builds/$1" || exit
    unset TONNAGE_CONFIG TONNAGE_OPTIONS TONNAGE_BACKEND TONNAGE_BACKEND_PATH
    ctest --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}"
)
