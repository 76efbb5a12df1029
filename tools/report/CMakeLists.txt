# tonnage report.

target_sources(tonnage-cli PRIVATE answer.c)
