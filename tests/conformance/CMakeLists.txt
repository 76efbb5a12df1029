# The cases of tools/check/cases and those here, run on every target of support/target.c.

find_package(OpenCL REQUIRED)

tonnage_test_program(conformance SOURCES default_context.c native_opencl.c sub_buffers.c
  LIBRARIES check-cases test-criterion-main OpenCL::OpenCL)
tonnage_test_program(conformance-plain SOURCES default_context.c
  LIBRARIES check-cases test-plain-main)

foreach(target emu-remap emu-slabs)
  tonnage_test(conformance.${target} ENVIRONMENT TONNAGE_TEST_TARGET=${target} COMMAND conformance)
  tonnage_test(conformance.${target}.plain PLAIN ENVIRONMENT TONNAGE_TEST_TARGET=${target}
    COMMAND conformance-plain)
endforeach()
foreach(target emu-hostile emu-hostile-slabs)
  tonnage_test(conformance.${target}.plain PLAIN ENVIRONMENT TONNAGE_TEST_TARGET=${target}
    COMMAND conformance-plain)
endforeach()
foreach(group across rows)
  tonnage_test(conformance.emu-staged.${group} PLAIN ENVIRONMENT TONNAGE_TEST_TARGET=emu-staged
    COMMAND conformance-plain "${group}/*")
endforeach()

set(compiling "native_opencl/kernel_*|kernels/*|programs/*")
# A PoCL device of 1 GiB is small enough to fill.
tonnage_test(conformance.pocl OPENCL pocl ENVIRONMENT TONNAGE_TEST_TARGET=pocl POCL_MEMORY_LIMIT=1
  COMMAND conformance --filter "!(${compiling})")
# PoCL's compiler leaks, and a suppression for PoCL would also hide the objects that we leak.
tonnage_test(conformance.pocl.kernels OPENCL pocl
  ENVIRONMENT TONNAGE_TEST_TARGET=pocl LSAN_OPTIONS=detect_leaks=0
  COMMAND conformance --filter "@(${compiling})")
tonnage_test(conformance.oclgrind OPENCL oclgrind ENVIRONMENT TONNAGE_TEST_TARGET=oclgrind
  COMMAND conformance)
tonnage_test(conformance.mixed OPENCL both ENVIRONMENT TONNAGE_TEST_TARGET=mixed
  COMMAND conformance --filter "@(across|threads|devices)/*")

# Most of these runs' time is pauses, so they take more jobs than there are cores.
set(without_opencl --jobs 4 --filter "!(native_opencl)/*")
function(on_standin vendor mode suffix)
  tonnage_test(conformance.${vendor}-${mode}${suffix} GPU ${vendor}
    ENVIRONMENT TONNAGE_TEST_TARGET=${vendor}-${mode} ${ARGN} COMMAND conformance ${without_opencl})
endfunction()

if(TARGET tonnage-cuda)
  on_standin(cuda remap "")
  on_standin(cuda slabs .blocking.one-way STANDIN_BLOCKING=1 STANDIN_PEERS=0-1)
endif()
if(TARGET tonnage-hip)
  on_standin(hip remap .blocking STANDIN_BLOCKING=1)
  on_standin(hip slabs "")
endif()
if(TARGET tonnage-cuda AND TARGET tonnage-hip)
  tonnage_test(conformance.vendors GPU both OPENCL pocl
    ENVIRONMENT TONNAGE_TEST_TARGET=vendors STANDIN_BLOCKING=1
    COMMAND conformance --jobs 4 --filter "@(across/*|threads/*|devices/*|peers/*|lending/*across*)")
endif()
