# shellcheck shell=bash disable=SC2154
# Sourced by ci/hardware: checks Vulkan's GPUs, and measures the first with bench/vulkan.

vulkan_gpus= # their selectors, with commas

# Naming Vulkan would give hidden cards too, so this asks backend=auto, with the other plugins
# masked by empty files.
find_vulkan_gpus() {
    local log backend masks=$build/only-vulkan
    [[ -z $vulkan_gpus ]] || return 0
    if [[ ! -x $tonnage || ! -e $build/lib/tonnage/tonnage-vulkan.so ]]; then
        verdict "${step/_/ }" skipped "$(why_not_built vulkan)"
        return 1
    fi
    mkdir -p "$masks"
    for backend in cuda hip opencl; do
        : >"$masks/tonnage-$backend.so"
    done
    log=$(new_log find-vulkan)
    bounded 30 "$log" "$tonnage" check -o "backend.path=$masks" --cases devices/list_ends_with_null
    vulkan_gpus=$(device_rows "$log" | awk '{ printf "%s%s", (NR > 1 ? "," : ""), $1 }')
    [[ -z $vulkan_gpus ]] || return 0
    local reason
    reason=$(sed -n 's/^ *vulkan  *no  *//p' "$log")
    if [[ -z $reason || $reason == *"plugin does not load"* ]]; then
        verdict "${step/_/ }" FAILED "${reason:-$(last_line "$log")}"
    else
        verdict "${step/_/ }" skipped "$reason"
    fi
    return 1
}

step_check_vulkan() {
    expect_commands 3
    ! find_vulkan_gpus || check_backend vulkan -o "devices=$vulkan_gpus"
}

# vulkan_rows LOG: the rows of the table, from the lines that tonnage-bench-vulkan prints.
vulkan_rows() {
    awk -F '\t' '
        $1 == "copy" || $1 ~ /^fills/ {
            printf "| %s, ms | %.2f | %.2f | %.2f |\n", $1, $3 / 1e6, $2 / 1e6, $3 / $2
        }
        $1 == "live" { live = $2 }
        $1 == "tonnage" { printf "| an allocation and its free, ns | %.0f | | |\n", $2 }
        $1 == "tonnage held" { printf "| held / live | %.3f | | |\n", $2 / live }' "$1"
}

step_vulkan() {
    local log outcome=passed repeats=9
    expect_commands 4
    find_vulkan_gpus || return
    log=$(new_log build-vulkan)
    if ! compile "$build" "$log" tonnage-bench-vulkan; then
        fail_build tonnage-bench-vulkan "$log"
        return
    fi
    ((!is_quick)) || repeats=1
    local device=${vulkan_gpus%%,*}
    local bench=(env "BENCH_VULKAN_DEVICE=$device" "$build/bin/tonnage-bench-vulkan" "$repeats")
    log=$(new_log vulkan)
    bounded 30 "$log" "${bench[@]}" work || outcome=FAILED
    bounded 30 "$log" "${bench[@]}" trace "$root/examples/gpt2-train.trace" || outcome=FAILED
    verdict vulkan "$outcome" "on $device; see ${log##*/}"
    section "Vulkan, beside commands recorded by hand" "The copy is of 256 MiB, and its target is a \
ratio of at most 1.11. There are 10,000 fills, and their target is at most 2. The allocations are \
those of gpt2-train, if the card can hold them. Each figure is the best of $repeats.

| figure | tonnage | by hand | ratio |
|---|--:|--:|--:|
$(vulkan_rows "$log")"
}
