# Short runs of the soak test, and a run that makes each of its checks fail. For the full soak, run
# tests/bin/tonnage-soak with no arguments.

tonnage_test_program(tonnage-soak SOURCES items.c main.c memory_watch.c steps.c
  LIBRARIES check-stress tonnage-spy)

tonnage_test(soak PLAIN COMMAND tonnage-soak --calls 40000)
tonnage_test(soak-decaying PLAIN COMMAND tonnage-soak --calls 40000 --options pool.decay=5ms)
tonnage_test(soak-watched PLAIN
  COMMAND tonnage-soak --calls 10000 --options "emu.check=on\nrecord=${CMAKE_CURRENT_BINARY_DIR}/soak.trace")

function(sabotage kind complaint)
  tonnage_test(soak-notices-${kind} COMMAND tonnage-soak --calls 4000 --sabotage ${kind})
  set_tests_properties(soak-notices-${kind} PROPERTIES PASS_REGULAR_EXPRESSION "${complaint}"
    SKIP_REGULAR_EXPRESSION "a sanitizer keeps freed memory resident: skipped")
endfunction()

sabotage(data "FAILED.*where .* was written")
sabotage(budget "FAILED.*past its budget")
sabotage(heap "FAILED.*the heap grew")
sabotage(resident "FAILED.*the resident set grew")
