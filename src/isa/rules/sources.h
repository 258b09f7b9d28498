// Where the rules come from.
#pragma once

#include <string_view>

namespace asmopt::sources {

constexpr std::string_view kLlvm = "LLVM 22";
constexpr std::string_view kLaterLlvm = "LLVM after 22";
constexpr std::string_view kGuide = "AMD ISA guides";
constexpr std::string_view kLlvmAndGuide = "LLVM 22; AMD ISA guides";
constexpr std::string_view kIsa = "CDNA5 ISA guide";
constexpr std::string_view kLlvmAndIsa = "LLVM 22; CDNA5 ISA guide";
constexpr std::string_view kMemoryModel = "LLVM's AMDGPUUsage, \"Memory Model\"";
constexpr std::string_view kStinkyTofu = "StinkyTofu";
constexpr std::string_view kInferred = "inferred";
constexpr std::string_view kLikelyFault = "legal, but rarely meant";

}  // namespace asmopt::sources
