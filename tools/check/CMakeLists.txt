# The conformance cases and their support code. `tonnage check` and the test suites both run them.

# A report should name a source file as the repository does, not as the build machine did.
include(CheckCCompilerFlag)
set(CMAKE_REQUIRED_QUIET ON)
check_c_compiler_flag(-fmacro-prefix-map=a=b TONNAGE_HAS_PREFIX_MAP)

function(tonnage_shorten_file_names target)
  if(TONNAGE_HAS_PREFIX_MAP)
    target_compile_options(${target} PRIVATE "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
  endif()
endfunction()

function(check_library target)
  add_library(${target} OBJECT ${ARGN})
  tonnage_configure(${target})
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PUBLIC tonnage Threads::Threads)
  tonnage_shorten_file_names(${target})
endfunction()

check_library(check-support
  support/arenas.c support/case.c support/check.c support/fixture.c support/hold.c support/pairs.c
  support/partner.c support/pattern.c support/programs.c support/sockets.c support/runtime.c)
target_link_libraries(check-support PUBLIC ${CMAKE_DL_LIBS})

check_library(check-cases
  cases/arenas/arenas.c cases/arenas/capture.c cases/arenas/growing.c cases/arenas/offers.c
  cases/arenas/pause.c
  cases/programs/algorithms.c cases/programs/launches.c
  cases/across.c cases/bad_input.c cases/buffers.c cases/context.c cases/devices.c cases/events.c
  cases/fork.c cases/host_memory.c cases/lending.c cases/peers.c cases/pool.c cases/refusals.c
  cases/native.c cases/pointers.c cases/rows.c cases/sending.c
  cases/streams.c cases/struct_sizes.c cases/submit.c cases/tensors.c cases/threads.c
  cases/transfers.c)
foreach(kernel triad reduction scan product transpose histogram stencil)
  tonnage_embed(check-cases kernel_${kernel} kernels/${kernel}.cl)
endforeach()

check_library(check-stress
  stress/arenas/arenas.c stress/arenas/growing.c
  stress/bystander.c stress/contents.c stress/data.c stress/footprint.c stress/items.c
  stress/model.c stress/order.c stress/read_slots.c stress/requests.c
  stress/shared_streams.c stress/stop.c stress/stress.c stress/walker.c)
