# A user's project on an installed tonnage. The test sets the variables in capitals.
cmake_minimum_required(VERSION 3.18)
project(user LANGUAGES ${LANGUAGE})

# Twice, as two parts of a large project may.
find_package(tonnage ${WANTED} REQUIRED COMPONENTS ${COMPONENTS})
find_package(tonnage ${WANTED} REQUIRED COMPONENTS ${COMPONENTS})

add_executable(program ${SOURCE})
set_source_files_properties(${SOURCE} PROPERTIES LANGUAGE ${LANGUAGE})
if(NOT COMPONENTS)
  set(COMPONENTS tonnage)
endif()
list(TRANSFORM COMPONENTS PREPEND tonnage::)
target_link_libraries(program PRIVATE ${COMPONENTS})
