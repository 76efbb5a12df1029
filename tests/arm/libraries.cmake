# This machine's headers serve aarch64 too, but its libraries do not. These targets take the place
# of those that the build would import, so that no package of another architecture is needed.

# Code that uses one of these is compiled, but cannot run.
foreach(library OpenCL::OpenCL PkgConfig::CRITERION PkgConfig::JANSSON)
  add_library(${library} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(${library} INTERFACE -Wl,--unresolved-symbols=ignore-all)
endforeach()

# The GPU plugins link their stand-ins.
add_library(tonnage::cudart INTERFACE IMPORTED GLOBAL)
target_link_libraries(tonnage::cudart INTERFACE tonnage::cuda-headers $<LINK_ONLY:standin-cuda>)
add_library(tonnage::hip INTERFACE IMPORTED GLOBAL)
target_link_libraries(tonnage::hip INTERFACE tonnage::hip-headers $<LINK_ONLY:standin-hip>)

# The build still looks for these, and reads the versions of HIP's symbols from the real library.
execute_process(COMMAND gcc -print-multiarch OUTPUT_VARIABLE host OUTPUT_STRIP_TRAILING_WHITESPACE)
find_library(OpenCL_LIBRARY OpenCL PATHS /usr/lib/${host})
find_library(TONNAGE_HIP_LIBRARY amdhip64 PATHS /usr/lib/${host})
find_program(PKG_CONFIG_EXECUTABLE pkg-config)
