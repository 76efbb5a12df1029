# Samples of the formats that outlive a run. Those of profiles and traces are beside their tests.

if(NOT TARGET tonnage-models)
  return()
endif()
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
tonnage_test(formats ENVIRONMENT
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/tools:${PROJECT_SOURCE_DIR}/examples
  PYTHONDONTWRITEBYTECODE=1 TEST_COMMAND=$<TARGET_FILE:tonnage-cli>
  COMMAND ${Python3_EXECUTABLE} -m unittest test_formats)
