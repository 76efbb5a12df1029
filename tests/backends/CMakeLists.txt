# Both sides of backend.h: what the core gives a plugin, and what the plugins promise that cannot be
# seen through the public API.

tonnage_test_program(backend-contract SOURCES contract.c fake.c
  LIBRARIES test-plugin-folder test-plain-main)
tonnage_test(backend-contract PLAIN COMMAND backend-contract)

tonnage_test_program(conformance-fake SOURCES fake.c fake_target.c
  LIBRARIES check-cases test-criterion-main)
# The cases that are left out assume something that the backend does not have.
set(left_out_of_all
  "lending/*" "*/*_on_a_lent_stream"                            # stream_borrow
  "pointers/native_stream_*" "pointers/recorded_stream_*"
  "context/backend_of_a_device_is_listed_as_in_use")            # a plugin's file
set(left_out_of_opaque "submit/kernel_gets_the_native_handles_*") # the same stream in a launch
set(left_out_of_handles ${left_out_of_opaque}
  "buffers/description_gives_*")                                # a handle that is an address
foreach(name minimal handles opaque)
  string(JOIN "|" left_out ${left_out_of_all} ${left_out_of_${name}})
  tonnage_test(conformance.fake-${name} ENVIRONMENT TONNAGE_TEST_TARGET=${name}
    COMMAND conformance-fake --filter "!(${left_out})")
endforeach()

add_library(test-ram-plugin MODULE $<TARGET_OBJECTS:tonnage-ram>)
tonnage_configure(test-ram-plugin)
set_target_properties(test-ram-plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
tonnage_test_program(test-requests CRITERION SOURCES plugin.c requests.c LIBRARIES ${CMAKE_DL_LIBS})
add_dependencies(test-requests test-ram-plugin)

# test_requests(NAME TARGET [ARGUMENT...]): the arguments are those of tonnage_test.
function(test_requests name target)
  tonnage_test(requests.${name} ${ARGN} ENVIRONMENT TEST_PLUGIN=$<TARGET_FILE:${target}>
    COMMAND test-requests)
endfunction()
test_requests(example test-ram-plugin)
test_requests(emu tonnage-emu)

tonnage_test_program(test-emu-plugin CRITERION
  SOURCES plugin.c emu_memory.c emu_streams.c LIBRARIES ${CMAKE_DL_LIBS})
target_compile_definitions(test-emu-plugin PRIVATE EMU_PLUGIN="$<TARGET_FILE:tonnage-emu>")
tonnage_test(emu-plugin COMMAND test-emu-plugin)

foreach(name cuda hip)
  # A runtime that is linked into the plugin cannot be replaced.
  if(NOT TARGET tonnage-${name} OR (name STREQUAL cuda AND TONNAGE_CUDA_STATIC))
    continue()
  endif()
  tonnage_test_program(test-${name}-plugin CRITERION
    SOURCES plugin.c gpu_capture.c gpu_pages.c LIBRARIES standin-${name} ${CMAKE_DL_LIBS})
  target_compile_definitions(test-${name}-plugin PRIVATE
    GPU_PLUGIN="$<TARGET_FILE:tonnage-${name}>")
  tonnage_test(${name}-plugin GPU ${name} COMMAND test-${name}-plugin)
  test_requests(${name} tonnage-${name} GPU ${name})
endforeach()

if(NOT TARGET tonnage-opencl)
  return()
endif()
find_package(OpenCL REQUIRED)
tonnage_test_program(test-opencl-plugin CRITERION
  SOURCES plugin.c opencl_script.c opencl_devices.c opencl_failures.c opencl_streams.c
  LIBRARIES tonnage OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_compile_definitions(test-opencl-plugin PRIVATE
  OPENCL_PLUGIN="$<TARGET_FILE:tonnage-opencl>" ICD_FOLDERS="${icd}")
# The plugin then finds the functions of opencl_script.c before the ICD loader's.
set_target_properties(test-opencl-plugin PROPERTIES ENABLE_EXPORTS ON)
tonnage_test(opencl-plugin COMMAND test-opencl-plugin)
test_requests(opencl tonnage-opencl OPENCL pocl)
