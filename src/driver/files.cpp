#include "driver/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "ir/location.h"

namespace asmopt {
namespace {

namespace fs = std::filesystem;

/// Ends the reading of an endless stream. The parser has a limit of its own.
constexpr size_t kLargestFileBytes = size_t{512} << 20;
constexpr int kDeepestLink = 40;

[[noreturn]] void fail(std::string_view verb, const std::string& path, int error = errno) {
  throw InputError(fmt::format("cannot {} '{}': {}", verb, path, std::generic_category().message(error)));
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  ~Descriptor() { close(); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  [[nodiscard]] int number() const { return number_; }
  /// Some file systems report a full disk only here.
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

bool writeAll(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) text.remove_prefix(written);
  }
  return true;
}

/// The name that a chain of symbolic links ends in, which need not exist. Empty if it leads to an open
/// descriptor, as /dev/stdout does.
fs::path followLinks(const std::string& path) {
  fs::path current = path;
  std::error_code error;
  for (int depth = 0; fs::is_symlink(current, error); ++depth) {
    if (depth == kDeepestLink) fail("write", path, ELOOP);
    if (fs::canonical(current.parent_path(), error).native().starts_with("/proc/")) return {};
    current = current.parent_path() / fs::read_symlink(current, error);
  }
  return current;
}

void replaceFile(const std::string& path, const fs::path& target, const struct stat* old,
                 std::string_view text) {
  static std::atomic<unsigned> serial = 0;
  fs::path temporary;
  int number = -1;
  do {
    temporary = target.parent_path() / fmt::format(".rocm-asm-opt.{}.{}.tmp", ::getpid(), serial++);
    number = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old != nullptr ? 0600 : 0666);
  } while (number < 0 && errno == EEXIST);
  if (number < 0) fail("write", path);
  Descriptor file(number);
  if (old != nullptr) {
    // Only root may give a file away, and some file systems have no modes; neither is worth failing for.
    std::ignore = ::fchown(number, old->st_uid, old->st_gid);
    ::fchmod(number, old->st_mode & 07777);
  }
  if (writeAll(number, text) && file.close() && ::rename(temporary.c_str(), target.c_str()) == 0) return;
  const int error = errno;
  ::unlink(temporary.c_str());
  fail("write", path, error);
}

std::string escapeForMake(std::string_view path) {
  std::string text;
  for (const char c : path) {
    if (c == ' ' || c == '\t' || c == '#' || c == ':') text += '\\';
    if (c == '$') text += '$';
    text += c;
  }
  return text;
}

}  // namespace

std::string readWholeFile(const std::string& path) {
  const Descriptor file(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file.number() < 0 || ::fstat(file.number(), &status) != 0) fail("read", path);
  std::string text;
  size_t size = S_ISREG(status.st_mode) ? status.st_size : 0;
  std::array<char, 1 << 16> buffer;
  for (; size <= kLargestFileBytes; size = text.size()) {
    text.reserve(size);
    const ssize_t count = ::read(file.number(), buffer.data(), buffer.size());
    if (count == 0) return text;
    if (count < 0 && errno != EINTR) fail("read", path);
    if (count > 0) text.append(buffer.data(), count);
  }
  throw InputError(fmt::format("cannot read '{}': it is larger than {} MiB", path, kLargestFileBytes >> 20));
}

void writeWholeFile(const std::string& path, std::string_view text) {
  if (path == "-") {
    if (!writeAll(STDOUT_FILENO, text)) fail("write", "standard output");
    return;
  }
  const fs::path target = followLinks(path);
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (target.empty() || (exists && !S_ISREG(old.st_mode))) {
    Descriptor stream(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (stream.number() < 0 || !writeAll(stream.number(), text) || !stream.close()) fail("write", path);
    return;
  }
  if (exists && ::access(path.c_str(), W_OK) != 0) fail("write", path);
  replaceFile(path, target, exists ? &old : nullptr, text);
}

bool fileExists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

bool isFolder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

void createFolder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail("create the folder", path, error.value());
}

std::string sameNameIn(const std::string& folder, const std::string& path) {
  return folder / fs::path(path).filename();
}

std::string withSuffix(const std::string& path, std::string_view suffix) {
  return fs::path(path).replace_extension(suffix);
}

std::string besideFile(const std::string& file, const std::string& path) {
  return fs::path(file).parent_path() / path;
}

std::string relativeToFile(const std::string& file, const std::string& path) {
  std::error_code ignored;
  return fs::proximate(fs::absolute(path, ignored), fs::absolute(file, ignored).parent_path(), ignored);
}

std::string fileIdentity(const std::string& path) {
  std::error_code ignored;
  if (path.empty() || path == "-" || fs::is_other(path, ignored)) return "";
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

std::string dependencyRule(const std::string& target, std::span<const std::string> prerequisites,
                           bool phony) {
  std::string rule = escapeForMake(target) + ":";
  std::string emptyRules;
  for (const std::string& file : prerequisites) {
    rule += " \\\n  " + escapeForMake(file);
    if (phony && &file != prerequisites.data()) emptyRules += escapeForMake(file) + ":\n";
  }
  return rule + "\n" + emptyRules;
}

}  // namespace asmopt
