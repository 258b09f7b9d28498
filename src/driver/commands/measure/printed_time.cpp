// Benchmarks print rates, sizes and checksums around their time, so a number counts by what stands beside it.
#include "driver/commands/measure/printed_time.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <cmath>
#include <cstdlib>

#include "parsers/language/line_scanner.h"

namespace asmopt {
namespace {

constexpr std::string_view kNumber = R"((-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?))";
/// Digits within a word, as in `fp16`, are no number.
constexpr std::string_view kWordStart = R"((?:^|[^\w.]))";
constexpr std::string_view kTimeUnit = "([nuµμm]?s(?:ec)?|(?:nano|micro|milli)?seconds?)";

double millisecondsIn(const std::string& unit) {
  if (unit.empty() || unit.starts_with("ms") || unit.starts_with("milli")) return 1;
  return unit.starts_with('s') ? 1e3 : unit.starts_with('n') ? 1e-6 : 1e-3;
}

/// The pattern's groups are a unit that leads, the number, and a unit that follows.
std::optional<double> lastMatch(std::string_view output, const std::string& pattern) {
  const RE2 expression("(?i)" + pattern);
  std::optional<double> last;
  re2::StringPiece rest(output.data(), output.size());
  for (std::string leads, number, follows; RE2::FindAndConsume(&rest, expression, &leads, &number, &follows);)
    last = std::strtod(number.c_str(), nullptr) *
           millisecondsIn(lex::lowerCase(follows.empty() ? leads : follows));
  return last;
}

}  // namespace

CommandTime readPrintedTime(std::string_view output) {
  const std::string alone = fmt::format(R"((?:^|\n)[ \t]*(){}()\s*$)", kNumber);
  const std::string withUnit = fmt::format(R"({}(){}[ \t]*{}\b)", kWordStart, kNumber, kTimeUnit);
  // As in `time: 3`, `avg_latency_us=3` and `Elapsed (ms): 3`.
  const std::string named =
      fmt::format(R"((?:time|latency|elapsed|duration)(?:[ _(\[]+{0}[)\]]?)?[ \t:=]+{1}(?:[ \t]*{0}\b)?)",
                  kTimeUnit, kNumber);
  static const RE2 kRate(R"((?i)(flop|[kmgt]ops|/s|per sec|bandwidth|throughput|speedup))");

  std::optional<double> time = lastMatch(output, alone);
  if (!time) time = lastMatch(output, withUnit);
  if (!time) time = lastMatch(output, named);
  if (std::string rate; !time && RE2::PartialMatch({output.data(), output.size()}, kRate, &rate))
    return {.trouble = fmt::format("the command printed a rate ('{}') and no time; print a time with its "
                                   "unit, or alone on the last line",
                                   rate)};
  if (!time) time = lastMatch(output, fmt::format("{}(){}()", kWordStart, kNumber));
  if (!time || *time <= 0 || !std::isfinite(*time)) return {.trouble = "the command printed no time above 0"};
  return {.time = time};
}

}  // namespace asmopt
