cmake_minimum_required(VERSION 3.18)
project(tonnage-ram LANGUAGES C)

find_package(tonnage 0.1 REQUIRED)

# A plugin takes the headers, and does not link the library.
add_library(tonnage-ram MODULE ram.c)
target_include_directories(tonnage-ram PRIVATE
  $<TARGET_PROPERTY:tonnage::tonnage,INTERFACE_INCLUDE_DIRECTORIES>)
set_target_properties(tonnage-ram PROPERTIES PREFIX "" C_STANDARD 11 C_VISIBILITY_PRESET hidden)
