# What differs on Arm: the size of the address space, and of a page. ci/arm runs these under qemu.

# A sanitizer needs terabytes of addresses for itself.
if(NOT TONNAGE_SANITIZE)
  tonnage_test_program(addresses SOURCES addresses.c LIBRARIES test-plain-main)
  tonnage_test(arm.addresses COMMAND addresses)
endif()

if(CMAKE_CROSSCOMPILING_EMULATOR)
  add_library(whole-pages MODULE whole_pages.c)
  tonnage_configure(whole-pages)
  tonnage_test_program(page-size SOURCES page_size.c)
  add_dependencies(page-size whole-pages)

  # These plugins link their stand-ins, but must load one only if a test puts it on the path.
  foreach(plugin tonnage-cuda tonnage-hip)
    if(TARGET ${plugin})
      set_target_properties(${plugin} PROPERTIES SKIP_BUILD_RPATH ON)
    endif()
  endforeach()

  # Guards are made of the host's pages, so a wrong size shows here first.
  tonnage_test(arm.guard PLAIN ENVIRONMENT TONNAGE_TEST_TARGET=emu-remap COMMAND hostile "guard/*")

  # The usual runs on the stand-in need Criterion, which is not there for aarch64.
  if(TARGET tonnage-cuda)
    tonnage_test(arm.conformance.cuda-remap PLAIN GPU cuda
      ENVIRONMENT TONNAGE_TEST_TARGET=cuda-remap COMMAND conformance-plain)
  endif()
endif()
