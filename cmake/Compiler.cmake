# Language level, warnings, sanitizers and precompiled headers.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")  # builds sooner

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # At -O2, g++ 12 warns about branches of std::string's own inlined copies that cannot be taken.
  # The clang and sanitizer builds still look for the real thing.
  add_compile_options(-Wno-restrict
                      "$<$<CONFIG:Release,RelWithDebInfo>:-Wno-array-bounds;-Wno-stringop-overread;-Wno-stringop-overflow>")
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND ASMOPT_BATCHES)
  add_compile_options(-Wno-subobject-linkage)  # it takes the sources of a unity build for headers
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # clang 22 reports that libstdc++ 12's own stable_sort calls a deprecated function. g++ still warns about ours.
  add_compile_options(-Wno-deprecated-declarations)
endif()
if(ASMOPT_WERROR)
  add_compile_options(-Werror)
endif()

if(ASMOPT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS ASMOPT_SANITIZED)
  add_link_options(-fsanitize=address,undefined)
endif()

# Precompiles the common headers for `target`, and any further headers given after it.
function(asmopt_precompile target)
  if(ASMOPT_PCH)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <array> <functional> <map> <memory> <optional> <set> <span> <stdexcept> <string>
      <string_view> <unordered_map> <unordered_set> <vector> <fmt/format.h> ${ARGN})
    if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")  # g++ gains nothing from these
      target_precompile_headers(${target} PRIVATE
        ${PROJECT_SOURCE_DIR}/src/ir/source.h ${PROJECT_SOURCE_DIR}/src/analysis/hardware/hardware_state.h)
    endif()
  endif()
endfunction()

# A unity build by folder. Its sources share headers and templates, so this halves the time of a build.
function(asmopt_batch target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${ASMOPT_BATCHES} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(GET folder PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
  endforeach()
endfunction()
