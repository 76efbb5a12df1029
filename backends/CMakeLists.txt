# The plugins. Each is built when its SDK is found, and configure says which are.

tonnage_add_backend(emu
  emu/backing.c emu/device.c emu/event.c emu/memory.c emu/pages.c emu/plugin.c emu/stream.c
  emu/work.c)
target_link_libraries(tonnage-emu PRIVATE Threads::Threads)
message(STATUS "tonnage: building the emu plugin")
