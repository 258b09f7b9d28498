file(GLOB executors CONFIGURE_DEPENDS executors/*.cpp)
add_library(asmopt_trust STATIC ${executors} authored.cpp flags.cpp forms.cpp generator.cpp
            assembly_batch.cpp listing.cpp loop_generator.cpp mutator.cpp trial.cpp)
target_link_libraries(asmopt_trust PUBLIC asmopt_driver asmopt_test_support)
target_compile_options(asmopt_trust PRIVATE $<$<CONFIG:Release>:-O1>)  # campaigns run it for minutes
asmopt_precompile(asmopt_trust)
asmopt_batch(asmopt_trust)

add_executable(trust_campaign campaign.cpp)
set_target_properties(trust_campaign PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
target_link_libraries(trust_campaign PRIVATE asmopt_trust)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
asmopt_add_test(trust ${tests})
target_link_libraries(trust_test PRIVATE asmopt_trust)

add_test(NAME memory_model
         COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/memory_model.py $<TARGET_FILE:rocm-asm-opt> gfx90a gfx1250)
