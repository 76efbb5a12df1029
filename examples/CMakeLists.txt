# Built only when asked for by name.

foreach(name first_buffer saxpy serve share_models spill_cache)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.c)
  tonnage_configure(${name})
  target_link_libraries(${name} PRIVATE tonnage)
endforeach()

add_executable(stencil EXCLUDE_FROM_ALL stencil/main.c)
tonnage_configure(stencil)
target_link_libraries(stencil PRIVATE tonnage)

# missing_wait is built twice: as it is, and as added_wait with the commented-out wait enabled.
# Debug information gives the race report its line numbers.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS missing_wait.c)
file(READ missing_wait.c text)
string(REGEX REPLACE "/\\* (must[^\n]*) \\*/" "\\1" text "${text}")
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/added_wait.c CONTENT "${text}")
add_executable(missing_wait EXCLUDE_FROM_ALL missing_wait.c)
add_executable(added_wait EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/added_wait.c)
foreach(name missing_wait added_wait)
  tonnage_configure(${name})
  target_compile_options(${name} PRIVATE -g)
  target_link_libraries(${name} PRIVATE tonnage)
endforeach()

# backend/ is a separate project that uses an installed tonnage. This only checks it for warnings.
add_library(tonnage-ram OBJECT EXCLUDE_FROM_ALL backend/ram.c)
tonnage_configure(tonnage-ram)

if(TARGET tonnage-models)
  add_executable(load_model EXCLUDE_FROM_ALL load_model.c)
  tonnage_configure(load_model)
  target_link_libraries(load_model PRIVATE tonnage-models)
  add_dependencies(load_model tonnage-plugins)
endif()

find_package(OpenCL 1.2 QUIET)
add_subdirectory(mpi EXCLUDE_FROM_ALL)

if(TARGET tonnage-opencl)
  add_executable(opencl_port EXCLUDE_FROM_ALL opencl_port.c)
  tonnage_configure(opencl_port)
  target_link_libraries(opencl_port PRIVATE tonnage OpenCL::OpenCL)
  add_dependencies(opencl_port tonnage-opencl)
  add_executable(unmodified EXCLUDE_FROM_ALL unmodified.c)
  tonnage_configure(unmodified)
  target_link_libraries(unmodified PRIVATE OpenCL::OpenCL)
endif()

find_path(TONNAGE_CLBLAST_INCLUDE clblast_c.h)
find_library(TONNAGE_CLBLAST clblast)
if(TARGET tonnage-opencl AND TONNAGE_CLBLAST_INCLUDE AND TONNAGE_CLBLAST)
  add_executable(matmul EXCLUDE_FROM_ALL matmul.c)
  tonnage_configure(matmul)
  target_include_directories(matmul SYSTEM PRIVATE ${TONNAGE_CLBLAST_INCLUDE})
  target_link_libraries(matmul PRIVATE tonnage ${TONNAGE_CLBLAST} OpenCL::OpenCL)
  add_dependencies(matmul tonnage-opencl)
endif()

find_program(TONNAGE_GLSLANG glslangValidator)
if(TARGET tonnage-vulkan AND TONNAGE_GLSLANG)
  find_package(Vulkan REQUIRED)
  add_custom_command(OUTPUT vulkan_shader.h DEPENDS vulkan_shader.comp VERBATIM
    COMMAND ${TONNAGE_GLSLANG} --quiet -V --target-env vulkan1.2 --vn vulkan_shader
            -o vulkan_shader.h ${CMAKE_CURRENT_SOURCE_DIR}/vulkan_shader.comp)
  add_custom_target(example-shaders DEPENDS vulkan_shader.h)
  add_executable(vulkan_shader EXCLUDE_FROM_ALL vulkan_shader.c)
  tonnage_configure(vulkan_shader)
  target_include_directories(vulkan_shader SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(vulkan_shader PRIVATE tonnage Vulkan::Vulkan)
  add_dependencies(vulkan_shader example-shaders tonnage-vulkan)
endif()
