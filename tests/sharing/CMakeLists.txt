# Budgets that processes share, headroom, tonnage top and the MPI example.

find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)

tonnage_test_program(sharing
  SOURCES churn.c contention.c headroom.c ledger.c limit.c models.c pausing.c processes.c removal.c
    slow.c team.c turns.c yield.c
  LIBRARIES test-plain-main test-plugin-folder)
target_include_directories(sharing PRIVATE ${PROJECT_SOURCE_DIR}/core)

function(sharing_test group target)
  tonnage_test(sharing.${group}.${target} PLAIN ENVIRONMENT TONNAGE_TEST_TARGET=${target}
    COMMAND sharing "${group}/*")
endfunction()
foreach(group limit processes headroom slow contention yield turns)
  sharing_test(${group} emu-slabs)
endforeach()
foreach(group limit processes headroom ledger removal stopped churn contention yield pausing turns)
  sharing_test(${group} emu-remap)
endforeach()
tonnage_test(sharing.contention.pocl OPENCL pocl ENVIRONMENT TONNAGE_TEST_TARGET=pocl
  COMMAND sharing "contention/buffers_*")
foreach(target cuda-remap hip-slabs)
  string(REGEX MATCH "^[a-z]+" vendor ${target})
  if(TARGET tonnage-${vendor})
    tonnage_test(sharing.contention.${target} GPU ${vendor}
      ENVIRONMENT TONNAGE_TEST_TARGET=${target} COMMAND sharing "contention/*")
    tonnage_test(sharing.yield.${target} GPU ${vendor}
      ENVIRONMENT TONNAGE_TEST_TARGET=${target} COMMAND sharing "yield/*")
  endif()
endforeach()

set(environment
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/tools PYTHONDONTWRITEBYTECODE=1
  TEST_COMMAND=${PROJECT_BINARY_DIR}/bin/tonnage)
if(TARGET tonnage-cli)
  tonnage_test_program(sharing-holder SOURCES holder.c LIBRARIES tonnage)
  tonnage_test(command-top PLAIN ENVIRONMENT ${environment} TEST_HOLDER=$<TARGET_FILE:sharing-holder>
    COMMAND ${Python3_EXECUTABLE} -m unittest test_top)
endif()

if(TARGET mpi_stencil)
  add_custom_target(test-mpi-stencil ALL)
  add_dependencies(test-mpi-stencil mpi_stencil)
  # MPI's own libraries leak.
  tonnage_test(examples.mpi_stencil ENVIRONMENT ${environment} LSAN_OPTIONS=detect_leaks=0
    TEST_MPIRUN=${MPIEXEC_EXECUTABLE} TEST_PROGRAM=$<TARGET_FILE:mpi_stencil>
    COMMAND ${Python3_EXECUTABLE} -m unittest test_mpi)
else()
  add_test(NAME examples.mpi_stencil COMMAND ${CMAKE_COMMAND} -E echo "[SKIP] MPI was not found")
  set_tests_properties(examples.mpi_stencil PROPERTIES SKIP_REGULAR_EXPRESSION SKIP)
endif()
