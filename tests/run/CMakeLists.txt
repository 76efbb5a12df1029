# tonnage run and its OpenCL layer, on PoCL.

if(NOT TARGET tonnage-layer OR NOT TONNAGE_POCL_ICD)
  return()
endif()
find_package(OpenCL REQUIRED)
find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)

tonnage_test_program(run-steps SOURCES steps.c LIBRARIES OpenCL::OpenCL)
tonnage_test_program(run-library-steps SOURCES steps.c LIBRARIES OpenCL::OpenCL tonnage)
target_compile_definitions(run-library-steps PRIVATE WITH_TONNAGE)
add_library(run-other-layer MODULE other_layer.c)
tonnage_configure(run-other-layer)
set_target_properties(run-other-layer PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(run-other-layer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIR})
add_dependencies(run-steps run-library-steps run-other-layer)

set(environment PYTHONDONTWRITEBYTECODE=1
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/tools
  TEST_COMMAND=$<TARGET_FILE:tonnage-cli> TEST_LAYER=$<TARGET_FILE:tonnage-layer>
  TEST_STEPS=$<TARGET_FILE:run-steps> TEST_LIBRARY_STEPS=$<TARGET_FILE:run-library-steps>
  TEST_OTHER_LAYER=$<TARGET_FILE:run-other-layer>)
set(names counting)
if(TONNAGE_SANITIZE)
  # The steps leave what they create to the end of the process, which is what the layer reports.
  list(APPEND environment LSAN_OPTIONS=detect_leaks=0)
else()
  list(APPEND names options process programs)
endif()
foreach(name ${names})
  tonnage_test(run.${name} OPENCL pocl ENVIRONMENT ${environment}
    COMMAND ${Python3_EXECUTABLE} -m unittest test_${name})
endforeach()
