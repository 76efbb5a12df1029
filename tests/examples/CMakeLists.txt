# The examples, run as a user runs them.

find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)

add_custom_target(test-examples ALL)
add_dependencies(test-examples stencil first_buffer saxpy serve share_models spill_cache
  missing_wait added_wait)

# PoCL's compiler leaks.
set(environment
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR} PYTHONDONTWRITEBYTECODE=1 LSAN_OPTIONS=detect_leaks=0
  TEST_BUILD=${PROJECT_BINARY_DIR})
tonnage_test(examples.stencil OPENCL pocl ENVIRONMENT ${environment}
  COMMAND ${Python3_EXECUTABLE} -m unittest -v test_stencil)
tonnage_test(examples.hostile OPENCL pocl ENVIRONMENT ${environment}
  COMMAND ${Python3_EXECUTABLE} -m unittest -v test_hostile)
tonnage_test(examples.serve OPENCL pocl ENVIRONMENT ${environment}
  COMMAND ${Python3_EXECUTABLE} -m unittest -v test_serve)
tonnage_test(examples.share_models OPENCL pocl ENVIRONMENT ${environment}
  COMMAND ${Python3_EXECUTABLE} -m unittest -v test_share_models)

if(TARGET matmul)
  add_dependencies(test-examples matmul)
  # Oclgrind checks each access, and takes a tenth of the time that PoCL needs to compile it.
  tonnage_test(examples.matmul OPENCL oclgrind ENVIRONMENT ${environment} COMMAND matmul)
  set_property(TEST examples.matmul APPEND PROPERTY FAIL_REGULAR_EXPRESSION "Invalid (read|write)")
else()
  add_test(NAME examples.matmul COMMAND ${CMAKE_COMMAND} -E echo "[SKIP] CLBlast was not found")
  set_tests_properties(examples.matmul PROPERTIES SKIP_REGULAR_EXPRESSION SKIP)
endif()
