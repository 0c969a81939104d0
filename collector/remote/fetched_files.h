#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

namespace gpuline::remote {

/// The files of a remote capture as they arrive. They get their names only when all are whole; until then
/// they are hidden drafts, which go with this object. Every failure is an Error that names the cause.
class FetchedFiles {
 public:
  /// `output` is the session's name, and gives its stem to what else the recorder saved.
  FetchedFiles(std::filesystem::path output, bool replace) : output_(std::move(output)), replace_(replace) {}
  ~FetchedFiles();
  FetchedFiles(const FetchedFiles&) = delete;
  FetchedFiles& operator=(const FetchedFiles&) = delete;

  /// Before anything is started: refuses an output that is in the way, or cannot be written.
  static void checkOutput(const std::filesystem::path& output, bool replace);

  void begin(std::string_view remoteName, std::uint64_t size);
  void append(std::string_view content);
  /// The session comes first. A name that was taken meanwhile gets a number, unless it may be replaced.
  std::vector<std::filesystem::path> publish();

 private:
  struct Draft {
    std::filesystem::path path;
    std::string remoteName;
  };

  void finishFile();

  std::filesystem::path output_;
  bool replace_;
  std::vector<Draft> drafts_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::uint64_t left_ = 0;
};

}  // namespace gpuline::remote
