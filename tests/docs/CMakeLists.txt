# The README and the pages: their code runs, and their links, names and tables are true.

if(NOT TARGET tonnage-cli)
  return()
endif()
find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)

add_custom_target(options-table
  COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/options_table.py
          $<TARGET_FILE:tonnage-cli>
  COMMENT "Writing the table of options into docs/configuration.md")
add_dependencies(options-table tonnage-cli)

# PoCL's compiler leaks.
set(environment
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR} PYTHONDONTWRITEBYTECODE=1 LSAN_OPTIONS=detect_leaks=0
  TEST_BUILD=${PROJECT_BINARY_DIR} TEST_CMAKE=${CMAKE_COMMAND} TEST_CC=${CMAKE_C_COMPILER}
  TEST_LIBDIR=${CMAKE_INSTALL_LIBDIR} TEST_CUDA_INCLUDE=${TONNAGE_CUDA_INCLUDE}
  "CMAKE_GENERATOR=${CMAKE_GENERATOR}")

if(TARGET opencl_port AND TONNAGE_POCL_ICD)
  add_custom_target(test-docs ALL)
  add_dependencies(test-docs opencl_port)
  tonnage_test(docs.opencl_port OPENCL pocl ENVIRONMENT ${environment} COMMAND opencl_port)
endif()

# The pages are the same in every build.
if(TONNAGE_SANITIZE)
  return()
endif()
tonnage_test(docs.text ENVIRONMENT ${environment}
  COMMAND ${Python3_EXECUTABLE} -m unittest test_text)
if(TARGET opencl_port AND TONNAGE_POCL_ICD AND TARGET tonnage-cuda AND NOT TONNAGE_CUDA_STATIC
   AND TONNAGE_INSTALL)
  add_dependencies(test-docs missing_wait)
  tonnage_test(docs.blocks OPENCL pocl GPU cuda ENVIRONMENT ${environment}
    COMMAND ${Python3_EXECUTABLE} -m unittest test_blocks)
else()
  add_test(NAME docs.blocks COMMAND ${CMAKE_COMMAND} -E echo
    "[SKIP] it needs PoCL, the CUDA stand-in and the install rules")
  set_tests_properties(docs.blocks PROPERTIES SKIP_REGULAR_EXPRESSION SKIP)
endif()
