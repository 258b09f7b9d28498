// Reading and writing files. Every function throws InputError with the path and the system's reason.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace asmopt {

/// `-` is standard input.
std::string readWholeFile(const std::string& path);

/// Replaces the file in one step, so that a failure leaves the old one. It keeps the file's mode and
/// writes through symbolic links. Devices and pipes are written directly, and `-` is standard output.
void writeWholeFile(const std::string& path, std::string_view text);

bool fileExists(const std::string& path);
bool isFolder(const std::string& path);
void createFolder(const std::string& path);

/// `folder` joined with the last part of `path`.
std::string sameNameIn(const std::string& folder, const std::string& path);
std::string withSuffix(const std::string& path, std::string_view suffix);

/// `path` as seen from the working folder, if it is given relative to the folder of `file`.
std::string besideFile(const std::string& file, const std::string& path);
/// The reverse: `path` as seen from the folder of `file`.
std::string relativeToFile(const std::string& file, const std::string& path);

/// One spelling for all names of a file. Empty for a stream or a device, which a write does not destroy.
std::string fileIdentity(const std::string& path);

/// A rule for make or ninja. With `phony`, each prerequisite but the first also gets an empty rule.
std::string dependencyRule(const std::string& target, std::span<const std::string> prerequisites, bool phony);

}  // namespace asmopt
