// The code objects inside offload bundles and host binaries.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace asmopt::object {

struct BundleEntry {
  std::string id;  // the kind of offloading, the triple and the target id
  std::string bytes;

  /// The target id, if the entry has one.
  [[nodiscard]] std::string target() const;
};

/// Whether the file is a bundle or an ELF file for the host. Throws InputError.
bool isContainer(std::string_view bytes);

/// The entries for devices in a container. Throws InputError, also if there is none.
std::vector<BundleEntry> deviceCodeIn(std::string_view bytes);

}  // namespace asmopt::object
