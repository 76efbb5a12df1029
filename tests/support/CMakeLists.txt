# What the suites add to tools/check/support: targets, runners and the shim plugin.

if(NOT TONNAGE_TOOLS)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tools/check check)
endif()

function(support_library target type)
  add_library(${target} ${type} ${ARGN})
  tonnage_configure(${target})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

support_library(test-support STATIC target.c)
target_link_libraries(test-support PUBLIC check-support)
target_compile_definitions(test-support PUBLIC
  SAMPLES="${PROJECT_SOURCE_DIR}/tests/topology/samples")

support_library(test-criterion-main OBJECT criterion_main.c)
target_link_libraries(test-criterion-main PUBLIC test-support PkgConfig::CRITERION)

support_library(test-plain-main OBJECT plain_main.c)
target_link_libraries(test-plain-main PUBLIC test-support)

support_library(test-throwing STATIC throwing.cpp)
set_target_properties(test-throwing PROPERTIES CXX_STANDARD 17)

support_library(test-shim MODULE shim_plugin.c)

support_library(test-plugin-folder STATIC plugin_folder.c)
target_link_libraries(test-plugin-folder PUBLIC test-support ${CMAKE_DL_LIBS})
target_compile_definitions(test-plugin-folder PRIVATE
  SCRATCH_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
  SHIM_PLUGIN="$<TARGET_FILE:test-shim>"
  EMU_PLUGIN="$<TARGET_FILE:tonnage-emu>")
add_dependencies(test-plugin-folder test-shim)

support_library(test-failing-malloc OBJECT failing_malloc.c)
target_link_options(test-failing-malloc INTERFACE -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup)
