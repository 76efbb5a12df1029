# The core's handling of programs, on a backend whose compiler is a mock, and the parts that the
# plugins share. tools/check/cases/programs has what every real compiler must do.

set(shared_sources grid.c groups.c header.c log.c spaces.c tokens.c translate.c)
list(TRANSFORM shared_sources PREPEND ${PROJECT_SOURCE_DIR}/backends/source/)
tonnage_test_program(programs SOURCES grids.c lifetime.c mock.c text.c translation.c
  ${shared_sources} LIBRARIES test-plain-main)
target_include_directories(programs PRIVATE ${PROJECT_SOURCE_DIR}/backends)
target_compile_definitions(programs PRIVATE EMU_PLUGIN="$<TARGET_FILE:tonnage-emu>")
tonnage_test(programs PLAIN COMMAND programs)

tonnage_test_program(programs-faults SOURCES faults.c mock.c LIBRARIES tonnage-core tonnage-heap)
target_include_directories(programs-faults PRIVATE ${PROJECT_SOURCE_DIR}/tools/check)
target_compile_definitions(programs-faults PRIVATE EMU_PLUGIN="$<TARGET_FILE:tonnage-emu>"
  PLUGINS="$<TARGET_FILE_DIR:tonnage-emu>")
tonnage_test(programs.faults PLAIN COMMAND programs-faults)
