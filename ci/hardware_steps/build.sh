# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by ci/hardware: builds the command, the plugins and the benchmark.

# configure FOLDER LOG CMAKE_ARGUMENT...: starts from scratch, since the tree may come from another machine.
configure() {
    local generator=()
    if ! command -v make >/dev/null && command -v ninja >/dev/null; then
        generator=(-G Ninja)
    fi
    rm -f "$1/CMakeCache.txt"
    bounded 60 "$2" cmake -S "$root" -B "$1" "${generator[@]}" -DCMAKE_BUILD_TYPE=Release \
        "${cmake_arguments[@]}" "${@:3}"
}

# compile FOLDER LOG TARGET
compile() {
    bounded 240 "$2" cmake --build "$1" --parallel "$(nproc)" --target "$3"
}

fail_build() {
    verdict "build $1" FAILED "see ${2##*/}"
    section "Build of $1" "$(quote "$2")"
}

step_build() {
    local log plugins
    expect_commands 5
    # Remove old outputs, so that a failed build cannot be mistaken for a good one.
    rm -f "$tonnage" "$harness" "$build"/lib/tonnage/tonnage-*.so
    log=$(new_log build)
    if configure "$build" "$log" -DTONNAGE_BENCH=ON && compile "$build" "$log" tonnage-cli; then
        plugins=$(sed -n 's/^-- tonnage: building the \([a-z]*\) .*/\1/p' "$log")
        verdict "build tonnage" passed "plugins: $plugins"
    else
        fail_build tonnage "$log"
        # If another vendor's headers broke the build, CUDA can still be measured.
        log=$(new_log build-cuda-alone)
        configure "$build" "$log" -DTONNAGE_BENCH=ON -DTONNAGE_HIP=OFF \
            -DCMAKE_DISABLE_FIND_PACKAGE_OpenCL=ON -DCMAKE_DISABLE_FIND_PACKAGE_Vulkan=ON &&
            compile "$build" "$log" tonnage-cli
    fi
    if [[ ! -e $build/lib/tonnage/tonnage-cuda.so ]]; then
        no_cuda=$(why_not_built cuda)
        return
    fi
    log=$(new_log build-tonnage-bench-cuda)
    compile "$build" "$log" tonnage-bench-cuda || fail_build tonnage-bench-cuda "$log"
}

why_not_built() {
    local reason
    reason=$(sed -n "s/^-- tonnage: not building the $1 plugin: //p" "$logs/build.log")
    echo "${reason:-the $1 plugin did not build}"
}
