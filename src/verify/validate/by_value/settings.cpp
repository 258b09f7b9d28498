// A descriptor that declares too few registers gives the wave registers that are not its own.
#include <fmt/core.h>

#include <array>

#include "analysis/timing/occupancy.h"
#include "verify/validate/by_value/lockstep.h"

namespace asmopt::validator {
namespace {

constexpr std::string_view kRule = "same-launch";
constexpr auto kCounts =
    std::to_array<std::string_view>({".amdhsa_next_free_vgpr", ".amdhsa_next_free_sgpr",
                                     ".amdhsa_accum_offset", ".vgpr_count", ".agpr_count", ".sgpr_count"});

/// By field, how far the kernel's code goes beyond what it says.
std::map<std::string_view, int64_t> excessOf(const Program& program, const Kernel& kernel) {
  EnumArray<RegFile, int64_t> used{};
  for (const Block& block : blocksOf(program, kernel)) {
    for (const Instruction& item : itemsOf(program, block)) {
      for (const Operand& operand : item.operands()) {
        const RegFile file = operand.regs.file();
        const Reg start = file == RegFile::Vgpr   ? reg::kVgpr0
                          : file == RegFile::Agpr ? reg::kAgpr0
                                                  : reg::kSgpr0;
        if (operand.regs.first < reg::kVccLo)
          used[file] = std::max<int64_t>(used[file], operand.regs.end() - start);
      }
    }
  }
  const int64_t vgprs = used[RegFile::Vgpr];
  const int64_t agprs = used[RegFile::Agpr];
  const int64_t total =
      std::max(vgprs, agprs > 0 ? kernel.descriptor.valueOf(".amdhsa_accum_offset").value_or(0) + agprs : 0);
  const std::array needs{total, used[RegFile::Sgpr], vgprs, total, agprs, used[RegFile::Sgpr]};
  std::map<std::string_view, int64_t> excess;
  for (size_t index = 0; index < kCounts.size(); ++index) {
    const std::string_view name = kCounts.at(index);
    const bool inDescriptor = name.starts_with(".amdhsa");
    const std::optional<int64_t> declared =
        (inDescriptor ? kernel.descriptor : kernel.metadata).valueOf(name);
    // What only the assembler can work out may not follow the code.
    const bool isHidden = !declared && inDescriptor && !kernel.descriptor.all.empty() &&
                          (index != 2 || program.target.has(Feature::UnifiedRegisterFile));
    excess[name] = declared || isHidden ? std::max<int64_t>(needs.at(index) - declared.value_or(0), 0) : 0;
  }
  return excess;
}

/// The name of a setting that differs, apart from the counts of registers.
std::string_view differenceOf(const Settings& old, const Settings& now) {
  for (const auto& [one, other] : {std::pair(&old, &now), std::pair(&now, &old)}) {
    for (const Setting& setting : one->all) {
      const Setting* twin = other->find(setting.name);
      const bool isSame =
          twin != nullptr && (setting.value ? setting.value == twin->value : setting.text == twin->text);
      if (!isSame && std::ranges::count(kCounts, setting.name) == 0) return setting.name;
    }
  }
  return "";
}

}  // namespace

void checkRegisterCounts(Pairing& pairing) {
  const Program& original = pairing.before.program;
  const Program& result = pairing.after.program;
  for (size_t index = 0; index < std::min(original.kernels.size(), result.kernels.size()); ++index) {
    const Kernel& now = result.kernels[index];
    const std::map<std::string_view, int64_t> allowed = excessOf(original, original.kernels[index]);
    for (const auto& [name, excess] : excessOf(result, now))
      if (excess > allowed.at(name))
        pairing.reject(kRule, &result.items[blocksOf(result, now).front().begin], nullptr,
                       fmt::format("{} is {} too low for the registers that the code uses", name, excess));
  }
}

void checkSettings(Pairing& pairing, bool keepsOccupancy) {
  const Program& original = pairing.before.program;
  const Program& result = pairing.after.program;
  for (size_t index = 0; index < std::min(original.kernels.size(), result.kernels.size()); ++index) {
    const Kernel& old = original.kernels[index];
    const Kernel& now = result.kernels[index];
    const Instruction* place = &result.items[blocksOf(result, now).front().begin];
    const auto reject = [&](std::string message) {
      pairing.reject(kRule, place, nullptr, std::move(message));
    };
    if (original.labels[old.label].name != result.labels[now.label].name)
      reject("this kernel has another name");
    for (const auto list : {&Kernel::descriptor, &Kernel::metadata})
      if (const std::string_view name = differenceOf(old.*list, now.*list); !name.empty())
        reject(fmt::format("{} differs from the original's", name));
    if (keepsOccupancy &&
        occupancyOf(result, &now).workgroupsPerCu < occupancyOf(original, &old).workgroupsPerCu)
      reject("fewer workgroups fit a compute unit than of the original");
  }
}

}  // namespace asmopt::validator
