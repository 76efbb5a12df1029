# Stand-ins for the vendors' runtimes, each in a folder of its own for LD_LIBRARY_PATH.

add_library(standin-machine OBJECT
  machine/calls.c machine/capture.c machine/contexts.c machine/events.c machine/files.c
  machine/graphs.c machine/images.c machine/modules.c machine/windows.c
  machine/memory.c machine/nodes.c machine/pages.c machine/pools.c machine/queue.c
  machine/settings.c machine/streams.c machine/tables.c machine/transfers.c)
tonnage_configure(standin-machine)
target_include_directories(standin-machine PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(standin-machine PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# Builds libLIBRARY.so.MAJOR, as the target standin-NAME.
function(standin_library name library major)
  add_library(standin-${name} SHARED ${ARGN})
  tonnage_configure(standin-${name})
  target_include_directories(standin-${name} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  set_target_properties(standin-${name} PROPERTIES OUTPUT_NAME ${library} SOVERSION ${major}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
endfunction()

# What links the target gets the vendor's headers too, and can include standins/names.h.
function(standin_runtime name library for_hip)
  string(TOUPPER ${name} NAME)
  string(REGEX MATCH "^[0-9]+" major ${TONNAGE_${NAME}_VERSION})
  standin_library(${name} ${library} ${major}
    api/control.c api/runtime.c api/runtime_streams.c api/errors.c ${ARGN})
  target_compile_definitions(standin-${name} PUBLIC FOR_HIP=${for_hip})
  target_link_libraries(standin-${name} PRIVATE standin-machine PUBLIC tonnage::${name}-headers)
  # Handles of every type are stored through void **.
  target_compile_options(standin-${name} PRIVATE -fno-strict-aliasing)
  # Its threads and its exit handler must outlive a dlclose.
  target_link_options(standin-${name} PRIVATE LINKER:-z,nodelete)
endfunction()

# standin_compiler(NAME LIBRARY): the stand-in for NVRTC or hiprtc, beside that runtime. Without it,
# the cases that run kernels are skipped.
find_program(TONNAGE_CLANG clang)
find_package(Python3 COMPONENTS Interpreter QUIET)
function(standin_compiler name library)
  if(NOT TONNAGE_CLANG OR NOT Python3_FOUND OR CMAKE_CROSSCOMPILING)
    return()
  endif()
  get_target_property(major standin-${name} SOVERSION)
  standin_library(${library} ${library} ${major} rtc/rtc.c)
  set_target_properties(standin-${library} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_compile_definitions(standin-${library} PRIVATE FOR_HIP=$<STREQUAL:${name},hip>
    MAJOR=${major} PYTHON="${Python3_EXECUTABLE}" CLANG="${TONNAGE_CLANG}"
    SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/rtc/compile.py" CACHE="${CMAKE_CURRENT_BINARY_DIR}/cache")
  tonnage_embed(standin-${library} compiler_files
    rtc/compile.py rtc/kernel.h rtc/device.hpp rtc/threads.hpp)
  add_dependencies(standin-${name} standin-${library})
endfunction()

# Writes a version script that gives each symbol the version that it has in `library`.
function(copy_symbol_versions library script)
  execute_process(COMMAND ${CMAKE_OBJDUMP} --dynamic-syms ${library} OUTPUT_VARIABLE symbols)
  string(REGEX MATCHALL "hip_[0-9.]+ +hip[A-Z][A-Za-z0-9_]+" pairs "${symbols}")
  if(NOT pairs)
    message(FATAL_ERROR "objdump found no versioned symbols in ${library}")
  endif()
  foreach(pair ${pairs})
    string(REGEX REPLACE " +" ";" pair ${pair})
    list(GET pair 0 version)
    list(GET pair 1 symbol)
    list(APPEND versions ${version})
    string(APPEND in_${version} "  ${symbol};\n")
  endforeach()
  list(REMOVE_DUPLICATES versions)
  foreach(version ${versions})
    string(APPEND text "${version} {\n${in_${version}}};\n")
  endforeach()
  file(CONFIGURE OUTPUT ${script} CONTENT "${text}")
endfunction()

if(TONNAGE_CUDA_FOUND)
  standin_runtime(cuda cudart 0 api/cuda.c api/cuda_driver.c)
  target_link_options(standin-cuda PRIVATE LINKER:--default-symver)
  standin_compiler(cuda nvrtc)

  standin_library(nvml nvidia-ml 1 api/nvml.c)
  target_link_libraries(standin-nvml PRIVATE standin-cuda)
  add_dependencies(test-drivers standin-nvml)
endif()

if(TONNAGE_HIP_FOUND)
  standin_runtime(hip amdhip64 1 api/hip.c)
  standin_compiler(hip hiprtc)
  copy_symbol_versions(${TONNAGE_HIP_LIBRARY} ${CMAKE_CURRENT_BINARY_DIR}/hip.map)
  target_link_options(standin-hip PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/hip.map)
endif()

# standin-app-NAME is for tests that call the runtime themselves; the first are of its own rules.
foreach(name cuda hip)
  if(NOT TARGET standin-${name})
    continue()
  endif()
  add_library(standin-app-${name} STATIC app/app.c app/child.c)
  tonnage_configure(standin-app-${name})
  target_link_libraries(standin-app-${name} PUBLIC standin-${name} test-support)

  tonnage_test_program(standin-rules-${name}
    SOURCES rules/capture.c rules/devices.c rules/graphs.c rules/memory.c rules/pages.c
      rules/streams.c
    LIBRARIES standin-app-${name} test-plain-main ${CMAKE_DL_LIBS})
  if(TARGET standin-nvrtc OR TARGET standin-hiprtc)
    target_sources(standin-rules-${name} PRIVATE rules/modules.c)
  endif()
  tonnage_test(standin.${name} PLAIN GPU ${name} COMMAND standin-rules-${name})
endforeach()
