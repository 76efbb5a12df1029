# The OpenCL layer of `tonnage run`. It holds a hidden copy of the core, so that it shares no state
# with a program that uses tonnage itself, of whatever version. It links no ICD loader.

file(STRINGS ${OpenCL_INCLUDE_DIR}/CL/cl.h has_3_0 REGEX clCreateBufferWithProperties)
if(NOT has_3_0)
  message(STATUS "tonnage: not building the layer of `tonnage run`: it needs OpenCL 3.0's headers")
  return()
endif()

set(backends ${PROJECT_SOURCE_DIR}/backends)
add_library(tonnage-layer MODULE
  account.c backend.c context.c device_info.c entry.c memory.c next.c objects.c session.c svm.c
  usage.c
  ${backends}/common/cards.c ${backends}/common/kfd.c
  ${backends}/opencl/api.c ${backends}/opencl/driver.c ${backends}/opencl/properties.c)
tonnage_configure(tonnage-layer)
target_include_directories(tonnage-layer PRIVATE ${backends})
target_include_directories(tonnage-layer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIR})
target_compile_definitions(tonnage-layer PRIVATE LIBRARY_SONAME="libtonnage.so.${TONNAGE_SOVERSION}")
# The core's headers have assertions, which only a Debug build may keep.
target_compile_definitions(tonnage-layer PRIVATE $<$<NOT:$<CONFIG:Debug>>:NDEBUG>)
target_link_libraries(tonnage-layer PRIVATE tonnage-core)
# Drivers call back into it after a loader has unloaded it.
set(symbols ${CMAKE_CURRENT_SOURCE_DIR}/symbols.map)
target_link_options(tonnage-layer PRIVATE LINKER:-z,nodelete "LINKER:--version-script=${symbols}")
if(NOT TONNAGE_SANITIZE)
  target_link_options(tonnage-layer PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(tonnage-layer PROPERTIES OUTPUT_NAME opencl-layer LINK_DEPENDS ${symbols})
tonnage_place_beside_plugins(tonnage-layer)
add_dependencies(tonnage-cli tonnage-layer)
if(TONNAGE_INSTALL)
  install(TARGETS tonnage-layer
          LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/tonnage COMPONENT opencl)
endif()
