# Operations whose cost must not grow, counted by callgrind in the benchmark's harness.

if(NOT TONNAGE_BENCH OR TONNAGE_SANITIZE)
  return()
endif()
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
tonnage_test(scale ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR} PYTHONDONTWRITEBYTECODE=1
  TEST_HARNESS=$<TARGET_FILE:tonnage-bench>
  COMMAND ${Python3_EXECUTABLE} -m unittest --verbose test_counts)
