#include "collector/host/launch/console_log.h"

#include "collector/host/flaws.h"

namespace gpuline::host {
namespace {

constexpr std::int64_t kStoredBeginning = 32 << 20;
constexpr std::size_t kStoredEnd = 1 << 20;

}  // namespace

void ConsoleLog::add(ConsoleChunk chunk, std::int64_t missedBytes) {
  if (chunk.bytes.empty()) return;
  if (missedBytes != 0) sink_.count(flaws::kConsoleMissed, missedBytes);
  missedBytes != 0 ? last_.restart(chunk) : last_.add(chunk);

  bytesSeen_ += std::ssize(chunk.bytes);
  Piece piece{std::move(chunk), missedBytes != 0};
  if (bytesSeen_ <= kStoredBeginning) return store(piece);
  heldBytes_ += piece.chunk.bytes.size();
  heldBack_.push_back(std::move(piece));
  for (; heldBytes_ > kStoredEnd; heldBack_.pop_front()) {
    heldBytes_ -= heldBack_.front().chunk.bytes.size();
    skip(heldBack_.front().chunk);
  }
}

void ConsoleLog::store(const Piece& piece) {
  if (!piece.leadIn) return sink_.addConsole(piece.chunk);
  sink_.count(flaws::kConsoleMissed, sink_.skipConsole(piece.chunk.stream, piece.chunk.bytes));
}

void ConsoleLog::skip(const ConsoleChunk& chunk) {
  std::string& leadIn = leadIns_[chunk.stream];
  leadIn += chunk.bytes;
  if (leadIn.size() <= SecretStream::kLeadIn) return;
  const std::size_t excess = leadIn.size() - SecretStream::kLeadIn;
  leadIn.erase(0, excess);
  sink_.count(flaws::kConsoleSkipped, static_cast<std::int64_t>(excess));
}

std::int64_t ConsoleLog::skipAhead(std::int64_t bytes) {
  const std::int64_t skipped = bytes - static_cast<std::int64_t>(kStoredEnd + SecretStream::kLeadIn);
  if (bytesSeen_ <= kStoredBeginning || skipped <= 0) return 0;
  sink_.count(flaws::kConsoleSkipped, skipped);
  return skipped;
}

void ConsoleLog::finish() {
  for (const auto& [stream, leadIn] : leadIns_) {
    if (const std::int64_t skipped = sink_.skipConsole(stream, leadIn); skipped > 0)
      sink_.count(flaws::kConsoleSkipped, skipped);
  }
  for (const Piece& piece : heldBack_) store(piece);
  sink_.finishConsole();
}

}  // namespace gpuline::host
