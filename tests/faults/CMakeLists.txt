# The sweep that fails each host allocation and driver call in turn, and the plugin that wraps a
# real one for it.

# A plugin that tests also link, to read its counters. It has its own folder, where `auto` does not
# look.
set(spy_folder ${CMAKE_CURRENT_BINARY_DIR}/plugins)
add_library(tonnage-spy SHARED spy.c)
tonnage_configure(tonnage-spy)
set_target_properties(tonnage-spy PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${spy_folder})
target_include_directories(tonnage-spy INTERFACE .)
target_link_libraries(tonnage-spy PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(tonnage-spy INTERFACE
  SPY_FOLDER="${spy_folder}" EMU_PLUGIN="$<TARGET_FILE:tonnage-emu>")

# --wrap works with the sanitizers; replacing malloc does not.
add_library(tonnage-heap SHARED heap.c)
tonnage_configure(tonnage-heap)
set_target_properties(tonnage-heap PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tonnage-heap PRIVATE Threads::Threads)
foreach(name malloc calloc realloc aligned_alloc posix_memalign strdup strndup free
             pthread_create pthread_join)
  target_link_options(tonnage-heap INTERFACE LINKER:--wrap=${name})
endforeach()

# Emulation again, with its allocations wrapped.
get_target_property(emu_sources tonnage-emu SOURCES)
get_target_property(emu_folder tonnage-emu SOURCE_DIR)
list(TRANSFORM emu_sources PREPEND ${emu_folder}/ REGEX "^[^/]")
set(embedded ${emu_sources})
list(FILTER embedded INCLUDE REGEX /embedded/tonnage-emu/)
set_source_files_properties(${embedded} PROPERTIES GENERATED ON)
add_library(tonnage-wrapped-emu MODULE ${emu_sources})
tonnage_configure(tonnage-wrapped-emu)
target_include_directories(tonnage-wrapped-emu PRIVATE ${emu_folder})
set_target_properties(tonnage-wrapped-emu PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tonnage-wrapped-emu PRIVATE tonnage-heap Threads::Threads)

tonnage_test_program(tonnage-sweep SOURCES arenas.c scene.c sweep.c trial.c workload.c
  LIBRARIES tonnage-core tonnage-spy tonnage-heap)
target_include_directories(tonnage-sweep PRIVATE ${PROJECT_SOURCE_DIR}/tools/check)
target_link_options(tonnage-sweep PRIVATE LINKER:--wrap=tonn_os_pages_map)
add_dependencies(tonnage-sweep tonnage-wrapped-emu)
target_compile_definitions(tonnage-sweep PRIVATE
  WRAPPED_EMU_PLUGIN="$<TARGET_FILE:tonnage-wrapped-emu>"
  MACHINE_FILE="${CMAKE_CURRENT_SOURCE_DIR}/machine.txt"
  SMALL_PAGES_FILE="${CMAKE_CURRENT_SOURCE_DIR}/small_pages.txt"
  CONFIG_FILE="${CMAKE_CURRENT_SOURCE_DIR}/sweep.ini")
foreach(mode remap slabs)
  foreach(case "host;once" "host;until-reported" "host;permanent" "driver;once"
               "full;until-reported" "driver;permanent")
    list(GET case 0 source)
    list(GET case 1 span)
    tonnage_test(faults-${source}-${mode}-${span} COMMAND tonnage-sweep ${source} ${mode} ${span})
    tonnage_test(faults-${source}-${mode}-${span}-arenas
      COMMAND tonnage-sweep --arenas ${source} ${mode} ${span})
  endforeach()
endforeach()

tonnage_test_program(tonnage-call-count SOURCES call_count.c LIBRARIES tonnage tonnage-spy)
tonnage_test(driver-call-count-remap PLAIN COMMAND tonnage-call-count pool.remap=on)
tonnage_test(driver-call-count-slabs PLAIN COMMAND tonnage-call-count pool.remap=off)
