# The fuzzers. ci/fuzz configures this folder as a project of its own, with only the parsers.
cmake_minimum_required(VERSION 3.18)

get_filename_component(top ../.. ABSOLUTE)
set(includes ${top}/include ${top}/support ${top}/core ${top}/backends ${top}/tools)

if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  # In the main build, they are there only for the linter.
  file(GLOB harnesses CONFIGURE_DEPENDS *.c)
  add_library(fuzz-harnesses OBJECT EXCLUDE_FROM_ALL ${harnesses})
  tonnage_configure(fuzz-harnesses)
  target_include_directories(fuzz-harnesses PRIVATE ${includes})
  return()
endif()

project(tonnage-fuzz LANGUAGES C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET jansson)
include_directories(${includes})
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-O1 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all
                    -fsanitize=fuzzer-no-link,address,undefined)
add_link_options(-fsanitize=fuzzer,address,undefined)

file(GLOB parsers CONFIGURE_DEPENDS
  ${top}/core/base/error.c ${top}/core/base/lock.c ${top}/core/base/os_linux.c
  ${top}/core/base/os_sharing*_linux.c ${top}/core/base/structs.c ${top}/support/text/*.c
  ${top}/core/config/*.c ${top}/core/loader/*.c ${top}/core/sharing/*.c
  ${top}/core/sending/message.c
  ${top}/backends/emu/options.c ${top}/backends/emu/device/fault_options.c
  ${top}/backends/emu/host/backing.c ${top}/backends/emu/machine/*.c
  ${top}/backends/source/groups.c ${top}/backends/source/header.c ${top}/backends/source/spaces.c
  ${top}/backends/source/idioms.c ${top}/backends/source/tokens.c ${top}/backends/source/translate.c
  ${top}/tools/models/*.c ${top}/tools/trace/*.c)
add_library(parsers STATIC ${parsers} loaded_options.c read_machine.c read_model.c)
target_link_libraries(parsers PUBLIC PkgConfig::LIBRARIES ${CMAKE_DL_LIBS})
add_library(harness OBJECT fuzz.c)

function(add_fuzzer name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE harness parsers)
endfunction()

foreach(name options config table topology profile trace ledger message source)
  add_fuzzer(${name} ${name}.c)
endforeach()
add_fuzzer(safetensors weights.c)
add_fuzzer(gguf weights.c)
