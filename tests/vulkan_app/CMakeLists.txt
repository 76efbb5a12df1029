# The Vulkan plugin beside an application's own Vulkan code, and the barriers that it records.

if(NOT TARGET tonnage-vulkan OR NOT TONNAGE_HAS_LAVAPIPE)
  return()
endif()
find_package(Vulkan REQUIRED)

set(plugin ${PROJECT_SOURCE_DIR}/backends/vulkan)
tonnage_test_program(vulkan-app
  SOURCES barriers.c exit.c lending.c work.c ${plugin}/api.c ${plugin}/batch.c ${plugin}/hazards.c
  LIBRARIES test-plain-main Vulkan::Vulkan)
target_include_directories(vulkan-app PRIVATE ${PROJECT_SOURCE_DIR}/backends)
add_dependencies(vulkan-tests vulkan-app)
if(TARGET vulkan_shader)
  add_dependencies(vulkan-app vulkan_shader)
endif()

foreach(driver "" current-)
  string(REPLACE - . name vulkan.${driver})
  tonnage_test(${name}application VULKAN ${driver}lavapipe COMMAND vulkan-app)
  if(TARGET vulkan_shader)
    # The driver's compiler leaks.
    tonnage_test(${name}example VULKAN ${driver}lavapipe ENVIRONMENT LSAN_OPTIONS=detect_leaks=0
      COMMAND vulkan_shader)
  endif()
endforeach()
