file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(APPEND sources ${TONNAGE_SUPPORT_SOURCES})

# Assertions abort, so only a Debug build has them, whatever flags the others get.
set(checks $<$<NOT:$<CONFIG:Debug>>:NDEBUG>)
set(libraries Threads::Threads ${CMAKE_DL_LIBS})

# Apart from the library, so that unit tests can link what it hides.
add_library(tonnage-core OBJECT ${sources})
tonnage_configure(tonnage-core)
target_include_directories(tonnage-core PUBLIC .)
target_compile_definitions(tonnage-core PUBLIC TONN_BUILDING PRIVATE ${checks})
target_link_libraries(tonnage-core PUBLIC ${libraries})

add_library(tonnage SHARED)
add_library(tonnage::tonnage ALIAS tonnage)
tonnage_configure(tonnage)
target_link_libraries(tonnage PRIVATE tonnage-core)
target_include_directories(tonnage INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# A driver may call back into it at any time, as when a graph is destroyed.
target_link_options(tonnage PRIVATE LINKER:-z,nodelete)
set(symbols ${PROJECT_SOURCE_DIR}/cmake/symbols.map)
target_link_options(tonnage PRIVATE "LINKER:--version-script=${symbols}")
set_target_properties(tonnage PROPERTIES
  VERSION ${TONNAGE_VERSION} SOVERSION ${TONNAGE_SOVERSION} LINK_DEPENDS ${symbols})
# So that building a program that links it also builds what that program will load.
add_dependencies(tonnage tonnage-plugins)

# Compiled again with its calls hidden, so that a library which links it does not export them.
if(TONNAGE_STATIC)
  add_library(tonnage-static STATIC ${sources})
  add_library(tonnage::static ALIAS tonnage-static)
  tonnage_configure(tonnage-static)
  target_include_directories(tonnage-static
    PRIVATE . INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_definitions(tonnage-static PUBLIC TONN_STATIC PRIVATE ${checks})
  target_link_libraries(tonnage-static PRIVATE ${libraries})
  set_target_properties(tonnage-static PROPERTIES OUTPUT_NAME tonnage EXPORT_NAME static)
endif()

if(TONNAGE_INSTALL)
  tonnage_install_library("-pthread -ldl")
endif()
