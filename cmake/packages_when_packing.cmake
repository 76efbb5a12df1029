# CPack reads this once for each kind of package.

if(CPACK_TONNAGE_SHARED_CUDART)
  message(FATAL_ERROR "A packaged cuda plugin must hold its runtime: configure with "
                      "-DTONNAGE_CUDA_STATIC=ON, or leave it out with -DTONNAGE_CUDA=OFF.")
endif()

# Debian parts the library, its headers and the command. One archive holds all three, and the
# plugins' archives unpack into the same folder.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(CPACK_COMPONENTS_GROUPING IGNORE)
else()
  set(CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY ON)
endif()
