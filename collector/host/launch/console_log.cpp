#include "collector/host/launch/console_log.h"

#include "collector/host/flaws.h"
#include "collector/wire/system_text.h"

namespace gpuline::host {
namespace {

constexpr std::int64_t kStoredBeginning = 32 << 20;
constexpr std::size_t kStoredEnd = 1 << 20;
constexpr std::size_t kTailSize = 8 << 10;

std::string lineAround(const std::string& text, std::size_t position) {
  const std::size_t start = text.rfind('\n', position) + 1;  // Not found wraps to 0.
  return text.substr(start, text.find('\n', position) - start);
}

}  // namespace

void ConsoleLog::add(ConsoleChunk chunk, std::int64_t missedBytes) {
  if (missedBytes != 0) sink_.count(flaws::kConsoleMissed, missedBytes);
  if (chunk.bytes.empty()) return;

  if (chunk.stream != ConsoleStream::Input) {
    tail_ += chunk.bytes;
    const std::size_t refusal = tail_.find("CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED");
    if (refusal != std::string::npos && cuptiRefusal_.empty()) cuptiRefusal_ = lineAround(tail_, refusal);
    if (tail_.size() > kTailSize) tail_.erase(0, tail_.size() - kTailSize);
  }

  bytesSeen_ += static_cast<std::int64_t>(chunk.bytes.size());
  if (bytesSeen_ <= kStoredBeginning) return sink_.addConsole(chunk);
  heldBytes_ += chunk.bytes.size();
  heldBack_.push_back(std::move(chunk));
  for (; heldBytes_ > kStoredEnd; heldBack_.pop_front()) {
    heldBytes_ -= heldBack_.front().bytes.size();
    sink_.count(flaws::kConsoleSkipped, static_cast<std::int64_t>(heldBack_.front().bytes.size()));
  }
}

std::int64_t ConsoleLog::skipAhead(std::int64_t bytes) {
  const std::int64_t skipped = bytes - static_cast<std::int64_t>(kStoredEnd);
  if (bytesSeen_ <= kStoredBeginning || skipped <= 0) return 0;
  sink_.count(flaws::kConsoleSkipped, skipped);
  return skipped;
}

void ConsoleLog::finish() {
  for (const ConsoleChunk& chunk : heldBack_) sink_.addConsole(chunk);
  heldBack_.clear();
}

std::vector<std::string> ConsoleLog::lastLines(std::size_t count) const {
  std::vector<std::string> lines = wire::splitAt(tail_, '\n');
  std::erase_if(lines,
                [](const std::string& line) { return line.find_first_not_of(" \t\r") == std::string::npos; });
  if (lines.size() > count) lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(count));
  return lines;
}

}  // namespace gpuline::host
