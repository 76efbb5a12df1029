# The tonnage command. cli includes the subcommands, which include common. Besides that, report
# includes replay, replay includes trace, and plan includes models.

add_subdirectory(trace)
add_subdirectory(check)

file(GLOB sources CONFIGURE_DEPENDS cli/*.c common/*.c check/*.c)
add_executable(tonnage-cli check/cases/stress.c)
tonnage_configure(tonnage-cli)
tonnage_shorten_file_names(tonnage-cli)
target_include_directories(tonnage-cli PRIVATE .)
target_link_libraries(tonnage-cli PRIVATE tonnage tonnage-text check-cases check-stress
                                          check-support)
add_dependencies(tonnage-cli tonnage-plugins)

if(PKG_CONFIG_FOUND)
  pkg_check_modules(JANSSON QUIET IMPORTED_TARGET jansson>=2.11)
endif()
if(JANSSON_FOUND)
  add_subdirectory(models)
  file(GLOB others CONFIGURE_DEPENDS info/*.c plan/*.c replay/*.c report/*.c run/*.c sweep/*.c
                                     top/*.c)
  list(APPEND sources ${others})
  target_compile_definitions(tonnage-cli PRIVATE HAVE_JANSSON)
  target_link_libraries(tonnage-cli PRIVATE tonnage-models tonnage-trace PkgConfig::JANSSON
                                            ${CMAKE_DL_LIBS})
else()
  list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/common/json.c
                           ${CMAKE_CURRENT_SOURCE_DIR}/common/layer.c)
  message(STATUS "tonnage: pkg-config or Jansson (libjansson-dev) was not found, so the command "
                 "has check, but not info, plan, replay, report, run, sweep, top or --json")
endif()
target_sources(tonnage-cli PRIVATE ${sources})

set_target_properties(tonnage-cli PROPERTIES OUTPUT_NAME tonnage)
# The command's messages expect the converter beside it, as it is when installed.
set(converter ${PROJECT_SOURCE_DIR}/python/tonnage/from_pytorch.py)
add_custom_command(TARGET tonnage-cli POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink ${converter}
          $<TARGET_FILE_DIR:tonnage-cli>/tonnage-from-pytorch)
if(TONNAGE_INSTALL)
  tonnage_install_command(tonnage-cli)
  install(PROGRAMS ${converter} TYPE BIN RENAME tonnage-from-pytorch COMPONENT command)
endif()
