# The library on lavapipe, as it is and made to behave as GPUs do. drivers.cmake has the
# environments. `ci/vulkan` runs the tests named vulkan.current.*, which ctest otherwise leaves out.

find_package(Vulkan QUIET)
if(NOT Vulkan_FOUND OR NOT TONNAGE_HAS_LAVAPIPE)
  return()
endif()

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

find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)
set(python PYTHONDONTWRITEBYTECODE=1
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/tools
  TEST_COMMAND=${PROJECT_BINARY_DIR}/bin/tonnage TEST_RAW=$<TARGET_FILE:vulkan-raw>)

foreach(driver "" current-)
  string(REPLACE - . name vulkan.${driver})
  tonnage_test(${name}layer VULKAN ${driver}bare COMMAND vulkan-raw "layer/*")
  tonnage_test(${name}validation VULKAN ${driver}lavapipe ENVIRONMENT ${python}
    COMMAND ${Python3_EXECUTABLE} -m unittest test_validation)
endforeach()

add_custom_target(vulkan-tests)
add_dependencies(vulkan-tests vulkan-raw)
