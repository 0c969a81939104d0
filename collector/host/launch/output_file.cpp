#include "collector/host/launch/output_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>

#include "collector/wire/clock.h"

namespace gpuline::host {

OutputFile::OutputFile(std::vector<int> writers, ConsoleStream stream)
    : writers_(std::move(writers)),
      stream_(stream),
      reader_(open(("/proc/self/fd/" + std::to_string(writers_.front())).c_str(), O_RDONLY | O_CLOEXEC)) {
  const bool appends = (fcntl(writers_.front(), F_GETFL) & O_APPEND) != 0;
  if (!reader_) {
    whyNotKept_ = "it went to a file that gpuline may not read";
  } else if (appends) {
    // Even a job on another machine may add to it between any two writes of the program's.
    whyNotKept_ = "it was appended to a file, where it cannot be told from what other processes append";
  } else {
    others_.emplace(writers_.front());
  }
  sizeAtStart_ = size();
  end_ = position_ = start_ = appends ? sizeAtStart_ : offset();
}

void OutputFile::findEnd(bool last) {
  constexpr std::string_view kShared = "it went to a file that another process may have written to as well";
  const Time began = wire::now();
  const off_t end = offset();
  // The offset is read again, since what moved it may have been counted only just now.
  if (others_->mayHaveWritten() && offset() != std::max(end_, position_)) {
    whyNotKept_ = kShared;
  } else {
    end_ = end;
    if (end < position_ && size() < position_) position_ = 0;  // The program has emptied it.
    // What lies beyond the offset came through another descriptor. Asking for the size makes NFS flush the
    // program's writes, so that waits for the end.
    if (last && size() > std::max(end, sizeAtStart_)) whyNotKept_ = kShared;
  }
  if (!whyNotKept_.empty()) others_.reset();
  nextLook_ = wire::now() + std::min(50 * (wire::now() - began), wire::kSecond);
}

off_t OutputFile::offset() const {
  off_t furthest = 0;
  for (const int writer : writers_) furthest = std::max(furthest, lseek(writer, 0, SEEK_CUR));
  return furthest;
}

off_t OutputFile::size() const {
  struct stat status{};
  fstat(writers_.front(), &status);
  return status.st_size;
}

bool OutputFile::copyTo(ConsoleLog& console, bool last) {
  constexpr off_t kChunkBytes = 64 << 10;
  constexpr int kMostChunksAtOnce = 64;
  if (wire::now() >= nextDiskCheck_) {
    wasStopped_ = wasStopped_ || stoppedByFullDisk();
    nextDiskCheck_ = wire::now() + wire::kSecond / 4;
  }
  const bool wasKept = others_.has_value();
  if (wasKept && (last || wire::now() >= nextLook_)) findEnd(last);
  const off_t before = position_;
  for (int i = 0; position_ < end_ && (last || i < kMostChunksAtOnce); ++i) {
    position_ += console.skipAhead(end_ - position_);
    std::string bytes(std::min(kChunkBytes, end_ - position_), '\0');
    const ssize_t length = pread(reader_.get(), bytes.data(), bytes.size(), position_);
    if (length <= 0) break;
    bytes.resize(length);
    position_ += length;
    anyKept_ = true;
    console.add({wire::now(), stream_, std::move(bytes)}, 0);
  }
  if (wasKept && !others_ && anyKept_) console.last().forget(stream_, wire::now());
  return position_ != before;
}

bool OutputFile::diskIsFull() const {
  // Some file systems refuse writes while they still count a few blocks as free.
  constexpr fsblkcnt_t kFewBlocks = 256;
  struct statvfs disk{};
  return fstatvfs(writers_.front(), &disk) == 0 && disk.f_blocks > 0 &&
         disk.f_bavail <= std::min(disk.f_blocks / 1000, kFewBlocks);
}

bool OutputFile::stoppedByFullDisk() const {
  // A write that runs out of room ends with the last block that it could get.
  constexpr off_t kSmallestBlock = 512;
  const off_t end = offset();
  return end > start_ && end % kSmallestBlock == 0 && diskIsFull();
}

int OutputFile::likelyError(bool programFailed) const {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && static_cast<rlim_t>(offset()) >= limit.rlim_cur) return EFBIG;
  return wasStopped_ || stoppedByFullDisk() || (programFailed && diskIsFull()) ? ENOSPC : 0;
}

}  // namespace gpuline::host
