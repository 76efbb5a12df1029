# The cuda and hip plugins through the public API, beside an application's own CUDA or HIP code.

foreach(name cuda hip)
  if(NOT TARGET tonnage-${name})
    continue()
  endif()
  tonnage_test_program(vendors-${name}-no-driver SOURCES no_driver.c
    LIBRARIES test-plain-main ${CMAKE_DL_LIBS})
  target_compile_definitions(vendors-${name}-no-driver PRIVATE FOR_HIP=$<STREQUAL:${name},hip>)
  tonnage_test(vendors.${name}.no-driver COMMAND vendors-${name}-no-driver)

  # A runtime that is linked into the plugin cannot be replaced.
  if(name STREQUAL cuda AND TONNAGE_CUDA_STATIC)
    continue()
  endif()
  tonnage_test_program(free-at-exit-${name} SOURCES free_at_exit.c LIBRARIES tonnage standin-${name})

  add_library(vendor-cases-${name} OBJECT
    capture.c devices.c errors.c every_call.c graph_arenas.c graph_faults.c graph_lifetime.c
    graph_model.c graph_reuse.c graph_work.c graphs.c hooks.c lending.c pages.c peers.c process.c programs.c
    sending.c side_effects.c unwinding.c vendor.c waits.c)
  tonnage_configure(vendor-cases-${name})
  target_link_libraries(vendor-cases-${name} PUBLIC standin-app-${name} test-plugin-folder
    test-throwing)
  target_compile_definitions(vendor-cases-${name} PRIVATE
    FREE_AT_EXIT="$<TARGET_FILE:free-at-exit-${name}>"
    UNDER_QEMU=$<BOOL:${CMAKE_CROSSCOMPILING_EMULATOR}>)
  add_dependencies(vendor-cases-${name} free-at-exit-${name})

  tonnage_test_program(vendors-${name} LIBRARIES vendor-cases-${name} test-criterion-main)
  tonnage_test_program(vendors-${name}-plain LIBRARIES vendor-cases-${name} test-plain-main)
  foreach(target ${name}-remap ${name}-slabs)
    tonnage_test(vendors.${target} PLAIN GPU ${name} ENVIRONMENT TONNAGE_TEST_TARGET=${target}
      COMMAND vendors-${name}-plain)
  endforeach()
  # In the pool mode that the vendor has by default.
  tonnage_test(vendors.${name}.blocking GPU ${name} ENVIRONMENT STANDIN_BLOCKING=1
    TONNAGE_TEST_TARGET=$<IF:$<STREQUAL:${name},cuda>,cuda-remap,hip-slabs> COMMAND vendors-${name})
endforeach()

if(TARGET vendors-hip)
  tonnage_test(vendors.hip.tied-events PLAIN GPU hip
    ENVIRONMENT STANDIN_TIED_EVENTS=1 TONNAGE_TEST_TARGET=hip-slabs COMMAND vendors-hip-plain)
endif()

if(TARGET vendors-cuda)
  tonnage_test_program(vendors-nvml SOURCES nvml.c vendor.c
    LIBRARIES standin-app-cuda test-plain-main)
  tonnage_test(vendors.cuda.nvml PLAIN
    ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:standin-cuda>:$<TARGET_FILE_DIR:standin-nvml>
    COMMAND vendors-nvml)
endif()
