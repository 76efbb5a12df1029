# The emulator's hostile modes and faults, and tonnage sweep.

tonnage_test_program(hostile SOURCES delay.c faults.c guard.c kernels.c misuse.c poison.c
  LIBRARIES test-plain-main)
target_include_directories(hostile PRIVATE ${PROJECT_SOURCE_DIR}/core)
tonnage_test(hostile.emu-remap PLAIN ENVIRONMENT TONNAGE_TEST_TARGET=emu-remap COMMAND hostile)
# Only the cases about where buffers lie depend on the pool's mode.
tonnage_test(hostile.emu-slabs.guard PLAIN ENVIRONMENT TONNAGE_TEST_TARGET=emu-slabs
  COMMAND hostile "guard/a_write_*")
tonnage_test(hostile.emu-slabs.poison PLAIN ENVIRONMENT TONNAGE_TEST_TARGET=emu-slabs
  COMMAND hostile "poison/a_fre*")

# These have AddressSanitizer and the library does not, as with a user's programs. Clang's runtime
# for it is a package of its own.
if(NOT TARGET tonnage-cli OR TONNAGE_SANITIZE OR NOT CMAKE_C_COMPILER_ID STREQUAL GNU)
  return()
endif()
find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)
foreach(name stray careless)
  tonnage_test_program(hostile-${name} SOURCES ${name}.c LIBRARIES tonnage)
  target_compile_options(hostile-${name} PRIVATE -g -fsanitize=address)
  target_link_options(hostile-${name} PRIVATE -fsanitize=address)
endforeach()
foreach(name sanitizer sweep)
  tonnage_test(hostile.${name}
    ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/tools
      PYTHONDONTWRITEBYTECODE=1 TEST_COMMAND=$<TARGET_FILE:tonnage-cli>
      TEST_STRAY=$<TARGET_FILE:hostile-stray> TEST_CARELESS=$<TARGET_FILE:hostile-careless>
    COMMAND ${Python3_EXECUTABLE} -m unittest test_${name})
endforeach()
