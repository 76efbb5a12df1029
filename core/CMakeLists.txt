file(GLOB sources CONFIGURE_DEPENDS */*.c)

# Apart from the library, so that unit tests can link what it hides.
add_library(tonnage-core OBJECT ${sources})
tonnage_configure(tonnage-core)
target_include_directories(tonnage-core PUBLIC .)
target_link_libraries(tonnage-core PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

if(PKG_CONFIG_FOUND)
  pkg_check_modules(INIH QUIET IMPORTED_TARGET GLOBAL inih)
endif()
if(INIH_FOUND)
  target_compile_definitions(tonnage-core PUBLIC TONN_HAVE_INIH)
  target_link_libraries(tonnage-core PUBLIC PkgConfig::INIH)
else()
  message(STATUS "tonnage: inih was not found (libinih-dev), so config files will be refused")
endif()

add_library(tonnage SHARED)
add_library(tonnage::tonnage ALIAS tonnage)
tonnage_configure(tonnage)
target_link_libraries(tonnage PRIVATE tonnage-core)
target_include_directories(tonnage INTERFACE ${PROJECT_SOURCE_DIR}/include)
# A driver may call back into it at any time, as when a graph is destroyed.
target_link_options(tonnage PRIVATE LINKER:-z,nodelete)
set_target_properties(tonnage PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

set(pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_to_prefix ${pc_folder} ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH pc_to_include ${pc_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${PROJECT_SOURCE_DIR}/cmake/tonnage.pc.in tonnage.pc @ONLY)

install(TARGETS tonnage)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/tonnage TYPE INCLUDE)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tonnage.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
