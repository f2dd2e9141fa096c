find_package(GTest REQUIRED)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
target_compile_definitions(unit-tests PRIVATE SEXTON_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(unit-tests PRIVATE sexton_program GTest::gtest_main)

file(GLOB conformance_sources CONFIGURE_DEPENDS conformance/*.cpp)
add_executable(conformance-tests ${conformance_sources})
target_link_libraries(conformance-tests PRIVATE sexton_program GTest::gtest_main)

add_executable(faulty-sexton support/faulty/main.cpp)
target_link_libraries(faulty-sexton PRIVATE sexton_program)

file(GLOB simulation_sources CONFIGURE_DEPENDS simulation/*.cpp)
add_library(simulation_objects OBJECT ${simulation_sources})
target_include_directories(simulation_objects PRIVATE .)
target_link_libraries(simulation_objects PUBLIC sexton_program)
add_executable(simulate)
target_link_libraries(simulate PRIVATE simulation_objects)

# The same with a planted bug: a command that overtakes its deletion is dropped.
set(commands "${PROJECT_SOURCE_DIR}/src/sync/owner_commands.cpp")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${commands})
file(READ ${commands} text)
string(REPLACE "return is_addressed_here(event) ? start(event)"
  "return is_addressed_here(event) && event.command == OwnerCommand::deleted ? start(event)"
  planted "${text}")
if(planted STREQUAL text)
  message(FATAL_ERROR "${commands} no longer has the line in which the bug is planted")
endif()
file(CONFIGURE OUTPUT planted_commands.cpp CONTENT "${planted}" @ONLY)
add_executable(simulate-with-bug ${CMAKE_CURRENT_BINARY_DIR}/planted_commands.cpp)
target_link_libraries(simulate-with-bug PRIVATE simulation_objects)
