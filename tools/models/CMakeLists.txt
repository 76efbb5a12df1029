# The readers of layer tables and weight files, which the loading example shares with the command.
add_library(tonnage-models STATIC
  config.c csv.c families.c files.c folder.c format.c gguf.c hub_cache.c json_file.c keys.c layers.c
  loaded_names.c model.c number.c pipeline.c safetensors.c shape.c shape_config.c shape_gguf.c
  shape_parts.c sizes.c source.c table.c totals.c)
tonnage_configure(tonnage-models)
target_include_directories(tonnage-models INTERFACE ..)
target_link_libraries(tonnage-models PUBLIC tonnage PRIVATE tonnage-text PkgConfig::JANSSON)
