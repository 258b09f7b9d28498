file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(asmopt_driver STATIC ${sources})
target_link_libraries(asmopt_driver PUBLIC asmopt Threads::Threads
                      PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json re2::re2 spdlog::spdlog)
asmopt_precompile(asmopt_driver)

add_executable(rocm-asm-opt main.cpp)
target_link_libraries(rocm-asm-opt PRIVATE asmopt_driver)
set_target_properties(rocm-asm-opt PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# BEGIN passes that have not landed
file(GLOB_RECURSE pass_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/passes/*.cpp)
set(absent "#include \"passes/pass.h\"\nnamespace asmopt {\n")
foreach(pair Exchange:exchange ExpertMode:expert-mode InsertWaits:insert-waits InsertNops:insert-nops
        Schedule:schedule SlotSchedule:slot-schedule Relax:relax ReuseHints:reuse-hints ShowQueues:show-queues)
  string(REPLACE ":" ";" pair ${pair})
  list(GET pair 0 symbol)
  list(GET pair 1 name)
  set(found "")
  foreach(source IN LISTS pass_sources)
    file(STRINGS ${source} lines REGEX "Pass k${symbol}Pass")
    string(APPEND found "${lines}")
  endforeach()
  if(NOT found)
    string(APPEND absent "static const PassOption k${symbol}[] = {{\"effort\", 2, 0, 3, \"\"}};\nconst Pass k${symbol}Pass{\"${name}\", \"NOT BUILT YET\", k${symbol}, [](Program&, const PassOptions&, PassContext&) { return false; }};\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT absent_passes.cpp CONTENT "${absent}}\n")
target_sources(asmopt_driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/absent_passes.cpp)
# END
