# The readers of layer tables and weight files, which the loading example shares with the command.
add_library(tonnage-models STATIC
  csv.c files.c gguf.c json_file.c layers.c model.c number.c safetensors.c source.c table.c
  totals.c)
tonnage_configure(tonnage-models)
target_include_directories(tonnage-models INTERFACE ..)
target_link_libraries(tonnage-models PUBLIC tonnage PRIVATE tonnage-text PkgConfig::JANSSON)
