# The tonnage command and the installed tree, run as a user runs them.

if(NOT TARGET tonnage-cli)
  return()
endif()
pkg_check_modules(JANSSON REQUIRED jansson>=2.11) # the tests read the command's JSON
find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)

# Built here for the project's warnings; test_install.py builds it again as a user would.
tonnage_test_program(first-buffer
  SOURCES ${PROJECT_SOURCE_DIR}/examples/first_buffer.c LIBRARIES tonnage)

set(plugins ${CMAKE_CURRENT_BINARY_DIR}/plugins)
add_library(tonnage-faulty MODULE faulty_plugin.c)
tonnage_configure(tonnage-faulty)
set_target_properties(tonnage-faulty PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${plugins})
target_compile_definitions(tonnage-faulty PRIVATE EMU_PLUGIN="$<TARGET_FILE:tonnage-emu>")
target_link_libraries(tonnage-faulty PRIVATE ${CMAKE_DL_LIBS})

set(environment
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}
  PYTHONDONTWRITEBYTECODE=1
  TEST_COMMAND=$<TARGET_FILE:tonnage-cli>
  TEST_PLUGINS=${plugins}
  TEST_BUILD=${PROJECT_BINARY_DIR}
  TEST_CMAKE=${CMAKE_COMMAND}
  TEST_CC=${CMAKE_C_COMPILER}
  TEST_SANITIZE=${TONNAGE_SANITIZE})
foreach(name usage info replay recordings report traces rmm_logs install check check_faults)
  tonnage_test(command-${name} PLAIN ENVIRONMENT ${environment}
    COMMAND ${Python3_EXECUTABLE} -m unittest test_${name})
endforeach()
if(TARGET tonnage-opencl AND TONNAGE_POCL_ICD)
  tonnage_test(command-opencl OPENCL pocl ENVIRONMENT ${environment}
    COMMAND ${Python3_EXECUTABLE} -m unittest test_opencl)
endif()
# It makes a build of its own, to which this one's sanitizers would add nothing.
if(NOT TONNAGE_SANITIZE)
  tonnage_test(command-bare_build ENVIRONMENT ${environment}
    COMMAND ${Python3_EXECUTABLE} -m unittest test_bare_build)
endif()
# The page is the same from every build.
if(NOT TONNAGE_SANITIZE)
  tonnage_test(command-browser ENVIRONMENT ${environment}
    COMMAND ${Python3_EXECUTABLE} -m unittest --verbose test_browser)
  set_tests_properties(command-browser PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
endif()

# Whole checks, in settings that tests/conformance leaves out.
if(TARGET tonnage-cuda)
  tonnage_test(command-gpus PLAIN GPU cuda ENVIRONMENT ${environment}
    COMMAND ${Python3_EXECUTABLE} -m unittest test_gpus)
  tonnage_test(check.cuda.blocking PLAIN GPU cuda ENVIRONMENT STANDIN_BLOCKING=1
    STANDIN_BLOCKING_ACCESS=1 STANDIN_RDMA=access-fails
    COMMAND tonnage-cli check --timeout 300 -o environment=off -o backend=cuda -o pool.remap=on)
endif()
if(TARGET tonnage-hip)
  tonnage_test(check.hip GPU hip ENVIRONMENT STANDIN_DEVICES=140GiB STANDIN_INTEGRATED=1
    STANDIN_FAULT_ABORTS=1 STANDIN_KEEPS_PAGES=while-host-mapped STANDIN_TIED_EVENTS=1
    COMMAND tonnage-cli check --timeout 300 -o environment=off -o backend=hip)
endif()

tonnage_test_program(sleeping-models SOURCES sleeping_models.c LIBRARIES tonnage)
tonnage_test(command-arena_traces PLAIN
  ENVIRONMENT ${environment} TEST_SLEEPING_MODELS=$<TARGET_FILE:sleeping-models>
  COMMAND ${Python3_EXECUTABLE} -m unittest test_arena_traces.Written test_arena_traces.Emulation)
if(TARGET standin-cuda AND NOT TONNAGE_CUDA_STATIC)
  tonnage_test_program(sleeping-graphs SOURCES sleeping_models.c LIBRARIES tonnage standin-cuda)
  target_compile_definitions(sleeping-graphs PRIVATE WITH_GRAPHS)
  tonnage_test(command-arena_traces.cuda GPU cuda
    ENVIRONMENT ${environment} TEST_SLEEPING_MODELS=$<TARGET_FILE:sleeping-graphs>
    COMMAND ${Python3_EXECUTABLE} -m unittest test_arena_traces.Graphs)
endif()

# A user's out-of-memory error, recorded on another backend and replayed on emulation.
tonnage_test_program(growing-cache SOURCES growing_cache.c LIBRARIES tonnage)
list(APPEND environment TEST_PROGRAM=$<TARGET_FILE:growing-cache>)
if(TARGET tonnage-opencl AND TONNAGE_POCL_ICD)
  tonnage_test(command-reproduction.opencl OPENCL pocl ENVIRONMENT ${environment}
    COMMAND ${Python3_EXECUTABLE} -m unittest test_reproduction.OpenCL)
endif()
if(TARGET tonnage-cuda AND NOT TONNAGE_CUDA_STATIC)
  add_library(busy-card MODULE busy_card.c)
  tonnage_configure(busy-card)
  set_target_properties(busy-card PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(busy-card PRIVATE standin-cuda)
  tonnage_test(command-reproduction.cuda GPU cuda
    ENVIRONMENT ${environment} TEST_BUSY_CARD=$<TARGET_FILE:busy-card>
                TEST_NVML=$<TARGET_FILE_DIR:standin-nvml>
    COMMAND ${Python3_EXECUTABLE} -m unittest test_reproduction.Cuda)
endif()
