# The tools that link LLVM 22. Only tools/update-opcode-table builds them; the optimizer needs none of this.
find_program(LLVM_CONFIG llvm-config-22)
if(NOT LLVM_CONFIG)
  return()
endif()

function(ask_llvm variable)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer ERROR_QUIET)
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()
ask_llvm(llvm_include --includedir)
ask_llvm(llvm_lib --libdir)
# Static, because the shared library hides the AMDGPU helpers.
ask_llvm(llvm_libraries --link-static --libfiles amdgpuasmparser amdgpudesc amdgpuutils amdgpuinfo)
ask_llvm(llvm_code_generator --link-static --libfiles amdgpucodegen)
if(NOT llvm_libraries OR NOT llvm_code_generator OR NOT EXISTS ${llvm_include}/llvm/MC/MCInst.h)
  return()
endif()

# They take longer to compile than to run.
add_compile_options(-O0)
add_library(llvm_samples STATIC EXCLUDE_FROM_ALL opcode_table/assembler.cpp opcode_table/samples.cpp)
target_include_directories(llvm_samples SYSTEM PUBLIC ${llvm_include})
asmopt_batch(llvm_samples)
target_link_libraries(llvm_samples PUBLIC ${llvm_libraries} -l:libz.so.1 -l:libzstd.so.1)

add_executable(generate-opcode-table EXCLUDE_FROM_ALL
               opcode_table/generate.cpp opcode_table/forms.cpp opcode_table/aliases.cpp
               opcode_table/code_generator.cpp)
target_compile_definitions(generate-opcode-table PRIVATE
                           ASM_PARSER_LIBRARY="${llvm_lib}/libLLVMAMDGPUAsmParser.a")
asmopt_batch(generate-opcode-table)
target_link_libraries(generate-opcode-table PRIVATE llvm_samples ${llvm_code_generator} -l:libz.so.1 -l:libzstd.so.1)

add_executable(check-opcode-table EXCLUDE_FROM_ALL opcode_table/check.cpp)
target_include_directories(check-opcode-table PRIVATE ${PROJECT_SOURCE_DIR}/test)
target_link_libraries(check-opcode-table PRIVATE llvm_samples asmopt)
