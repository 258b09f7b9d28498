cmake_minimum_required(VERSION 3.25)
project(rocm-asm-opt VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

find_package(fmt REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/isa/*.cpp src/ir/*.cpp src/analysis/*.cpp
     src/verify/*.cpp src/print/*.cpp parsers/*.cpp passes/*.cpp)
add_library(asmopt STATIC ${core_sources})
target_include_directories(asmopt PUBLIC src .)
target_link_libraries(asmopt PUBLIC fmt::fmt)
