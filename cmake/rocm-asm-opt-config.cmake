include("${CMAKE_CURRENT_LIST_DIR}/rocm-asm-opt-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/RocmAsmOpt.cmake")
