# shellcheck shell=bash disable=SC2154
# Sourced by ci/hardware: a table of measurements, each a process of its own. A measurement prints
# the lines that bench/cuda/cells.h describes, and exits with 77 if the card cannot give them.

table_title= # empty while no table is open

# begin_table TITLE HEADINGS COUNT TEXT: for COUNT measurements. HEADINGS, such as "a | b", are
# those of the columns that name a row.
begin_table() {
    table_title=$1 table_headings=$2 table_text=$4
    table_log=$(new_log "$step")
    measured_count=0 failed_count=0 skipped_count=0
    expect_commands "$3"
}

# working_seconds MOST: how long the next measurement may work and still finish within its limit.
working_seconds() {
    local seconds=$((($(seconds_allowed 3600) - least_s) / 2))
    if ((is_quick)); then
        echo 0.2
    else
        echo $((seconds < 1 ? 1 : seconds < $1 ? seconds : $1))
    fi
}

# measure MOST_SECONDS ROW COMMAND...: keeps the cells that the command printed, even if it fails.
measure() {
    save_results "$step: $2"
    printf 'row\t%s\n' "$2" >>"$table_log"
    local note
    bounded "$1" "$table_log" "${@:3}"
    case $? in
    0) measured_count=$((measured_count + 1)) && return ;;
    77) skipped_count=$((skipped_count + 1)) note=skipped ;;
    *) failed_count=$((failed_count + 1)) note='**FAILED**' ;;
    esac
    note+=": $(cell "$(last_line "$table_log")")"
    printf 'note\t%s\n' "${note//$'\t'/ }" >>"$table_log"
}

# Columns come in the order in which they first appear, but for the note. An empty row is left out.
print_table() {
    printf '%s\n\n' "$table_text"
    awk -F '\t' -v headings="$table_headings" '
        NF != 2 || $1 == "" { next }
        $1 == "row" { rows += !rows || is_filled[rows]; name[rows] = $2; next }
        { cells[rows, $1] = $2; is_filled[rows] = 1 }
        $1 == "note" { has_notes = 1; next }
        !($1 in is_known) { is_known[$1] = 1; column[++columns] = $1 }
        END {
            if (has_notes) column[++columns] = "note"
            printf "| %s |", headings
            for (c = 1; c <= columns; c++) printf " %s |", column[c]
            printf "\n|"
            for (c = split(headings, unused, "|"); c > 0; c--) printf "---|"
            for (c = 1; c <= columns; c++) printf "%s|", column[c] == "note" ? "---" : "--:"
            for (r = 1; r <= rows; r++) {
                printf "\n| %s |", name[r]
                for (c = 1; c <= columns; c++) printf " %s |", cells[r, column[c]]
            }
            print ""
        }' "$table_log"
}

end_table() {
    local outcome=passed
    ((measured_count)) || outcome=skipped
    ((!failed_count)) || outcome=FAILED
    verdict "$step" "$outcome" \
        "$measured_count measured, $failed_count failed, $skipped_count skipped"
    section "$table_title" "$(print_table)"
    table_title=
}
