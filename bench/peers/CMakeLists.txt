# Adds to the harness each peer that lies in TONNAGE_BENCH_PEERS, where bench/run installs them.

set(rmm ${TONNAGE_BENCH_PEERS}/rmm)
set(umf ${TONNAGE_BENCH_PEERS}/umf)
set(vma ${TONNAGE_BENCH_PEERS}/vma)

# add_peer(NAME SOURCE INCLUDES folder... LIBRARIES library...)
function(add_peer name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "INCLUDES;LIBRARIES")
  add_library(bench-${name} STATIC ${source})
  tonnage_configure(bench-${name})
  set_target_properties(bench-${name} PROPERTIES CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden)
  # As in an application's own code, so that a peer's exported functions can be inlined.
  target_compile_options(bench-${name} PRIVATE -fno-semantic-interposition)
  target_include_directories(bench-${name} PRIVATE ../harness)
  target_include_directories(bench-${name} SYSTEM PRIVATE ${arg_INCLUDES})
  target_link_libraries(bench-${name} PRIVATE ${arg_LIBRARIES})
  string(TOUPPER ${name} NAME)
  target_compile_definitions(bench-${name} INTERFACE BENCH_HAVE_${NAME})
  target_link_libraries(tonnage-bench PRIVATE bench-${name})
endfunction()

if(EXISTS ${rmm}/installed)
  set(cuda_headers ${rmm}/nvidia/cu13/include)
  add_library(bench-idle-cuda SHARED idle_cuda.c)
  tonnage_configure(bench-idle-cuda)
  target_include_directories(bench-idle-cuda PRIVATE ../harness)
  target_include_directories(bench-idle-cuda SYSTEM PRIVATE ${cuda_headers})
  add_peer(rmm rmm.cpp
    INCLUDES ${rmm}/librmm/include ${rmm}/librmm/include/rapids ${rmm}/rapids_logger/include
             ${cuda_headers}
    LIBRARIES bench-idle-cuda ${rmm}/librmm/lib64/librmm.so
              ${rmm}/rapids_logger/lib64/librapids_logger.so)
  target_compile_definitions(bench-rmm PRIVATE
    LIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE RMM_LOG_ACTIVE_LEVEL=RAPIDS_LOGGER_LOG_LEVEL_OFF)
  # An RPATH, unlike a RUNPATH, also serves librmm.so's own search for the logger.
  target_link_options(bench-rmm INTERFACE LINKER:--disable-new-dtags)
endif()
if(EXISTS ${umf}/installed)
  add_peer(umf umf.c INCLUDES ${umf}/include LIBRARIES ${umf}/lib/libumf.so)
endif()
if(EXISTS ${vma}/installed)
  add_peer(vma vma.cpp INCLUDES ${vma}/include ${vma}/include/vma)
  if(TARGET tonnage-bench-vulkan)
    target_sources(bench-vma PRIVATE vma_buffers.cpp)
    target_link_libraries(tonnage-bench-vulkan PRIVATE bench-vma)
  endif()
endif()
