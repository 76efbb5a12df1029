# shellcheck shell=bash disable=SC2154
# Sourced by ci/hardware: kernels from source. `tonnage check` has already run its own.

# Runs on each backend whose check found a device.
step_language() {
    local backend log detail backends=()
    for backend in cuda hip opencl; do
        [[ ! -e $logs/check-$backend.log ]] || backends+=("$backend")
    done
    if ((!${#backends[@]})); then
        verdict language skipped "it runs on the backends that were checked, and none was"
        return
    fi
    expect_commands $((1 + ${#backends[@]}))
    log=$(new_log build-language)
    compile "$build" "$log" tonnage-language || { fail_build tonnage-language "$log" && return; }
    for backend in "${backends[@]}"; do
        log=$(new_log "language-$backend")
        if bounded 60 "$log" env "TONNAGE_TEST_OPTIONS=backend=$backend" \
            "$build/bin/tonnage-language"; then
            detail=$(last_line "$log")
            verdict "language on $backend" passed "$detail"
        else
            verdict "language on $backend" FAILED "see ${log##*/}"
            section "The kernel language on $backend" "$(quote "$log")"
        fi
    done
}

step_launches() {
    local log nvcc=${NVCC:-} array_bytes=$((512 << 20))
    has_harness || return
    [[ $nvcc ]] || nvcc=$(sed -n 's|^TONNAGE_CUDA_INCLUDE:PATH=\(.*\)|\1/../bin/nvcc|p' "$build/CMakeCache.txt")
    [[ -x $nvcc ]] || nvcc=$(command -v "${NVCC:-nvcc}")
    if [[ -z $nvcc ]]; then
        verdict launches skipped "there is no nvcc; NVCC names one"
        return
    fi
    expect_commands 2
    log=$(new_log nvcc)
    if ! bounded 30 "$log" "$nvcc" -cubin -arch=native -o "$build/triad.cubin" \
        "$root/bench/cuda/triad.cu"; then
        fail_build triad.cu "$log"
        return
    fi
    ((!is_quick)) || array_bytes=$((256 << 10))
    begin_table "A kernel from source, beside one built by nvcc" figure 1 "The kernel is the stream \
triad, and nvcc's is launched with \`cuLaunchKernel\`. Each figure is the best of the turns."
    measure 30 start "$harness" launches "$build/triad.cubin" "$array_bytes" "$(working_seconds 6)"
    end_table
}
