find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
# The name of its CMake target differs from release to release, and it has only headers.
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(objects REQUIRED IMPORTED_TARGET libelf libzstd zlib)
pkg_check_modules(jemalloc REQUIRED IMPORTED_TARGET jemalloc)

# Debian 12's re2 has no CMake package.
find_package(re2 CONFIG QUIET)
if(NOT TARGET re2::re2)
  pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
  add_library(re2::re2 ALIAS PkgConfig::re2)
  # Its flags include a -std= option, which would override ours.
  set_property(TARGET PkgConfig::re2 PROPERTY INTERFACE_COMPILE_OPTIONS "")
endif()

# From fmt 12.2 on, <fmt/core.h> declares fmt::format only on request.
add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
