// Accepting findings that are already known.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "analysis/finding.h"

namespace asmopt {

/// Known findings, by input file and fingerprint, so that an edit elsewhere in the file does not revive them.
class Baseline {
 public:
  Baseline() = default;
  /// Throws InputError. With `mayBeMissing`, a file that does not exist is an empty baseline.
  Baseline(std::string path, bool mayBeMissing);

  /// Takes the known findings out of the list, and returns their number.
  size_t accept(const std::string& input, std::vector<Finding>& findings) const;
  /// Replaces what is known about this input.
  void record(const std::string& input, const std::vector<Finding>& findings);
  /// Puts the recorded inputs into the file as it is by now, since other runs may have changed it.
  void save() const;

 private:
  struct Entry {
    std::string rule;  // these two are for people who read the file
    std::string kernel;
    size_t places = 0;
  };
  using Entries = std::map<std::string, Entry>;

  std::string path_;
  std::map<std::string, Entries> files_;  // by path from the baseline's folder
  std::set<std::string> recorded_;
};

}  // namespace asmopt
