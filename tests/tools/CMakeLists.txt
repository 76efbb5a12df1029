# The tonnage command and the installed tree, run as a user runs them.

if(NOT TARGET tonnage-cli)
  return()
endif()
find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)

# Built here for the project's warnings; test_install.py builds it again as a user would.
tonnage_test_program(first-buffer
  SOURCES ${PROJECT_SOURCE_DIR}/examples/first_buffer.c LIBRARIES tonnage)

set(environment
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}
  PYTHONDONTWRITEBYTECODE=1
  TEST_COMMAND=$<TARGET_FILE:tonnage-cli>
  TEST_BUILD=${PROJECT_BINARY_DIR}
  TEST_CMAKE=${CMAKE_COMMAND}
  TEST_CC=${CMAKE_C_COMPILER}
  TEST_SANITIZE=${TONNAGE_SANITIZE})
foreach(name usage info replay traces install)
  tonnage_test(command-${name} PLAIN ENVIRONMENT ${environment}
    COMMAND ${Python3_EXECUTABLE} -m unittest test_${name})
endforeach()
if(TARGET tonnage-opencl AND TONNAGE_POCL_ICD)
  tonnage_test(command-opencl OPENCL pocl ENVIRONMENT ${environment}
    COMMAND ${Python3_EXECUTABLE} -m unittest test_opencl)
endif()
