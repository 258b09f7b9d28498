# Builds the kernel of ../make into a code object, with an installed rocm-asm-opt.
cmake_minimum_required(VERSION 3.20)
project(kernels LANGUAGES NONE)

find_package(rocm-asm-opt REQUIRED)
find_program(CLANG NAMES clang-22 amdclang clang REQUIRED)

set(kernel_dir ${CMAKE_CURRENT_SOURCE_DIR}/../make)
rocm_asm_opt(optimized SOURCES ${kernel_dir}/saxpy.s MCPU gfx942 INCLUDE_DIRS ${kernel_dir} OPTIONS -O3)

add_custom_command(
  OUTPUT kernels.co
  COMMAND ${CLANG} -x assembler --target=amdgcn-amd-amdhsa -mcpu=gfx942 -I${kernel_dir} ${optimized} -o kernels.co
  DEPENDS ${optimized}
  VERBATIM)
add_custom_target(kernels ALL DEPENDS kernels.co)
