# tonnage_embed(TARGET SYMBOL FILE...): gives the target `const char SYMBOL[]`, which holds the
# files' text, one after another. A change to a file configures the build again.
function(tonnage_embed target symbol)
  set(bytes "")
  foreach(file ${ARGN})
    get_filename_component(file ${file} ABSOLUTE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} more HEX)
    string(APPEND bytes "${more}")
  endforeach()
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded/${target}/${symbol}.c)
  file(GENERATE OUTPUT ${source} CONTENT
    "extern const char ${symbol}[];\nconst char ${symbol}[] = {${bytes}0};\n")
  target_sources(${target} PRIVATE ${source})
endfunction()
