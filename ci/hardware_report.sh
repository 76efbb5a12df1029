# shellcheck shell=bash disable=SC2154
# Sourced by ci/hardware: collects what its steps find, and lays that out in Markdown.

facts=
verdicts=
sections=
failure_count=0

# cell TEXT: the text on one line, fit for a table.
cell() {
    local text=${1//$'\n'/ }
    echo "${text//|/\\|}"
}

# fact NAME VALUE
fact() {
    facts+="| $1 | $(cell "${2:-unknown}") |"$'\n'
}

# verdict STEP passed|skipped|FAILED DETAIL
verdict() {
    local shown=$2
    if [[ $2 == FAILED ]]; then
        failure_count=$((failure_count + 1))
        shown="**$2**"
    fi
    verdicts+="| $1 | $shown | $(cell "$3") |"$'\n'
    echo "[$SECONDS s] $1: $2: $(cell "$3")" >&2
}

# section TITLE TEXT
section() {
    sections+=$'\n'"## $1"$'\n\n'"$2"$'\n'
}

# new_log NAME: empties that log, and prints its path.
new_log() {
    : >"$logs/$1.log"
    echo "$logs/$1.log"
}

# quote LOG [LINES]: the end of a log, as a block of code.
quote() {
    tail -n "${2:-40}" "$1" | sed 's/^./    &/'
}

last_line() {
    sed '/^[[:space:]]*$/d' "$1" | tail -n 1
}

# print_report ON_STANDIN UNDER_WAY: if ON_STANDIN is 1, every heading says that this is not
# hardware. UNDER_WAY names the running step, and is empty once the run has ended.
print_report() {
    local outcome=Passed
    if [[ $2 ]]; then
        outcome="UNFINISHED ($2 was under way)"
    elif ((failure_count)); then
        outcome=FAILED
    fi
    if (($1)); then
        echo "# STAND-IN RUN: NOT HARDWARE"
        echo
        echo "A simulated runtime took the place of the GPU. No figure here says anything of one."
        outcome+=" on the stand-in"
    else
        echo "# tonnage on this machine's GPUs"
    fi
    printf '\n**%s**, in %d s.\n\n' "$outcome" "$SECONDS"
    printf '| | |\n|---|---|\n%s\n' "$facts"
    printf '| step | result | detail |\n|---|---|---|\n%s' "$verdicts"
    if (($1)); then
        printf '%s' "${sections//$'\n## '/$'\n## STAND-IN: '}"
    else
        printf '%s' "$sections"
    fi
}
