# Placement: the solver, the public calls, tonnage plan with its readers, and the loading example.

tonnage_test_program(test-placement CRITERION LIBRARIES tonnage-core test-failing-malloc SOURCES
  apply.c host_memory.c integrated.c optimum.c plans.c policies.c rig.c split.c)
target_compile_definitions(test-placement PRIVATE PLUGINS="${PROJECT_BINARY_DIR}/lib/tonnage"
  TOPOLOGY="${CMAKE_CURRENT_SOURCE_DIR}/one_nvlink.txt" DESKTOP="${CMAKE_CURRENT_SOURCE_DIR}/desktop.ini")
target_include_directories(test-placement PRIVATE ${PROJECT_SOURCE_DIR}/tools/check)
tonnage_test(placement COMMAND test-placement)

if(NOT TARGET tonnage-models)
  return()
endif()
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_dependencies(test-placement load_model)
set(environment
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}:${PROJECT_SOURCE_DIR}/tests/tools:${PROJECT_SOURCE_DIR}/examples
  PYTHONDONTWRITEBYTECODE=1
  TEST_COMMAND=$<TARGET_FILE:tonnage-cli>
  TEST_LOAD_MODEL=$<TARGET_FILE:load_model>)
foreach(name plan tables safetensors_files gguf_files needs folders)
  tonnage_test(placement-${name} ENVIRONMENT ${environment}
    COMMAND ${Python3_EXECUTABLE} -m unittest -v test_${name})
endforeach()

set(load ${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/examples/load_model.py
         $<TARGET_FILE:load_model> --generate)
function(load_test name)
  tonnage_test(${name} ENVIRONMENT "TONNAGE_OPTIONS=emu.hostile=on\nlog=stderr" ${ARGN})
  set_property(TEST ${name} APPEND PROPERTY FAIL_REGULAR_EXPRESSION "tonnage: ")
endfunction()
if(TARGET tonnage-opencl AND TONNAGE_POCL_ICD)
  load_test(placement-load.opencl OPENCL pocl COMMAND ${load} --with opencl)
  tonnage_test(placement-opencl OPENCL pocl ENVIRONMENT ${environment} POCL_MEMORY_LIMIT=1
    COMMAND ${Python3_EXECUTABLE} -m unittest -v test_backends.OpenCL)
else()
  load_test(placement-load COMMAND ${load})
endif()
if(TARGET tonnage-cuda AND TARGET tonnage-hip)
  tonnage_test(placement-vendors GPU both ENVIRONMENT ${environment}
    COMMAND ${Python3_EXECUTABLE} -m unittest -v test_backends.Vendors)
endif()
