# Options: sizes, selectors, sources and config files.

# Turkish has a decimal comma, and its lower case of I is not i.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
if(NOT EXISTS ${locales}/decimal-comma/LC_NUMERIC)
  file(MAKE_DIRECTORY ${locales})
  execute_process(COMMAND localedef -i tr_TR -f ISO-8859-9 ${locales}/decimal-comma
                  OUTPUT_QUIET ERROR_QUIET)
endif()

tonnage_test_program(test-config CRITERION LIBRARIES tonnage-core test-failing-malloc SOURCES
  amounts.c files.c host_memory.c loading.c selectors.c sizes.c sources.c text.c times.c
  values.c without_emulator.c)
add_dependencies(test-config tonnage-emu)
target_compile_definitions(test-config PRIVATE
  LOCALES="${locales}" EMU_PLUGIN="$<TARGET_FILE:tonnage-emu>")
tonnage_test(config COMMAND test-config)
