# DLPack, through its makers' header and through NumPy, and tonn_submit with real OpenCL kernels.
# The cases for tensors and tonn_submit that need neither are in tools/check/cases.

find_package(OpenCL REQUIRED)
find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)

# Adds a placeholder that reports why a test cannot run here.
function(skipped_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "[SKIP] ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION SKIP)
endfunction()

tonnage_test_program(submit-opencl SOURCES submit_opencl.c
  LIBRARIES test-plain-main OpenCL::OpenCL)
# PoCL's compiler leaks.
tonnage_test(submit.pocl OPENCL pocl ENVIRONMENT TONNAGE_TEST_TARGET=pocl LSAN_OPTIONS=detect_leaks=0
  COMMAND submit-opencl)

# Debian 12's header is from before DLPack 1.0. Apache TVM, where DLPack comes from, ships a new one.
execute_process(OUTPUT_VARIABLE tvm_ffi OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET
  COMMAND ${Python3_EXECUTABLE} -c
          "from importlib.util import find_spec; print(find_spec('tvm_ffi').origin)")
get_filename_component(tvm_ffi "${tvm_ffi}" DIRECTORY)
if(tvm_ffi AND EXISTS ${tvm_ffi}/include/dlpack/dlpack.h)
  tonnage_test_program(dlpack SOURCES dlpack_export.c dlpack_import.c dlpack_support.c
    LIBRARIES test-plain-main)
  target_include_directories(dlpack SYSTEM PRIVATE ${tvm_ffi}/include)
  foreach(target emu-remap emu-slabs)
    tonnage_test(dlpack.${target} PLAIN ENVIRONMENT TONNAGE_TEST_TARGET=${target} COMMAND dlpack)
  endforeach()
  tonnage_test(dlpack.pocl OPENCL pocl ENVIRONMENT TONNAGE_TEST_TARGET=pocl COMMAND dlpack)
  if(TARGET tonnage-cuda AND NOT TONNAGE_CUDA_STATIC)
    tonnage_test(dlpack.cuda PLAIN GPU cuda ENVIRONMENT TONNAGE_TEST_TARGET=cuda-remap
      COMMAND dlpack)
  endif()
  if(TARGET tonnage-hip)
    tonnage_test(dlpack.hip GPU hip ENVIRONMENT TONNAGE_TEST_TARGET=hip-slabs COMMAND dlpack)
  endif()
else()
  skipped_test(dlpack "${Python3_EXECUTABLE} lacks apache-tvm-ffi; see tests/requirements.txt")
endif()

if(TONNAGE_SANITIZE)
  skipped_test(dlpack.numpy "Python cannot load a library that is built with sanitizers")
else()
  tonnage_test(dlpack.numpy
    ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR} PYTHONDONTWRITEBYTECODE=1
                TEST_LIBRARY=$<TARGET_FILE:tonnage>
    COMMAND ${Python3_EXECUTABLE} -m unittest test_numpy)
endif()
