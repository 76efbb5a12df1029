# shellcheck shell=bash disable=SC2034,SC2154
# Sourced by ci/hardware: tonnage beside PyTorch's own allocator, and under PyTorch and CuPy.

# Prints why PyTorch cannot train on a GPU, if it cannot, and then exits with 77.
# shellcheck disable=SC2016
pytorch_probe='
import importlib.util, sys
try:
    import torch
    reason = None if torch.cuda.is_available() else "PyTorch %s finds no GPU" % torch.__version__
    if not torch.version.cuda:
        reason = "PyTorch %s is not built for CUDA" % torch.__version__
except Exception as error:
    reason = "%s cannot import PyTorch: %s" % (sys.executable, str(error).split("\n")[0])
if not reason and not importlib.util.find_spec("tonnage"):
    reason = "%s lacks the package tonnage, which `pip install .` gives it" % sys.executable
if reason:
    print(reason)
    sys.exit(77)
'

no_pytorch="the step pytorch was left out" # empty once it is known to work
python=
pytorch_plugins=

# A plugin that links the shared runtime would get PyTorch's copy, which may lack newer calls.
use_static_plugin() {
    local log
    log=$(new_log build-static)
    if configure "$build/static" "$log" -DTONNAGE_CUDA=ON -DTONNAGE_CUDA_STATIC=ON \
        -DTONNAGE_TOOLS=OFF && compile "$build/static" "$log" tonnage-cuda; then
        pytorch_plugins=$build/static/lib/tonnage
    fi
}

# Sets no_pytorch, and gives the verdict if that is not empty.
find_pytorch() {
    local log outcome=skipped
    python=${PYTHON:-$(command -v python3 || command -v python)}
    if [[ -z $python ]]; then
        no_pytorch="there is no Python; PYTHON can name one"
    elif [[ $no_cuda || ! -x $harness ]]; then
        no_pytorch=${no_cuda:-the benchmark did not build}
    else
        log=$(new_log pytorch-import)
        bounded 90 "$log" "$python" -B -c "$pytorch_probe"
        case $? in
        0) no_pytorch="" ;;
        77) no_pytorch=$(last_line "$log") ;;
        *) no_pytorch="importing it: $(last_line "$log")" outcome=FAILED ;;
        esac
    fi
    [[ -z $no_pytorch ]] || verdict "$step" "$outcome" "$no_pytorch"
}

# serve_on_pytorch LAYOUT ALLOCATOR CONFIGURATION [FLAG...]: the configuration must name no backend,
# since PyTorch asserts that it is the one in use.
serve_on_pytorch() {
    measure 60 "$1 | $2" env "PYTORCH_CUDA_ALLOC_CONF=$3" "TONNAGE_BACKEND_PATH=$pytorch_plugins" \
        "$python" -B "$root/bench/cuda/pytorch_serving.py" "${@:4}" "$build/steps.txt" \
        "$(working_seconds 15)"
}

step_pytorch() {
    local layout=requests runtime=shared
    expect_commands 7
    find_pytorch
    [[ -z $no_pytorch ]] || return
    ((standin_seen)) || use_static_plugin
    [[ -z $pytorch_plugins ]] || runtime=static
    : >"$build/steps.txt"
    bounded 20 "$build/steps.txt" "$harness" steps "$(serving_workload "$layout")"
    begin_table "Serving, on PyTorch" "streams | allocator" 3 "The same requests as above, through \
\`torch.cuda.caching_allocator_alloc\`. The times include Python's, so compare them only within this \
table. PyTorch hands out 32 streams in turn. The plugin used the $runtime CUDA runtime."
    serve_on_pytorch "$layout" "PyTorch's own" expandable_segments:False
    serve_on_pytorch "$layout" tonnage expandable_segments:False --tonnage
    serve_on_pytorch "$layout" "PyTorch's expandable segments" expandable_segments:True
    end_table
}

step_training() {
    local log table=$build/training.md outcome=passed
    if [[ $no_pytorch ]]; then
        verdict "$step" skipped "$no_pytorch"
        return
    elif ((standin_seen)); then
        verdict "$step" skipped "the stand-in runs no kernels"
        return
    fi
    log=$(new_log training)
    : >"$table"
    bounded 180 "$log" env "TONNAGE_BACKEND_PATH=$pytorch_plugins" "$python" -B \
        "$root/examples/pytorch_compare.py" --output "$table" \
        --steps $((is_quick ? 10 : 100)) --seconds $(($(seconds_allowed 180) - least_s + 1)) ||
        outcome=FAILED
    verdict "$step" "$outcome" "$(last_line "$table" | grep . || last_line "$log")"
    section "Training, on PyTorch" \
        "$(cat "$table" && [[ $outcome == FAILED ]] && echo && quote "$log")"
}

# run_example NAME TITLE: each example checks itself, and says last what it found.
run_example() {
    local log outcome=passed
    log=$(new_log "$1")
    bounded 90 "$log" env "TONNAGE_BACKEND_PATH=$pytorch_plugins" "$python" -B \
        "$root/examples/$1.py" || outcome=FAILED
    verdict "$2" "$outcome" "$(last_line "$log")"
    section "${2^}" "$(quote "$log")"
}

step_frameworks() {
    local title="PyTorch and CuPy under one budget"
    if [[ $no_pytorch ]]; then
        verdict "$step" skipped "$no_pytorch"
        return
    fi
    expect_commands 2
    run_example sleeping_model "a PyTorch model sleeps and wakes"
    if "$python" -B -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("cupy"))'; then
        run_example one_budget "$title"
    else
        verdict "$title" skipped "$python has no CuPy"
    fi
}
