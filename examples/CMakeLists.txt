# Built only when asked for by name.

add_executable(spill_cache EXCLUDE_FROM_ALL spill_cache.c)
tonnage_configure(spill_cache)
target_link_libraries(spill_cache PRIVATE tonnage)
add_dependencies(spill_cache tonnage-plugins)

add_library(tonnage-pytorch SHARED EXCLUDE_FROM_ALL pytorch_allocator.c)
tonnage_configure(tonnage-pytorch)
target_include_directories(tonnage-pytorch INTERFACE .)
target_link_libraries(tonnage-pytorch PUBLIC tonnage PRIVATE Threads::Threads)
if(TARGET tonnage-cuda)
  add_dependencies(tonnage-pytorch tonnage-cuda)
endif()

# Here for the project's warnings. backend/ is a project of its own, built on an installed tonnage.
add_library(tonnage-ram OBJECT EXCLUDE_FROM_ALL backend/ram.c)
tonnage_configure(tonnage-ram)

if(TARGET tonnage-models)
  add_executable(load_model EXCLUDE_FROM_ALL load_model.c)
  tonnage_configure(load_model)
  target_link_libraries(load_model PRIVATE tonnage-models)
  add_dependencies(load_model tonnage-plugins)
endif()

find_package(OpenCL 1.2 QUIET)
add_subdirectory(stencil EXCLUDE_FROM_ALL)
add_subdirectory(mpi EXCLUDE_FROM_ALL)

find_path(TONNAGE_CLBLAST_INCLUDE clblast_c.h)
find_library(TONNAGE_CLBLAST clblast)
if(TARGET tonnage-opencl AND TONNAGE_CLBLAST_INCLUDE AND TONNAGE_CLBLAST)
  add_executable(matmul EXCLUDE_FROM_ALL matmul.c)
  tonnage_configure(matmul)
  target_include_directories(matmul SYSTEM PRIVATE ${TONNAGE_CLBLAST_INCLUDE})
  target_link_libraries(matmul PRIVATE tonnage ${TONNAGE_CLBLAST} OpenCL::OpenCL)
  add_dependencies(matmul tonnage-opencl)
endif()
