# Finding and registering backends, checking their tables and options, and choosing devices.

add_library(test-no-entry MODULE no_entry.c)
tonnage_configure(test-no-entry)
set_target_properties(test-no-entry PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

tonnage_test_program(loader SOURCES choice.c options.c registered.c search.c tables.c
  LIBRARIES test-plugin-folder test-criterion-main tonnage-ram)
add_dependencies(loader test-no-entry)
target_compile_definitions(loader PRIVATE
  NO_ENTRY_LIBRARY="$<TARGET_FILE:test-no-entry>" EMU_PLUGIN="$<TARGET_FILE:tonnage-emu>")
tonnage_test(loader COMMAND loader)
