# Stateless helpers that the core, the emulator and the command share. The library hides its copy,
# so each of them has its own.
file(GLOB TONNAGE_SUPPORT_SOURCES CONFIGURE_DEPENDS text/*.c)
set(TONNAGE_SUPPORT_SOURCES ${TONNAGE_SUPPORT_SOURCES} PARENT_SCOPE)

add_library(tonnage-text STATIC EXCLUDE_FROM_ALL ${TONNAGE_SUPPORT_SOURCES})
tonnage_configure(tonnage-text)
