# The race checker, poison and the guard on real backends, with no emulated device.

find_package(OpenCL REQUIRED)

add_library(checks-cases OBJECT choice.c guard.c lent.c poison.c ../watching/listener.c)
tonnage_configure(checks-cases)
target_link_libraries(checks-cases PUBLIC test-support)

tonnage_test_program(checks-opencl SOURCES opencl.c
  LIBRARIES checks-cases test-plain-main OpenCL::OpenCL)
# PoCL's compiler leaks.
tonnage_test(checks.pocl OPENCL pocl ENVIRONMENT TONNAGE_TEST_TARGET=pocl LSAN_OPTIONS=detect_leaks=0
  COMMAND checks-opencl)

foreach(name cuda hip)
  if(NOT TARGET tonnage-${name} OR (name STREQUAL cuda AND TONNAGE_CUDA_STATIC))
    continue()
  endif()
  tonnage_test_program(checks-${name} SOURCES gpu.c
    LIBRARIES checks-cases standin-app-${name} test-plain-main)
  # In the pool mode that the vendor has by default.
  tonnage_test(checks.${name} PLAIN GPU ${name} COMMAND checks-${name}
    ENVIRONMENT TONNAGE_TEST_TARGET=$<IF:$<STREQUAL:${name},cuda>,cuda-remap,hip-slabs>)
endforeach()
