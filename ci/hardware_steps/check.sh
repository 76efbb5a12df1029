# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by ci/hardware: describes the machine, and runs `tonnage check` on each backend.

# value_of KEY LOG: from lines of a key, a tab and a value.
value_of() {
    sed -n "s/^$1\t//p" "$2"
}

has_nvidia_driver() {
    [[ -e /dev/nvidiactl || -e /usr/lib/wsl/lib/libcuda.so.1 ]]
}

step_describe() {
    local log driver release=""
    expect_commands 2
    log=$(new_log card)
    if [[ -x $harness ]] && ! bounded 40 "$log" "$harness" card; then
        no_cuda=$(last_line "$log" | sed "s/^tonnage-bench: //")
    fi
    if grep -q stand-in <<<"$(value_of card "$log")"; then
        standin_seen=1
    elif [[ -r /proc/driver/nvidia/version ]]; then
        release=$(grep -o -E '[0-9]{3,}\.[0-9.]+' /proc/driver/nvidia/version | head -n 1)
    fi
    if [[ -z $release ]] && ((!standin_seen)) && command -v nvidia-smi >/dev/null; then
        bounded 10 "$(new_log nvidia-smi)" nvidia-smi --query-gpu=driver_version \
            --format=csv,noheader && release=$(last_line "$logs/nvidia-smi.log")
    fi
    if ((!standin_seen)) && [[ $(value_of card "$log") ]]; then
        gpu_count=1
    fi
    driver=$(value_of driver "$log")
    fact "CUDA card" "$(value_of card "$log" | grep . || echo none)"
    fact "NVIDIA driver" "$release${driver:+${release:+, }for CUDA $driver}"
    fact "CUDA toolkit" "$(value_of toolkit "$log")"
    fact system "$(uname -srm), $(nproc) CPUs"
    fact compiler "$(sed -n 's/^-- The C compiler identification is //p' "$logs/build.log")"
    fact date "$(date -u '+%Y-%m-%d %H:%M UTC')"
}

# device_rows LOG: the rows of a check's table of devices, GPUs first.
device_rows() {
    awk '/^Devices$/ { inside = 1 } /^$/ { inside = 0 }
         inside && $1 ~ /:/ { if ($2 == "gpu") print; else others = others $0 "\n" }
         END { printf "%s", others }' "$1"
}

# A missing backend counts as a failure only if its driver is installed or its plugin does not load.
report_absent() {
    if [[ $2 == *"plugin does not load"* ]]; then
        verdict "check $1" FAILED "$2"
    elif [[ $1 == cuda ]] && has_nvidia_driver && ((!accepts_standin)); then
        verdict "check $1" FAILED "there is an NVIDIA driver, but: $2"
    else
        verdict "check $1" skipped "$2"
    fi
}

# judge_check BACKEND STATUS LOG DEVICE_COUNT
judge_check() {
    local outcome=passed rows detail
    rows=$(device_rows "$3")
    detail=$(grep -E '^[0-9]+ passed, |^Stopped after|^Ended by|^tonnage: ' "$3")
    (($2 == 0)) || outcome=FAILED
    if (($4 > 2)); then
        detail+=", on 2 of $4 devices"
    fi
    verdict "check $1" "$outcome" "$detail"
    section "tonnage check on $1" "$(quote "$3" 1000)"
    if grep -q stand-in <<<"$rows"; then
        standin_seen=1
    else
        gpu_count=$((gpu_count + $(awk '$2 == "gpu"' <<<"$rows" | wc -l)))
    fi
}

# check_backend BACKEND [FLAG...]
check_backend() {
    local backend=$1 log rows status
    expect_commands 2
    if [[ ! -x $tonnage ]]; then
        verdict "check $backend" skipped "the command did not build"
        return
    elif [[ ! -e $build/lib/tonnage/tonnage-$backend.so ]]; then
        report_absent "$backend" "$(why_not_built "$backend")"
        return
    fi
    # Without Jansson there is no `tonnage info`, so a check of one case lists the devices.
    local check=("$tonnage" check -o "backend=$backend" --timeout 30 "${@:2}")
    log=$(new_log "list-$backend")
    bounded 60 "$log" "${check[@]}" --cases devices/list_ends_with_null
    status=$?
    if ((status == 2)) && grep -q "cannot use the backend $backend" "$log"; then
        report_absent "$backend" "$(last_line "$log" | sed "s/.*the backend $backend: //")"
        return
    fi
    rows=$(device_rows "$log")
    if [[ -z $rows ]]; then
        judge_check "$backend" 1 "$log" 0
        return
    fi
    if [[ $backend == cuda && $no_cuda ]]; then
        verdict "describe the card" FAILED "$no_cuda"
        no_cuda=
    fi
    # Check at most two devices, since the number of pairs grows with the square of their count.
    log=$(new_log "check-$backend")
    bounded 300 "$log" "${check[@]}" \
        -o "devices=$(awk 'NR <= 2 { printf "%s%s", (NR > 1 ? "," : ""), $1 }' <<<"$rows")"
    judge_check "$backend" $? "$log" "$(wc -l <<<"$rows")"
}

step_check_cuda() {
    check_backend cuda
}

step_check_hip() {
    check_backend hip
}

step_check_opencl() {
    check_backend opencl
}
