# The race checker's reports and limits, the log, leaks, refused allocations and the recorder.
# tests/oracle has the checker's verdicts on random programs.

tonnage_test_program(watching
  SOURCES files.c host.c listener.c log.c races.c recording.c LIBRARIES test-plain-main)
# For call sites with their lines.
target_compile_options(watching PRIVATE -g -fno-optimize-sibling-calls)
tonnage_test(watching PLAIN COMMAND watching)
tonnage_test(watching.pocl OPENCL pocl ENVIRONMENT TONNAGE_TEST_TARGET=pocl
  COMMAND watching "any_backend/*")
# Long, and of one thread, so not for ThreadSanitizer.
tonnage_test_program(watching-limits SOURCES limits.c listener.c LIBRARIES test-plain-main)
tonnage_test(watching.limits COMMAND watching-limits)
tonnage_test_program(watching-mixed SOURCES mixed.c LIBRARIES test-plain-main)
tonnage_test(watching.mixed OPENCL pocl COMMAND watching-mixed)

# The library again, without the wait that the pool puts between two streams' uses of a block.
set(timeline ${PROJECT_SOURCE_DIR}/core/timeline/timeline.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${timeline})
file(READ ${timeline} text)
string(REPLACE "tonn_fence_precede(driver, fence, follower)" "TONN_OK" text "${text}")
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/no_wait.c CONTENT "${text}")
tonnage_test_program(reuse-without-wait SOURCES reuse.c ${CMAKE_CURRENT_BINARY_DIR}/no_wait.c
  "$<FILTER:$<TARGET_OBJECTS:tonnage-core>,EXCLUDE,timeline/timeline>"
  LIBRARIES $<TARGET_PROPERTY:tonnage-core,INTERFACE_LINK_LIBRARIES>)
target_include_directories(reuse-without-wait PRIVATE ${PROJECT_SOURCE_DIR}/core)
tonnage_test_program(reuse-with-wait SOURCES reuse.c LIBRARIES tonnage)
foreach(remap on off)
  set(environment TONNAGE_OPTIONS=pool.remap=${remap}
    TONNAGE_BACKEND_PATH=$<TARGET_FILE_DIR:tonnage-emu>)
  tonnage_test(watching.reuse-remap-${remap} PLAIN ENVIRONMENT ${environment}
    COMMAND reuse-with-wait TONN_OK)
  tonnage_test(watching.reuse-remap-${remap}-without-wait PLAIN ENVIRONMENT ${environment}
    COMMAND reuse-without-wait TONN_RACE)
endforeach()
