# Input at and past its limits, under a cap on memory and CPU time.

if(NOT TARGET tonnage-models)
  return()
endif()
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
set(path ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tests/tools)
list(JOIN path : path)
tonnage_test(limits ENVIRONMENT PYTHONPATH=${path} PYTHONDONTWRITEBYTECODE=1
  TEST_COMMAND=$<TARGET_FILE:tonnage-cli> TEST_SANITIZE=${TONNAGE_SANITIZE}
  COMMAND ${Python3_EXECUTABLE} -m unittest --verbose test_machines test_models test_options
          test_trace_limits)
