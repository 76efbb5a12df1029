# The plugins. Each is built when its SDK is found, and configure says which are.

tonnage_add_backend(emu
  common/thread.c emu/backing.c emu/device.c emu/event.c emu/memory.c emu/pages.c emu/plugin.c
  emu/stream.c emu/work.c)
target_link_libraries(tonnage-emu PRIVATE Threads::Threads)
message(STATUS "tonnage: building the emu plugin")

# Packagers can leave it out with CMAKE_DISABLE_FIND_PACKAGE_OpenCL.
find_package(OpenCL 1.2 QUIET)
if(OpenCL_FOUND)
  tonnage_add_backend(opencl
    common/thread.c opencl/api.c opencl/device.c opencl/driver.c opencl/event.c opencl/journal.c
    opencl/memory.c opencl/plugin.c opencl/properties.c opencl/runner.c opencl/stream.c
    opencl/work.c)
  target_link_libraries(tonnage-opencl PRIVATE OpenCL::OpenCL Threads::Threads)
  message(STATUS "tonnage: building the opencl plugin")
elseif(CMAKE_DISABLE_FIND_PACKAGE_OpenCL)
  message(STATUS "tonnage: not building the opencl plugin: it was turned off")
else()
  message(STATUS "tonnage: not building the opencl plugin: the headers and ICD loader of "
                 "OpenCL 1.2 or later were not found (ocl-icd-opencl-dev)")
endif()
