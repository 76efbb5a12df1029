# How a backend becomes a plugin and a static library.

add_custom_target(tonnage-plugins)

# The library looks for a module's plain name in this folder, whatever an enclosing project's habits.
function(tonnage_place_beside_plugins module)
  set(folder $<TARGET_FILE_DIR:tonnage>/tonnage)
  set_target_properties(${module} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder})
  string(TOUPPER "${CMAKE_BUILD_TYPE};${CMAKE_CONFIGURATION_TYPES}" configurations)
  foreach(configuration ${configurations})
    set_target_properties(${module} PROPERTIES
      ${configuration}_POSTFIX "" LIBRARY_OUTPUT_DIRECTORY_${configuration} ${folder})
  endforeach()
endfunction()

# tonnage_add_backend(NAME SOURCE...): builds tonnage-NAME.so, as the target tonnage-NAME.
function(tonnage_add_backend name)
  set(plugin tonnage-${name})
  add_library(${plugin} MODULE ${ARGN})
  tonnage_configure(${plugin})
  target_include_directories(${plugin} PRIVATE ${PROJECT_SOURCE_DIR}/backends)
  add_dependencies(tonnage-plugins ${plugin})
  tonnage_place_beside_plugins(${plugin})
endfunction()

# Backends share source files, and so the names of functions. So the static library holds the
# plugin's objects joined into one, whose only global symbol is the entry, as tonn_backend_NAME.
# Its section groups are dissolved: the linker could keep one whose symbol is now local, such as the
# pointer to the unwinder's personality routine, in place of the program's own.
function(tonnage_add_static_backend name)
  set(plugin tonnage-${name})
  set(archive tonnage-static-${name})
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  add_custom_command(OUTPUT ${object} COMMENT "Joining the ${name} backend"
    COMMAND ${CMAKE_LINKER} -r -o ${object} $<TARGET_OBJECTS:${plugin}>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden --remove-section=.group
            --redefine-sym tonn_backend_entry=tonn_backend_${name} ${object}
    DEPENDS ${plugin} COMMAND_EXPAND_LISTS VERBATIM)
  # objcopy needs machine code.
  target_compile_options(${plugin} PRIVATE -fno-lto)

  add_library(${archive} STATIC ${object})
  add_library(tonnage::static-${name} ALIAS ${archive})
  set_target_properties(${archive} PROPERTIES
    LINKER_LANGUAGE C OUTPUT_NAME ${plugin} EXPORT_NAME static-${name})
  target_link_libraries(${archive} PRIVATE ${ARGN} Threads::Threads)
endfunction()

# tonnage_ship_backend(NAME [LIBRARIES target...] [PC_FLAGS flags]): makes its static library if
# those are wanted, and installs both forms. The arguments are what the static library needs.
function(tonnage_ship_backend name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" PC_FLAGS LIBRARIES)
  if(TONNAGE_STATIC)
    tonnage_add_static_backend(${name} ${arg_LIBRARIES})
  endif()
  if(TONNAGE_INSTALL)
    tonnage_install_backend(${name} "${arg_PC_FLAGS}")
  endif()
endfunction()
