// The executor's account of what has not finished. Nothing finishes until a counter proves that it has.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "trust/listing.h"

namespace asmopt::trust {

/// Physical registers: VGPRs, then AGPRs, SGPRs and one for each `Special`.
constexpr int kFirstAgpr = 1024;
constexpr int kFirstSgpr = 1280;
constexpr int kFirstSpecial = 1400;
constexpr int kRegisterCount = kFirstSpecial + kM0 + 1;

/// One execution of a line.
struct Operation {
  const Line* line = nullptr;
  Unit unit = Unit::Valu;
  uint64_t name = 0;  // the same in any program that computes the same
  std::vector<int> reads;
  std::vector<int> writes;
};

class InFlight {
 public:
  explicit InFlight(Chip chip) : gfx9_(chip != Chip::Gfx1250) {}

  void wait(std::string_view counter, int limit);
  /// Issue stalls while the operation's counter is full.
  void makeRoom(const Operation& operation);
  /// The earlier line whose registers `operation` would touch too soon, or null.
  [[nodiscard]] const Line* conflictWith(const Operation& operation) const;
  void issue(const Operation& operation);
  /// A branch or barrier finishes address translation (OVER-XC).
  void leaveBlock() { wait("xcnt", 0); }
  /// What the calling convention has drained when a call returns.
  void returnFromCall();
  [[nodiscard]] bool isFinished(uint64_t name) const;

  bool expertMode = false;
  bool multiGroupReplay = false;

 private:
  /// What a counter holds back.
  enum class Guard : uint8_t { Result, Translation, ValuOperands, MemorySources, ExportSources };

  struct Entry {
    Operation operation;
    std::string_view counter;
    int stream = 0;  // entries of one counter and stream finish in order; 0 finishes in any order
    Guard guard = Guard::Result;
  };

  [[nodiscard]] std::vector<Entry> entriesFor(const Operation& operation) const;
  [[nodiscard]] bool conflicts(const Entry& entry, const Operation& operation) const;

  bool gfx9_;
  std::vector<Entry> entries_;  // oldest first
};

}  // namespace asmopt::trust
