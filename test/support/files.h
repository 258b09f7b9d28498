// Files for tests.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace asmopt {

/// The path of a file or folder under test/data.
std::string testData(std::string_view relativePath);

/// The file's bytes. Throws if it cannot be read.
std::string fileText(const std::string& path);

/// The paths of the folder's files whose names end in `suffix`, sorted.
std::vector<std::string> filesIn(const std::string& folder, std::string_view suffix = {});

/// A new folder that is removed with all it holds.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path(std::string_view name) const;
  /// Writes a file, and the folders that lead to it. Returns its path.
  std::string write(std::string_view name, std::string_view text);

 private:
  std::string path_;
};

}  // namespace asmopt
