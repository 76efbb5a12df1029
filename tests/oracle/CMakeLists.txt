# The race checker against a brute-force oracle. To run it for longer, or on one seed:
#   build-ci/release/tests/bin/tonnage-oracle emu FIRST_SEED PROGRAM_COUNT

tonnage_test_program(tonnage-oracle SOURCES generator.c call.c graph.c main.c model.c player.c trial.c
  LIBRARIES tonnage)
target_include_directories(tonnage-oracle PRIVATE ${PROJECT_SOURCE_DIR}/tools/check)
target_compile_definitions(tonnage-oracle PRIVATE
  SAMPLES="${PROJECT_SOURCE_DIR}/tests/topology/samples")

set(programs 1000)
if(TONNAGE_SANITIZE STREQUAL thread)
  set(programs 60)
elseif(TONNAGE_SANITIZE)
  set(programs 200)
endif()
tonnage_test(oracle PLAIN COMMAND tonnage-oracle emu 1 ${programs})
if(NOT TONNAGE_SANITIZE)
  tonnage_test(oracle.long PLAIN COMMAND tonnage-oracle emu 1001 9000)
endif()
if(TARGET tonnage-opencl AND TONNAGE_POCL_ICD)
  tonnage_test(oracle-opencl OPENCL pocl COMMAND tonnage-oracle opencl 1 200)
endif()
