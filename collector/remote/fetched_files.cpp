#include "collector/remote/fetched_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <random>

#include "collector/remote/local_system.h"
#include "collector/remote/protocol.h"
#include "core/io/files.h"
#include "core/model/error.h"
#include "core/model/text.h"
#include "core/platform/platform.h"

namespace gpuline::remote {
namespace {

[[noreturn]] void failToWrite(const std::filesystem::path& path,
                              std::error_code error = {errno, std::generic_category()}) {
  throw Error(fmt::format("Cannot write {}: {}.", path.string(), error.message()));
}

}  // namespace

FetchedFiles::~FetchedFiles() {
  file_.reset();
  std::error_code ignored;
  for (const Draft& draft : drafts_) std::filesystem::remove(draft.path, ignored);
}

void FetchedFiles::checkOutput(const std::filesystem::path& output, bool replace) {
  const std::string name = '"' + printable(output.string()) + '"';
  std::error_code ignored;
  if (nameIsTaken(output) && !std::filesystem::is_regular_file(output, ignored))
    throw Error(name + " exists, and is not a file. Choose another name.");
  if (nameIsTaken(output) && !replace)
    throw Error(name + " exists already. Choose another name, or add --force to replace it.");
  FetchedFiles(output, replace).begin(kRemoteSession, 0);
}

void FetchedFiles::begin(std::string_view remoteName, std::uint64_t size) {
  finishFile();
  if (!isPlainName(remoteName) || !remoteName.starts_with(kRemoteStem))
    throw Error("The remote gpuline sent a file named \"" + printable(remoteName) +
                "\", which is no session.");
  const std::filesystem::path path =
      output_.parent_path() / fmt::format(".gpuline-fetch-{:08x}-{}", std::random_device()(), drafts_.size());
  file_.reset(openNewFile(path));
  if (!file_) failToWrite(output_);
  drafts_.push_back({path, std::string(remoteName)});
  left_ = size;
}

void FetchedFiles::append(std::string_view content) {
  if (content.size() > left_) throw Error("The remote gpuline sent more of a file than it announced.");
  if (!content.empty() && std::fwrite(content.data(), content.size(), 1, file_.get()) != 1)
    failToWrite(output_);
  left_ -= content.size();
}

void FetchedFiles::finishFile() {
  if (left_ > 0) throw Error("The remote gpuline sent less of a file than it announced.");
  // The remote copy is removed next.
  if (file_ && !syncFile(file_.get())) failToWrite(output_);
  file_.reset();
}

std::vector<std::filesystem::path> FetchedFiles::publish() {
  finishFile();
  const std::filesystem::path session = replace_ ? output_ : firstFreeName(output_);
  // The journal of an older session of this name would be played into the new one.
  std::error_code error;
  if (!drafts_.empty()) std::filesystem::remove(journalOf(session), error);
  std::vector<std::filesystem::path> sessions;
  for (const auto& [draft, remoteName] : drafts_) {
    const bool ofSession = remoteName.starts_with(kRemoteSession);
    const std::filesystem::path name =
        ofSession ? std::filesystem::path(session.string() + remoteName.substr(kRemoteSession.size()))
                  : firstFreeName(session.parent_path() /
                                  (session.stem().string() + remoteName.substr(kRemoteStem.size())));
    error = moveFile(draft, name, true);
    if (error) failToWrite(name, error);
    if (name == session || !ofSession) sessions.insert(ofSession ? sessions.begin() : sessions.end(), name);
  }
  drafts_.clear();
  return sessions;
}

}  // namespace gpuline::remote
