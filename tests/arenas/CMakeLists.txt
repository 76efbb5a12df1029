# Arenas and growing buffers together with the rest of the library, on emulation. What every backend
# must do is in tools/check/cases.

tonnage_test_program(arenas
  SOURCES addresses.c budgets.c host_limit.c observers.c returning.c stray.c threads.c waiting.c
  LIBRARIES test-plain-main test-plugin-folder)
foreach(target emu-remap emu-slabs)
  tonnage_test(arenas.${target} PLAIN ENVIRONMENT TONNAGE_TEST_TARGET=${target} COMMAND arenas)
endforeach()
