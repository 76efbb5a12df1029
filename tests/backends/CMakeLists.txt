# What the plugins promise that cannot be seen through the public API.

tonnage_test_program(test-emu-plugin CRITERION
  SOURCES plugin.c emu_memory.c emu_streams.c LIBRARIES ${CMAKE_DL_LIBS})
target_compile_definitions(test-emu-plugin PRIVATE EMU_PLUGIN="$<TARGET_FILE:tonnage-emu>")
tonnage_test(emu-plugin COMMAND test-emu-plugin)
