# The trace reader, which the benchmark shares with the command.

add_library(tonnage-trace STATIC
  arenas.c blocks.c events.c extras.c id_map.c lines.c other_files.c rmm.c rmm_rows.c spool.c
  totals.c trace.c)
tonnage_configure(tonnage-trace)
target_include_directories(tonnage-trace INTERFACE . ${PROJECT_SOURCE_DIR}/include)
