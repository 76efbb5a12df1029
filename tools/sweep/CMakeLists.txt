# tonnage sweep.

target_sources(tonnage-cli PRIVATE findings.c launch.c report.c sweep.c variables.c)
