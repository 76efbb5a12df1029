# The benchmark's harness. It measures tonnage alone unless bench/run has installed peers.

set(TONNAGE_BENCH_PEERS "" CACHE PATH "Where bench/run installed the allocators to compare with")
if(NOT TARGET tonnage-trace)
  message(FATAL_ERROR "The benchmark reads traces as the command does: set -DTONNAGE_TOOLS=ON.")
endif()

enable_language(CXX)
add_library(bench-harness STATIC
  harness/draft.c harness/instructions.c harness/player.c harness/pool.c harness/script.c
  harness/serving.c harness/sleep.c harness/support.c)
tonnage_configure(bench-harness)
target_include_directories(bench-harness INTERFACE harness)
target_link_libraries(bench-harness PUBLIC tonnage tonnage-trace Threads::Threads m)

add_executable(tonnage-bench
  harness/arenas.c harness/budgets.c harness/copies.c harness/footprint.c harness/main.c
  harness/meter.c harness/nothing.c harness/phase.c harness/plans.c harness/pool_streams.c
  harness/scale.c harness/streams.c harness/threads.c harness/time.c harness/waiters.c
  harness/cpp.cpp harness/pointers.c harness/watching.c)
tonnage_configure(tonnage-bench)
set_target_properties(tonnage-bench PROPERTIES CXX_STANDARD 17)
target_compile_definitions(tonnage-bench PRIVATE BENCH_EMU_PLUGIN="$<TARGET_FILE:tonnage-emu>")
target_link_libraries(tonnage-bench PRIVATE bench-harness ${CMAKE_DL_LIBS})
add_dependencies(tonnage-bench tonnage-plugins)

# A separate program, because tonnage-bench must run without CUDA and links a dummy runtime for RMM.
if(TARGET tonnage-cuda)
  add_executable(tonnage-bench-cuda
    cuda/busy.c cuda/calls.c cuda/card.c cuda/cells.c cuda/driver.c cuda/fill.c cuda/growth.c
    cuda/handles.c cuda/main.c cuda/model_sleep.c cuda/plugin.c cuda/pools.c cuda/rdma.c
    cuda/runtime.c cuda/serving.c cuda/trial.c cuda/waits.c cuda/launches.c)
  tonnage_embed(tonnage-bench-cuda kernel_triad ../tools/check/kernels/triad.cl)
  tonnage_configure(tonnage-bench-cuda)
  target_include_directories(tonnage-bench-cuda PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(tonnage-bench-cuda PRIVATE bench-harness tonnage::cudart ${CMAKE_DL_LIBS})
  # So that LD_LIBRARY_PATH can put the stand-in in the runtime's place.
  target_link_options(tonnage-bench-cuda PRIVATE LINKER:--enable-new-dtags)
  add_dependencies(tonnage-bench-cuda tonnage-cuda)
endif()

# For ci/hardware, which builds no tests.
if(NOT TARGET tonnage-language)
  add_subdirectory(../tests/kernels/language language EXCLUDE_FROM_ALL)
endif()

if(TARGET tonnage-opencl)
  find_package(OpenCL REQUIRED)
  add_executable(tonnage-bench-kernels opencl/kernels.c)
  tonnage_configure(tonnage-bench-kernels)
  tonnage_embed(tonnage-bench-kernels kernel_triad ../tools/check/kernels/triad.cl)
  target_link_libraries(tonnage-bench-kernels PRIVATE bench-harness OpenCL::OpenCL)
endif()

if(TARGET tonnage-vulkan)
  find_package(Vulkan REQUIRED)
  add_executable(tonnage-bench-vulkan harness/time.c vulkan/device.c vulkan/main.c vulkan/work.c)
  tonnage_configure(tonnage-bench-vulkan)
  target_link_libraries(tonnage-bench-vulkan PRIVATE bench-harness Vulkan::Vulkan)
  add_dependencies(tonnage-bench-vulkan tonnage-vulkan)
endif()

if(TONNAGE_BENCH_PEERS)
  add_subdirectory(peers)
endif()
