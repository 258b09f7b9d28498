# Each folder with *_test.cpp files becomes one executable, build/test/FOLDER_test, of all its sources.
# A folder with a CMakeLists.txt of its own is left to that file.
find_package(Catch2 REQUIRED)
# Test code takes longer to compile than to run.
add_compile_options($<$<CONFIG:Release>:-O0>)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(asmopt_test_support STATIC ${support_sources})
target_include_directories(asmopt_test_support PUBLIC .)
target_link_libraries(asmopt_test_support PUBLIC asmopt_driver Catch2::Catch2)
target_compile_definitions(asmopt_test_support PUBLIC
  ASMOPT_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data"
  ASMOPT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  ASMOPT_BINARY="${PROJECT_BINARY_DIR}/rocm-asm-opt")
asmopt_precompile(asmopt_test_support "${CMAKE_CURRENT_SOURCE_DIR}/support/catch.h")

# Adds the Catch2 executable NAME_test, built from the sources that follow, and registers it with CTest.
function(asmopt_add_test name)
  add_executable(${name}_test ${ARGN})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  target_link_libraries(${name}_test PRIVATE asmopt_test_support Catch2::Catch2WithMain)
  if(ASMOPT_PCH)
    target_precompile_headers(${name}_test REUSE_FROM asmopt_test_support)
  endif()
  asmopt_batch(${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

file(GLOB own_lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
set(folders ${own_lists} ${test_files})
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  if(${folder}/CMakeLists.txt IN_LIST own_lists)
    add_subdirectory(${folder})
  else()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    asmopt_add_test(${folder} ${sources})
  endif()
endforeach()
