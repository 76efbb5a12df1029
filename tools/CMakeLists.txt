# The tonnage command, and the trace reader that the benchmark shares with it.

add_library(tonnage-trace STATIC trace.c id_map.c)
tonnage_configure(tonnage-trace)
target_include_directories(tonnage-trace INTERFACE . ${PROJECT_SOURCE_DIR}/include)

add_subdirectory(check)

if(PKG_CONFIG_FOUND)
  pkg_check_modules(JANSSON QUIET IMPORTED_TARGET jansson>=2.11)
endif()
if(NOT JANSSON_FOUND)
  message(FATAL_ERROR "The tonnage command needs pkg-config and Jansson (libjansson-dev). "
                      "Install them, or build the library alone with -DTONNAGE_TOOLS=OFF.")
endif()

add_executable(tonnage-cli
  fit.c help.c info.c main.c output.c progress.c replay.c request.c run.c table.c)
tonnage_configure(tonnage-cli)
target_link_libraries(tonnage-cli PRIVATE tonnage tonnage-trace PkgConfig::JANSSON)
add_dependencies(tonnage-cli tonnage-plugins)

# Relative, so that the installed tree can be moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(tonnage-cli PROPERTIES
  OUTPUT_NAME tonnage INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS tonnage-cli)
