# The pool with no option set: how much it reserves, when it releases memory, and which streams it
# makes wait.

add_library(defaults-support OBJECT defaults.c)
tonnage_configure(defaults-support)
target_link_libraries(defaults-support PUBLIC test-support)

tonnage_test_program(defaults
  SOURCES decay.c fresh.c independence.c page_groups.c refused_pages.c run_ahead.c serving.c
          small_buffers.c syncs.c
  LIBRARIES defaults-support test-plugin-folder test-plain-main)

# The sizes are those that defaults.c gives emulation.
function(defaults_test name target)
  tonnage_test(defaults.${name}
    ENVIRONMENT TONNAGE_TEST_TARGET=${target} STANDIN_DEVICES=16GiB,512MiB ${ARGN})
endfunction()

foreach(target emu-remap emu-slabs)
  defaults_test(${target} ${target} PLAIN COMMAND defaults)
endforeach()
# An OpenCL device's size depends on the machine, so only these groups run on it.
foreach(group decay fresh independence run_ahead syncs)
  defaults_test(${group}.pocl pocl OPENCL pocl COMMAND defaults "${group}/*")
endforeach()

foreach(name cuda hip)
  # A runtime that is linked into the plugin cannot be replaced.
  if(NOT TARGET tonnage-${name} OR (name STREQUAL cuda AND TONNAGE_CUDA_STATIC))
    continue()
  endif()
  tonnage_test_program(early-exit-${name} SOURCES early_exit.c LIBRARIES tonnage standin-${name})
  tonnage_test_program(defaults-${name}
    SOURCES blocking_free.c capture.c neighbours.c process.c ../vendors/vendor.c
    LIBRARIES defaults-support standin-app-${name} test-plain-main)
  target_compile_definitions(defaults-${name} PRIVATE
    EARLY_EXIT="$<TARGET_FILE:early-exit-${name}>")
  add_dependencies(defaults-${name} early-exit-${name})

  # In the pool mode that the vendor has by default.
  set(target $<IF:$<STREQUAL:${name},cuda>,cuda-remap,hip-slabs>)
  defaults_test(${name} ${target} PLAIN GPU ${name} COMMAND defaults)
  defaults_test(${name}.beside-the-application ${target} PLAIN GPU ${name} COMMAND defaults-${name})
endforeach()
if(TARGET defaults-cuda)
  target_sources(defaults-cuda PRIVATE start.c)
endif()

if(TARGET tonnage-cli)
  find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)
  # The figures are the same from every build, so the sanitizers get only the example's trace.
  set(cases test_footprint)
  if(TONNAGE_SANITIZE)
    set(cases test_footprint.Example)
  endif()
  tonnage_test(defaults.footprint PLAIN
    ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/tools
                PYTHONDONTWRITEBYTECODE=1 TEST_COMMAND=$<TARGET_FILE:tonnage-cli>
    COMMAND ${Python3_EXECUTABLE} -m unittest --verbose ${cases})
endif()
