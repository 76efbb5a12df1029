# The C++ headers. ci/rapids builds adapters.cpp, which needs RMM.

tonnage_test_program(cpp-cases SOURCES cases.cpp LIBRARIES test-plain-main)
set_target_properties(cpp-cases PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
# Optimizing would triple the time to compile it. The benchmark builds the headers that way.
target_compile_options(cpp-cases PRIVATE -O0)
tonnage_test(cpp.emu PLAIN ENVIRONMENT TONNAGE_TEST_TARGET=emu-remap COMMAND cpp-cases)
# PoCL's compiler leaks.
tonnage_test(cpp.pocl OPENCL pocl ENVIRONMENT TONNAGE_TEST_TARGET=pocl LSAN_OPTIONS=detect_leaks=0
  COMMAND cpp-cases)

set(TONNAGE_TEST_RAPIDS "" CACHE PATH "Where ci/rapids installed RMM")
set(rmm ${TONNAGE_TEST_RAPIDS}/librmm)
set(logger ${TONNAGE_TEST_RAPIDS}/rapids_logger)
if(TONNAGE_TEST_RAPIDS AND EXISTS ${rmm})
  tonnage_test_program(cpp-adapters SOURCES adapters.cpp
    LIBRARIES test-plain-main standin-cuda ${rmm}/lib64/librmm.so
              ${logger}/lib64/librapids_logger.so)
  set_target_properties(cpp-adapters PROPERTIES CXX_STANDARD 17)
  target_compile_options(cpp-adapters PRIVATE -O0)
  target_include_directories(cpp-adapters SYSTEM PRIVATE
    ${rmm}/include/rapids ${rmm}/include ${logger}/include)
  # librmm.so has a RUNPATH of its own, so it finds the logger only if that is loaded already.
  target_link_options(cpp-adapters PRIVATE LINKER:--no-as-needed)
  tonnage_test(cpp.adapters GPU cuda ENVIRONMENT TONNAGE_TEST_TARGET=cuda-remap
    COMMAND cpp-adapters)
endif()
