# Kernels from source on the emulator: what it refuses, what it reports, and how it runs clang.

tonnage_test_program(emulated-kernels
  SOURCES bounds.c compiler.c groups.c refusals.c sources.c
  LIBRARIES test-plain-main)
foreach(group bounds compiler groups refusals)
  tonnage_test(emulated-kernels.${group} PLAIN COMMAND emulated-kernels "${group}/*")
endforeach()
