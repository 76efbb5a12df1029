# What is installed, and in which component: runtime, development, command, or a vendor's plugin.
# Every path in the tree is relative, so that it can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(tonnage_cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tonnage)

function(tonnage_install_pc template name flags)
  set(folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
  file(RELATIVE_PATH to_prefix ${folder} ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH to_include ${folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/${template} ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
endfunction()

# A file for each target, so that find_package needs only the libraries of those asked for.
function(tonnage_install_export name)
  install(EXPORT tonnage-${name} NAMESPACE tonnage:: FILE ${name}.targets.cmake
          DESTINATION ${tonnage_cmake_folder} COMPONENT development)
endfunction()

function(tonnage_install_library pc_static_flags)
  install(TARGETS tonnage EXPORT tonnage-shared
          LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/tonnage TYPE INCLUDE COMPONENT development)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE-APACHE ${PROJECT_SOURCE_DIR}/LICENSE-MIT
          TYPE DOC COMPONENT development)
  tonnage_install_pc(tonnage.pc.in tonnage "${pc_static_flags}")
  tonnage_install_export(shared)
  if(TONNAGE_STATIC)
    tonnage_install_static(static)
  endif()

  configure_file(${PROJECT_SOURCE_DIR}/cmake/tonnage-config.cmake.in tonnage-config.cmake @ONLY)
  # The soname is the major version, and within it the API only grows.
  write_basic_package_version_file(tonnage-config-version.cmake
    VERSION ${TONNAGE_VERSION} COMPATIBILITY SameMajorVersion)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tonnage-config.cmake
                ${CMAKE_CURRENT_BINARY_DIR}/tonnage-config-version.cmake
                ${PROJECT_SOURCE_DIR}/cmake/sdks.cmake
          DESTINATION ${tonnage_cmake_folder} COMPONENT development)
endfunction()

# NAME is `static`, or `static-` and a backend.
function(tonnage_install_static name)
  install(TARGETS tonnage-${name} EXPORT tonnage-${name} ARCHIVE COMPONENT development
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  tonnage_install_export(${name})
endfunction()

function(tonnage_install_backend name pc_flags)
  set(component ${name})
  if(name STREQUAL "emu")
    set(component runtime)
  endif()
  install(TARGETS tonnage-${name}
          LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/tonnage COMPONENT ${component})
  if(TONNAGE_STATIC)
    tonnage_install_static(static-${name})
    tonnage_install_pc(backend.pc.in tonnage-${name} "${pc_flags}")
  endif()
endfunction()

function(tonnage_install_command target)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  install(TARGETS ${target} RUNTIME COMPONENT command)

  if(CMAKE_CROSSCOMPILING)
    message(STATUS "tonnage: no man page, since it is made by running the command")
    return()
  endif()
  set(script ${PROJECT_SOURCE_DIR}/cmake/man_page.cmake)
  set(page ${CMAKE_CURRENT_BINARY_DIR}/tonnage.1)
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -Dprogram=$<TARGET_FILE:${target}> -Dpage=${page}
            -Dlibrary_folder=$<TARGET_FILE_DIR:tonnage> -Dversion=${TONNAGE_VERSION}
            -Dsummary=${PROJECT_DESCRIPTION} -P ${script})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT command)
endfunction()
