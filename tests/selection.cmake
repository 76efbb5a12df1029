# Says which runs of the tests are left out of the quick loop, and which out of CI. Each entry is a
# regular expression for the start of a test's name. A test that matches none always runs.
#
#   label     ci/test   .ci/run   .ci/run --repeats
#   (none)    runs      runs
#   long                runs
#   repeat                        runs
#
# A repeat runs cases that another test already runs, in a second pool mode, on a second vendor or
# with a second seed. Every suite keeps at least one run without a label.

set(long_tests
  "check[.]"
  "command-(bare_build|check_faults)"
  "conformance.(oclgrind|mixed)"
  "defaults.cuda$"
  "faults-(driver-slabs-once|full-remap|host-slabs-until)"
  "faults-host-remap-once-arenas"
  "oracle.long"
  "sharing.(pausing|stopped)"
  "stress-(remap-odd-budget|slabs-full-device)")

set(repeat_tests
  "vulkan.(current.)?gpu.(conformance|scenarios)" "vulkan.current.(layer|faults|lost)"
  "conformance.emu-(remap|slabs)$"
  "conformance.(cuda-slabs|hip-remap|emu-hostile-slabs)"
  "defaults.hip$" "conformance.fake-opaque"
  "language.hip"
  "faults-(host-slabs-once|host-remap-until|[a-z]+-slabs-permanent)"
  "faults-([a-z]+-remap-permanent|[a-z]+-slabs-until-reported)-arenas"
  "scenarios.(cuda-slabs|hip-remap)"
  "sharing.(limit|turns).emu-slabs" "sharing.yield.hip"
  "stress-(remap-(full-device|small-blocks)|slabs-(odd-budget|no-budget))"
  "stress-(cuda-slabs|hip-remap|cuda-arenas)")

# These spend their time in compilers, which the sanitizers do not watch.
if(TONNAGE_SANITIZE)
  list(APPEND repeat_tests "compilers[.]" "language.(emu|pocl|cuda)"
    "emulated-kernels.(compiler|refusals)")
endif()

# The sanitizers are 3 to 10 times slower, so more counts as a repeat there. Of a pair of runs they
# take one each where they can.
if(TONNAGE_SANITIZE)
  list(APPEND repeat_tests
    "vulkan.(slabs|gpu.stress-(tight|arenas)|heap|mixed|choosing|layer|faults|limits)")
endif()
if(TONNAGE_SANITIZE MATCHES thread)
  list(APPEND repeat_tests
    "check[.]" "checks.hip" "command-" "machines-" "dlpack.emu-slabs" "sending.(emu-slabs|hip)"
    "conformance.emu-(slabs|hostile|staged.rows)"
    "defaults.(emu-slabs|cuda|footprint)"
    "pressure.emu-slabs"
    "scenarios.emu"
    "sharing.[a-z]+.emu-slabs$" "sharing.(stopped|turns|churn)" "arenas.emu-slabs"
    "stress-(hip-arenas|(remap|slabs)-arenas$|cuda-decay)"
    "stress-(slabs-(tight|full|small|decay|threads-no)|remap-(tight|odd|no-budget|threads-no))"
    "stress-(default-(hip|emu-slabs|[a-z-]+-bounded)|hip-decay|[a-z]+-[a-z]+-tight)"
    "vendors.(cuda-slabs|hip-|hip.tied)")
elseif(TONNAGE_SANITIZE)
  list(APPEND repeat_tests
    "check[.]hip" "command-(check_faults|replay)" "examples.mpi_stencil" "sending.emu-slabs"
    "conformance.(oclgrind|intel|mixed|vendors|cuda-remap|hip-slabs|emu-slabs|emu-hostile)"
    "conformance.(fake|pocl)"
    "defaults.(emu-remap|cuda$|footprint|[a-z_]+.pocl)"
    "faults-(driver-remap-once|driver-slabs-once|full|host-slabs|host-remap-permanent)"
    "faults-driver-remap-permanent" "command-rmm_logs" "arenas.emu-slabs" "placement-needs"
    "opencl.cards" "cpp.pocl" "checks.(hip|pocl)"
    "scenarios.(cuda|hip|pocl|emu-remap$|emu-slabs)"
    "sharing.(stopped|contention.pocl|churn)"
    "stress-(remap-(odd|no-budget|threads)|slabs-(tight|full|threads-tight))"
    "stress-(hip|default-hip|default-[a-z-]+-bystander)"
    "vendors.[a-z]+.blocking" "vendors.(cuda-slabs|hip-remap)")
else()
  # The same cases also run under Criterion.
  list(APPEND repeat_tests "scenarios.emu-[a-z]+.plain")
endif()

# Gives the test the label `repeat` or `long`, if it is in one of the lists above.
function(tonnage_label_test name)
  foreach(label repeat long)
    foreach(pattern ${${label}_tests})
      if(name MATCHES "^${pattern}")
        set_property(TEST ${name} APPEND PROPERTY LABELS ${label})
        return()
      endif()
    endforeach()
  endforeach()
endfunction()
