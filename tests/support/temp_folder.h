// A new folder for one test, removed with all that is in it.

#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>
#include <system_error>

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>

namespace hlod::test {

class TempFolder {
 public:
  TempFolder() {
    llvm::SmallString<128> path;
    const std::error_code error = llvm::sys::fs::createUniqueDirectory("hlod-test", path);
    if (error) throw std::system_error(error);
    path_ = path.str().str();
  }
  TempFolder(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

  // `name` may have folders in it. Returns the file's path.
  std::filesystem::path Write(const std::filesystem::path& name, std::string_view content) const {
    std::filesystem::path file = path_ / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << content;
    return file;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace hlod::test
