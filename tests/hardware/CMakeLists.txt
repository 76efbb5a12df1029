# The PyTorch allocator, driven as PyTorch drives it. `rehearse` is a step of .ci/run.

if(NOT TARGET tonnage-cuda)
  message(STATUS "tonnage: not testing the PyTorch allocator: ${TONNAGE_CUDA_REASON}")
  return()
endif()

tonnage_test_program(pytorch-allocator
  SOURCES pytorch.c LIBRARIES tonnage-pytorch standin-app-cuda test-plain-main)
tonnage_test(pytorch-allocator PLAIN GPU cuda COMMAND pytorch-allocator)
