# shellcheck shell=bash disable=SC2154
# Sourced by ci/hardware: the measurements of bench/cuda, a table for each step.

mib=$((1 << 20))

has_harness() {
    [[ -z $no_cuda && -x $harness ]] && return
    verdict "$step" skipped "${no_cuda:-the benchmark did not build}"
    return 1
}

step_waits() {
    has_harness || return
    begin_table "Which calls wait for a busy stream" call 1 "Another stream is busy for half a \
second, and uses none of the call's memory. The first two rows are controls, and must read no and yes."
    measure 40 "start" "$harness" waits
    end_table
}

step_rdma() {
    has_harness || return
    begin_table "GPUDirect RDMA" memory 1 "As the driver reports it. No transfer is made."
    measure 20 "start" "$harness" rdma
    end_table
}

# The slowest come last, so that they cannot use up the others' time.
step_handles() {
    local each size kind fills=({1024,128,32}:plain 32:rdma {20,16,8,4,2}:plain 2:rdma)
    has_harness || return
    begin_table "A cold fill and release, through the driver" "handle, MiB | kind" ${#fills[@]} \
        "Each handle is created, mapped and opened in turn, until the card is full. Times are sums. \
\"Not back\" is what free memory lacks after the release. The pool's handles are of 2 to 32 MiB, \
and PyTorch's of 20."
    for each in "${fills[@]}"; do
        size=${each%:*} kind=${each#*:}
        measure 45 "$size | $kind" "$harness" handles $((size * mib)) "$kind" "$(working_seconds 15)"
    done
    end_table
}

step_growth() {
    local size pool sizes=(256 4) pools=(tonnage tonnage-slabs cudaMallocAsync)
    has_harness || return
    begin_table "A pool's first growth and release" "block, MiB | allocator" \
        $((${#sizes[@]} * ${#pools[@]})) "Blocks fill nine tenths of the card. Then come their \
frees, a sync and a trim. \"Not back\" is what the card's free memory lacks after the trim."
    for size in "${sizes[@]}"; do
        for pool in "${pools[@]}"; do
            measure 30 "$size | $pool" "$harness" growth "$pool" $((size * mib)) \
                "$(working_seconds 10)"
        done
    done
    end_table
}

step_peak() {
    local state pool states=(idle busy) pools=(tonnage tonnage-slabs cudaMallocAsync-default)
    has_harness || return
    begin_table "A sync after a one-off peak" "other stream | allocator" \
        $((${#states[@]} * ${#pools[@]})) "A loop of small steps takes half the card once, frees it \
and syncs. The loop then goes on until three quarters of the peak have gone back, or time is up."
    for state in "${states[@]}"; do
        for pool in "${pools[@]}"; do
            measure 30 "$state | $pool" "$harness" peak "$pool" "$state" "$(working_seconds 5)"
        done
    done
    end_table
}

# serving_workload LAYOUT: see bench/harness/serving.h.
serving_workload() {
    local size=medium
    ((!is_quick)) || size=small
    echo "serving:$1:$size:synced:1"
}

step_serving() {
    local layout pool layouts=(requests workers)
    local pools=(tonnage cudaMallocAsync tonnage-slabs cudaMallocAsync-default)
    has_harness || return
    begin_table Serving "streams | allocator" $((${#layouts[@]} * ${#pools[@]})) "An inference \
server's allocations, from a cold pool, on a stream for each request or on a few workers. Each step \
queues a memset on every stream, and syncs them. A call is an allocation or a free. \`tonnage\` has \
no option set. \`cudaMallocAsync\` keeps its cache, and by default gives it back at each sync. Rows \
that played less than 100% saw other requests."
    for pool in "${pools[@]}"; do
        for layout in "${layouts[@]}"; do
            measure 30 "$layout | $pool" "$harness" serve "$(serving_workload "$layout")" "$pool" \
                "$(working_seconds 10)"
        done
    done
    end_table
}

# The sizes are those of models of 0.6 and 3 billion 16-bit weights, and of a cache.
step_sleep() {
    local each pool models=(1144:keep 5722:keep 16384:discard) pools=(tonnage tonnage-slabs)
    has_harness || return
    ((!is_quick)) || models=(64:keep 64:discard)
    begin_table "Sleep and wake" "MiB | contents | allocator" $((${#models[@]} * ${#pools[@]})) \
        "An arena of 310 buffers is paused and resumed, the better of two times. A plain read or \
write is one transfer of as many bytes, with pageable memory. 1144 MiB is a model of 0.6 billion \
16-bit weights; vLLM publishes 0.26 s to wake one on an A100."
    for each in "${models[@]}"; do
        for pool in "${pools[@]}"; do
            measure 40 "${each%:*} | ${each#*:} | $pool" "$harness" sleep "$pool" "${each%:*}" \
                "${each#*:}"
        done
    done
    end_table
}

step_benchmark() {
    local workload allocator trial_s=1 workloads=(pair churn "$root/examples/gpt2-train.trace")
    local allocators=(tonnage tonnage-slabs tonnage-lent cudaMallocAsync cudaMalloc)
    has_harness || return
    ((!is_quick)) || trial_s=0.03
    begin_table "One stream" "workload | allocator" $((${#workloads[@]} * ${#allocators[@]})) "No \
kernels are queued. \`tonnage\` remaps pages, on its own stream; \`tonnage-lent\` is the same on a \
lent stream that is not steady, and so records an event at each free. \`cudaMallocAsync\` keeps its \
cache. Time is the mean over $trial_s s, after a warm-up. Memory is that of the warm-up, which may \
be cut short by the clock; for \`cudaMalloc\` it is the fall in the card's free memory, which other \
programs move."
    for workload in "${workloads[@]}"; do
        for allocator in "${allocators[@]}"; do
            measure 25 "$(basename "$workload" .trace) | $allocator" \
                "$harness" trial "$workload" "$allocator" "$trial_s"
        done
    done
    end_table
}
