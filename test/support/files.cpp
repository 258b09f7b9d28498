#include "support/files.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace asmopt {

namespace fs = std::filesystem;

std::string testData(std::string_view relativePath) {
  return (fs::path(ASMOPT_TEST_DATA) / relativePath).string();
}

std::string fileText(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

std::vector<std::string> filesIn(const std::string& folder, std::string_view suffix) {
  std::vector<std::string> paths;
  for (const auto& entry : fs::directory_iterator(folder))
    if (entry.is_regular_file() && entry.path().native().ends_with(suffix)) paths.push_back(entry.path());
  std::ranges::sort(paths);
  return paths;
}

TempFolder::TempFolder() : path_(fs::temp_directory_path() / "asmopt-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempFolder::path(std::string_view name) const { return fs::path(path_) / name; }

std::string TempFolder::write(std::string_view name, std::string_view text) {
  const fs::path file = path(name);
  fs::create_directories(file.parent_path());
  if (!(std::ofstream(file, std::ios::binary) << text << std::flush))
    throw std::runtime_error("cannot write " + file.string());
  return file;
}

}  // namespace asmopt
