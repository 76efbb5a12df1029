# The benchmark's harness. It measures tonnage alone unless bench/run has installed peers.

set(TONNAGE_BENCH_PEERS "" CACHE PATH "Where bench/run installed the allocators to compare with")
if(NOT TARGET tonnage-trace)
  message(FATAL_ERROR "The benchmark reads traces as the command does: set -DTONNAGE_TOOLS=ON.")
endif()

add_executable(tonnage-bench
  harness/instructions.c harness/main.c harness/nothing.c harness/player.c harness/pool.c
  harness/script.c harness/streams.c harness/support.c harness/threads.c harness/time.c)
tonnage_configure(tonnage-bench)
target_link_libraries(tonnage-bench PRIVATE tonnage tonnage-trace Threads::Threads m)
add_dependencies(tonnage-bench tonnage-emu)

if(TONNAGE_BENCH_PEERS)
  enable_language(CXX) # here, so that the harness is linked as C++
  add_subdirectory(peers)
endif()
