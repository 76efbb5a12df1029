# tonnage-from-pytorch, on snapshots that the tests make, and fuzzed.

if(NOT TARGET tonnage-cli)
  return()
endif()
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

# It is Python, to which sanitizers add nothing.
if(NOT TONNAGE_SANITIZE)
  tonnage_test(snapshot
    ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/tools
      PYTHONDONTWRITEBYTECODE=1 TEST_COMMAND=$<TARGET_FILE:tonnage-cli>
      TEST_BUILD=${PROJECT_BINARY_DIR} TEST_CMAKE=${CMAKE_COMMAND}
    COMMAND ${Python3_EXECUTABLE} -m unittest -v test_snapshots test_fuzzing)
endif()
