find_package(GTest REQUIRED)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
target_link_libraries(unit-tests PRIVATE sexton_core GTest::gtest_main)

file(GLOB conformance_sources CONFIGURE_DEPENDS conformance/*.cpp)
add_executable(conformance-tests ${conformance_sources})
target_link_libraries(conformance-tests PRIVATE sexton_core GTest::gtest_main)

add_executable(faulty-sexton faulty/main.cpp)
target_link_libraries(faulty-sexton PRIVATE sexton_core)
