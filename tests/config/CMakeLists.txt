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
  values.c)
target_compile_definitions(test-config PRIVATE LOCALES="${locales}")
tonnage_test(config COMMAND test-config)

file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/config/*.c)
list(APPEND sources ../../core/base/error.c ../../core/base/os_linux.c ${TONNAGE_SUPPORT_SOURCES})
tonnage_test_program(test-config-without-inih CRITERION LIBRARIES ${CMAKE_DL_LIBS}
  SOURCES files.c loading.c ${sources})
target_include_directories(test-config-without-inih PRIVATE ${PROJECT_SOURCE_DIR}/core)
tonnage_test(config-without-inih COMMAND test-config-without-inih)
