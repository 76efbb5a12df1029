# The library on lavapipe, as it is and made to behave as GPUs do. drivers.cmake has the
# environments. `ci/vulkan` runs the tests named vulkan.current.*, which ctest otherwise leaves out.

if(TONNAGE_VULKAN_REQUIRED AND NOT (TARGET tonnage-vulkan AND TONNAGE_HAS_LAVAPIPE))
  message(FATAL_ERROR "The Vulkan tests need libvulkan-dev, mesa-vulkan-drivers and "
                      "vulkan-validationlayers.")
elseif(NOT TARGET tonnage-vulkan OR NOT TONNAGE_HAS_LAVAPIPE)
  message(STATUS "tonnage: not testing Vulkan: it needs the plugin, lavapipe and validation")
  return()
endif()
find_package(Vulkan REQUIRED)

add_library(vulkan-test-layer SHARED layer/entry.c layer/faults.c layer/memory.c layer/objects.c
  layer/physical.c layer/profile.c layer/queues.c)
tonnage_configure(vulkan-test-layer)
set_target_properties(vulkan-test-layer PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${TONNAGE_VULKAN_TESTS}/layer)
target_include_directories(vulkan-test-layer PRIVATE ${Vulkan_INCLUDE_DIRS})
target_link_libraries(vulkan-test-layer PRIVATE Threads::Threads)
configure_file(layer/manifest.json ${TONNAGE_VULKAN_TESTS}/layer/manifest.json COPYONLY)
add_dependencies(test-drivers vulkan-test-layer)

tonnage_test_program(vulkan-raw SOURCES raw.c
  LIBRARIES test-plain-main vulkan-test-layer Vulkan::Vulkan)
tonnage_test_program(vulkan-gpus SOURCES faults.c gpus.c guard.c
  LIBRARIES test-plain-main vulkan-test-layer Vulkan::Vulkan)
add_custom_target(vulkan-tests)
add_dependencies(vulkan-tests vulkan-raw vulkan-gpus conformance-plain scenarios-plain tonnage-stress)

find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)
set(unittest ${Python3_EXECUTABLE} -m unittest)
set(python PYTHONDONTWRITEBYTECODE=1
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/tools
  TEST_COMMAND=${PROJECT_BINARY_DIR}/bin/tonnage TEST_RAW=$<TARGET_FILE:vulkan-raw>)

# These scenarios measure the host's heap, where the validation layer's own records grow.
set(measure_heap "finished_streams_*|*_consumer_*")
tonnage_test(vulkan.heap VULKAN lavapipe
  ENVIRONMENT TONNAGE_TEST_TARGET=vulkan-slabs VK_INSTANCE_LAYERS=
  COMMAND scenarios-plain "order/@(${measure_heap})")

# suites(NAME DRIVER TARGET OPTIONS [name=value...]): what every backend runs.
function(suites name driver target options)
  set(on VULKAN ${driver} ENVIRONMENT TONNAGE_TEST_TARGET=${target} ${ARGN} COMMAND)
  tonnage_test(${name}.conformance ${on} conformance-plain)
  tonnage_test(${name}.scenarios ${on} scenarios-plain "@(fit|handles|order)/!(${measure_heap})")
  set(stress tonnage-stress --plugin $<TARGET_FILE:tonnage-vulkan> --handles)
  tonnage_test(${name}.stress-tight ${on} ${stress} "--options=${options}\nbudget=40MiB"
    --seed 30 --tight --steps 1500)
  # A thread that is alone would expect an arena to release single pages, and not whole slabs.
  tonnage_test(${name}.stress-arenas ${on} ${stress} "--options=${options}\nbudget=40MiB"
    --seed 32 --tight --arenas --threads 2 --steps 2000)
  tonnage_test(${name}.stress-threads ${on} ${stress} "--options=${options}"
    --seed 31 --bystander --threads 3 --steps 1500)
endfunction()

# Debian's lavapipe has no sparse buffers, so only the current one can remap.
set(card "TEST_GPU=families=3 queues=3 coherent=0")
suites(vulkan.slabs lavapipe vulkan-slabs pool.remap=auto)
suites(vulkan.gpu gpu vulkan-slabs pool.remap=auto ${card})
suites(vulkan.current.slabs current-lavapipe vulkan-slabs pool.remap=off)
suites(vulkan.current.remap current-lavapipe vulkan-remap pool.remap=on)
suites(vulkan.current.gpu current-gpu vulkan-remap pool.remap=on ${card})

foreach(driver "" current-)
  string(REPLACE - . name vulkan.${driver})
  tonnage_test(${name}layer VULKAN ${driver}bare COMMAND vulkan-raw "layer/*")
  if(NOT TONNAGE_SANITIZE)
    tonnage_test(${name}validation VULKAN ${driver}lavapipe ENVIRONMENT ${python}
      COMMAND ${unittest} test_validation)
  endif()
  tonnage_test(${name}lost VULKAN ${driver}bare COMMAND vulkan-gpus "lost/*")
endforeach()

tonnage_test(vulkan.guard VULKAN gpu COMMAND vulkan-gpus "guard/*")
tonnage_test(vulkan.limits VULKAN gpu COMMAND vulkan-gpus "gpus/*")
tonnage_test(vulkan.current.limits VULKAN current-gpu ENVIRONMENT TONNAGE_TEST_TARGET=vulkan-remap
  COMMAND vulkan-gpus "gpus/*")
tonnage_test(vulkan.faults VULKAN bare ENVIRONMENT TONNAGE_TEST_TARGET=vulkan-slabs
  COMMAND vulkan-gpus "faults/*")
foreach(group faults page_faults)
  tonnage_test(vulkan.current.${group} VULKAN current-bare
    ENVIRONMENT TONNAGE_TEST_TARGET=vulkan-remap COMMAND vulkan-gpus "${group}/*")
endforeach()

if(TARGET tonnage-opencl AND TONNAGE_POCL_ICD)
  tonnage_test(vulkan.mixed VULKAN gpu OPENCL pocl ENVIRONMENT TONNAGE_TEST_TARGET=vulkan-mixed
    COMMAND conformance-plain "across/*")
endif()
if(TARGET tonnage-cli AND TARGET tonnage-cuda AND TARGET opencl-shim)
  tonnage_test(vulkan.choosing VULKAN bare GPU both
    ENVIRONMENT ${python} STANDIN_CUDA_DEVICES=none STANDIN_HIP_DEVICES=none
                TEST_SHIM=$<TARGET_FILE:opencl-shim> LSAN_OPTIONS=detect_leaks=0
    COMMAND ${unittest} test_choosing)
endif()
