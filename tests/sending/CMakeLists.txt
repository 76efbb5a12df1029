# Sending buffers between processes: sockets, forged messages, shared budgets and kills. What every
# backend must do is in tools/check/cases.

tonnage_test_program(sending
  SOURCES budget.c emulated.c forged.c random.c sockets.c ../sharing/team.c
  LIBRARIES test-plain-main test-plugin-folder)
target_include_directories(sending PRIVATE ${PROJECT_SOURCE_DIR}/core)

tonnage_test(sending.emu-remap PLAIN ENVIRONMENT TONNAGE_TEST_TARGET=emu-remap COMMAND sending)
tonnage_test(sending.emu-slabs PLAIN ENVIRONMENT TONNAGE_TEST_TARGET=emu-slabs
  COMMAND sending "budget/*")
foreach(target cuda-remap hip-slabs)
  string(REGEX MATCH "^[a-z]+" vendor ${target})
  if(TARGET tonnage-${vendor})
    tonnage_test(sending.${target} PLAIN GPU ${vendor} ENVIRONMENT TONNAGE_TEST_TARGET=${target}
      COMMAND sending "[fr]*/*")
  endif()
endforeach()
