# The cases of tools/check/cases and those here, run on every target of support/target.c.

find_package(OpenCL REQUIRED)

tonnage_test_program(conformance SOURCES default_context.c native_opencl.c
  LIBRARIES check-cases test-criterion-main OpenCL::OpenCL)
tonnage_test_program(conformance-plain SOURCES default_context.c
  LIBRARIES check-cases test-plain-main)

foreach(target emu-remap emu-slabs)
  tonnage_test(conformance.${target} ENVIRONMENT TONNAGE_TEST_TARGET=${target} COMMAND conformance)
  tonnage_test(conformance.${target}.plain PLAIN ENVIRONMENT TONNAGE_TEST_TARGET=${target}
    COMMAND conformance-plain)
endforeach()

# A PoCL device of 1 GiB is small enough to fill.
tonnage_test(conformance.pocl OPENCL pocl ENVIRONMENT TONNAGE_TEST_TARGET=pocl POCL_MEMORY_LIMIT=1
  COMMAND conformance --filter "!(native_opencl/kernel_*)")
# PoCL's compiler leaks, and a suppression for PoCL would also hide the objects that we leak.
tonnage_test(conformance.pocl.kernels OPENCL pocl
  ENVIRONMENT TONNAGE_TEST_TARGET=pocl LSAN_OPTIONS=detect_leaks=0
  COMMAND conformance --filter "native_opencl/kernel_*")
tonnage_test(conformance.oclgrind OPENCL oclgrind ENVIRONMENT TONNAGE_TEST_TARGET=oclgrind
  COMMAND conformance)
tonnage_test(conformance.mixed OPENCL both ENVIRONMENT TONNAGE_TEST_TARGET=mixed
  COMMAND conformance --filter "@(across|threads|devices)/*")
