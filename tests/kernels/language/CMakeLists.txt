# tonnage-language runs every construct of the kernel language. It needs no test framework, so that
# ci/hardware can build it beside the benchmark.

add_library(language-sources OBJECT)
foreach(source check structure groups numbers)
  tonnage_embed(language-sources language_${source} ${source}.cl)
endforeach()
tonnage_embed(language-sources language_functions rows.h functions.cl)

add_executable(tonnage-language functions.c self_checking.c target.c ../../support/plain_main.c)
tonnage_configure(tonnage-language)
target_include_directories(tonnage-language PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(tonnage-language PRIVATE check-support language-sources m)
add_dependencies(tonnage-language tonnage-plugins)
