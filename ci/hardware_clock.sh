# shellcheck shell=bash
# Sourced by ci/hardware: runs commands with a time limit, since a driver can hang.

grace_s=2
least_s=5
phase_end_s=0
phase_commands=0
running=

# phase END: the next commands must finish within END seconds of the start.
phase() {
    phase_end_s=$1
    phase_commands=1
}

# expect_commands COUNT: up to COUNT more commands will run in this phase.
expect_commands() {
    phase_commands=$1
}

# seconds_allowed MOST: prints the next command's time limit, which leaves time for the later ones.
seconds_allowed() {
    local left=$((phase_end_s - SECONDS)) later=$((phase_commands > 1 ? phase_commands - 1 : 0))
    local allowed=$((left - least_s * later))
    # Most commands are quick, so even when time is short this one may use half of what is left.
    allowed=$((allowed > left / 2 ? allowed : left / 2))
    allowed=$((allowed > least_s ? allowed : left < least_s ? left : least_s))
    echo $((allowed < $1 ? allowed : $1))
}

# Ends the running command and all that it started: timeout gives them a process group.
stop_running() {
    if [[ -n $running ]]; then
        kill -KILL -- "-$running" 2>/dev/null
    fi
    running=
}

# bounded MOST LOG COMMAND...: returns the command's status, and appends its output to the log.
bounded() {
    local limit_s log=$2 started=$SECONDS status
    limit_s=$(seconds_allowed "$1")
    phase_commands=$((phase_commands - 1))
    if ((limit_s <= grace_s)); then
        echo "No time was left for it." >>"$log"
        return 124
    fi
    # The inner timeout signals the command alone and once, so that `tonnage check` still reports.
    # The outer one returns even if the command is stuck in the kernel.
    timeout --signal=KILL "$limit_s" timeout --foreground $((limit_s - grace_s)) "${@:3}" \
        </dev/null >>"$log" 2>&1 &
    running=$!
    wait "$running" 2>/dev/null
    status=$?
    stop_running
    if ((status == 124 || (status == 137 && SECONDS - started >= limit_s - 1))); then
        echo "Stopped after its $((limit_s - grace_s)) s." >>"$log"
    elif ((status > 128)); then
        echo "Ended by signal $((status - 128))." >>"$log"
    fi
    return "$status"
}
