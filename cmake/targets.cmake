# How every target of the project is compiled, and where it goes. The build tree has the layout of
# an installed one (bin, lib, lib/tonnage), so plugins are found the same way in both.

function(tonnage_configure target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/support)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla
    $<$<COMPILE_LANGUAGE:C>:-Wpedantic -Wstrict-prototypes -Wmissing-prototypes>
    $<$<BOOL:${TONNAGE_WERROR}>:-Werror>)
  # So that clean-ups run when an application's callback throws through the library.
  target_compile_options(${target} PRIVATE -fexceptions)
  if(TONNAGE_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${TONNAGE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PRIVATE -fsanitize=${TONNAGE_SANITIZE})
  endif()
endfunction()
