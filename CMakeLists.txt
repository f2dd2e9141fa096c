cmake_minimum_required(VERSION 3.25)
project(sexton VERSION 0.1.0 LANGUAGES CXX)

option(SEXTON_TESTS "Build the test programs" OFF)
option(SEXTON_WERROR "Treat warnings as errors" OFF)
option(SEXTON_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(SEXTON_UNITY "Compile the files of each library as one unit, which is much quicker" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
# In a unity build a file sees its neighbours' private names, so lint checks shadowing instead.
if(NOT SEXTON_UNITY)
  add_compile_options(-Wshadow)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-subobject-linkage)
endif()
if(SEXTON_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 reports both inside std::string and std::optional when it optimises.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Later versions guess these wherever a call is given a temporary.
  add_compile_options(-Wno-dangling-reference -Wno-dangling-pointer)
endif()
if(SEXTON_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  # A third of the compile time goes to these, and AddressSanitizer reports the use of a bad pointer.
  add_compile_options(-fno-sanitize=vptr,null,alignment,pointer-overflow
    $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(Iconv REQUIRED)
find_package(yaml-cpp REQUIRED)
foreach(module IN ITEMS libpq libmariadb sqlite3 libssl libcrypto zlib rdkafka libcurl libmicrohttpd
    hiredis minizip prometheus-cpp-core pugixml)
  pkg_check_modules(${module} REQUIRED IMPORTED_TARGET ${module})
endforeach()

include(cmake/library.cmake)

# The layers, from the lowest. docs/architecture.md says what each holds. The simulation replaces
# the objects of system_clock.cpp and owner_commands.cpp.
sexton_library(base ALONE system_clock.cpp LINKS Iconv::Iconv PkgConfig::libcrypto)
target_link_libraries(sexton_base
  PUBLIC Threads::Threads fmt::fmt absl::time absl::strings absl::flat_hash_map)
# hiredis asks for this, and every library must agree with the precompiled header.
target_compile_definitions(sexton_base PUBLIC _FILE_OFFSET_BITS=64)
target_precompile_headers(sexton_base PRIVATE
  <algorithm> <array> <chrono> <deque> <filesystem> <functional> <map> <memory> <mutex> <optional>
  <set> <span> <string> <variant> <vector> <fmt/format.h>)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  # That version moved fmt::join out of fmt/format.h.
  target_precompile_headers(sexton_base PRIVATE <fmt/ranges.h>)
endif()

sexton_library(sql USES base)
sexton_library(postgres USES sql LINKS PkgConfig::libpq)
sexton_library(mysql USES sql LINKS PkgConfig::libmariadb PkgConfig::libssl PkgConfig::libcurl)
sexton_library(sqlite USES sql LINKS PkgConfig::sqlite3)
sexton_library(engines USES postgres mysql sqlite)
sexton_library(config COLD USES base LINKS yaml-cpp PkgConfig::libcurl)
sexton_library(graph USES config sql)
sexton_library(protocol USES base)
sexton_library(sources USES config)
sexton_library(store USES sql config protocol)
target_compile_definitions(sexton_store PRIVATE SEXTON_BUILDING_STORE)  # see store/table_name.h
sexton_library(cascade USES graph store)
sexton_library(archive USES cascade LINKS PkgConfig::zlib PkgConfig::libcrypto)
sexton_library(throttle COLD USES cascade)
sexton_library(targets USES cascade
  LINKS PkgConfig::libcurl PkgConfig::hiredis PkgConfig::libcrypto PkgConfig::pugixml)
sexton_library(transport USES config sql LINKS PkgConfig::rdkafka)
sexton_library(erasure USES archive throttle targets protocol)
sexton_library(sync USES erasure transport sources ALONE owner_commands.cpp)
sexton_library(retention USES erasure)
sexton_library(orphans USES sync)
sexton_library(exports USES erasure LINKS PkgConfig::minizip)
sexton_library(discovery COLD USES sync retention)
sexton_library(metrics COLD USES sync retention LINKS PkgConfig::prometheus-cpp-core)
sexton_library(app COLD USES orphans retention exports discovery metrics)
sexton_library(http COLD USES app ALONE files.cpp LINKS PkgConfig::libmicrohttpd PkgConfig::libcrypto)
sexton_library(cli COLD USES app ALONE arguments.cpp)
sexton_library(demo COLD FOLDER demo USES cli)
sexton_library(program COLD USES cli http demo)
set_source_files_properties(src/cli/arguments.cpp
  PROPERTIES COMPILE_DEFINITIONS SEXTON_VERSION="${PROJECT_VERSION}")

# sql/connect.h declares what the engines define, so only a program links them.
target_link_libraries(sexton_program INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,sexton_engines>")

add_executable(sexton src/main.cpp)
target_link_libraries(sexton PRIVATE sexton_program)

include(cmake/embed.cmake)
include(cmake/package.cmake)

if(SEXTON_TESTS)
  add_subdirectory(tests)
endif()
