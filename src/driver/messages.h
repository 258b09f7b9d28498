// What a run prints, and on which stream.
#pragma once

#include <span>
#include <string>

#include "driver/job.h"
#include "report/finding_list.h"

namespace asmopt {

/// The functions that print throw InputError if standard output cannot be written.
class Messages {
 public:
  explicit Messages(const Options& options) : options_(options), findings_(options.verbosity > 0) {}

  /// Call it in the order of the inputs.
  void printJob(const JobResult& result);
  void printError(const std::string& message) const;
  void printClosingTable() const;

  [[nodiscard]] bool reportGoesToFile() const;
  [[nodiscard]] std::string formatReport(std::span<const FileReport> reports) const;
  void printReport(std::span<const FileReport> reports) const;

 private:
  [[nodiscard]] bool colourOn(int descriptor) const;
  /// The descriptor that the report goes to, or -1.
  [[nodiscard]] int reportStream() const;
  [[nodiscard]] bool reportTellsAll(const JobResult& result) const;

  const Options& options_;
  FindingList findings_;
};

}  // namespace asmopt
