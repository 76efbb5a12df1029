# Tests that the benchmark measures what it says, and reports a missed target as missed.

if(NOT TONNAGE_BENCH OR TONNAGE_SANITIZE)
  return()
endif()
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
tonnage_test(bench ENVIRONMENT PYTHONDONTWRITEBYTECODE=1 TEST_BUILD=${PROJECT_BINARY_DIR}
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/bench/report
  COMMAND ${Python3_EXECUTABLE} -m unittest --verbose test_measurements test_targets)
