# tonnage replay, and the runs of a trace that tonnage report shares with it.

target_sources(tonnage-cli PRIVATE fit.c replay.c run.c)
