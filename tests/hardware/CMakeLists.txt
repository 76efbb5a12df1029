# The PyTorch allocator, driven as PyTorch drives it. `rehearse` is a step of .ci/run.

if(NOT TARGET tonnage-cuda)
  message(STATUS "tonnage: not testing the PyTorch allocator: ${TONNAGE_CUDA_REASON}")
  return()
endif()

tonnage_test_program(pytorch-allocator
  SOURCES pytorch.c LIBRARIES tonnage-pytorch standin-app-cuda test-plain-main)
# Each case is a process, and ThreadSanitizer would sleep for a second as each one ends.
tonnage_test(pytorch-allocator PLAIN GPU cuda ENVIRONMENT TSAN_OPTIONS=atexit_sleep_ms=0
  COMMAND pytorch-allocator)
