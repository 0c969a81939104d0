#include "collector/host/launch/last_output.h"

#include <algorithm>

#include "collector/wire/clock.h"
#include "collector/wire/system_text.h"
#include "core/model/privacy/secret_stream.h"

namespace gpuline::host {
namespace {

constexpr std::size_t kTailSize = SecretStream::kLeadIn + (8 << 10);
constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::string_view kRefusal = "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";

std::vector<std::string> filledLines(const std::string& text) {
  std::vector<std::string> lines = wire::splitAt(text, '\n');
  std::erase_if(lines,
                [](const std::string& line) { return line.find_first_not_of(kBlanks) == std::string::npos; });
  return lines;
}

}  // namespace

void LastOutput::add(const ConsoleChunk& chunk) {
  if (chunk.stream == ConsoleStream::Input) return;
  Tail& tail = tails_[chunk.stream];
  const std::size_t searchFrom = tail.bytes.size() - std::min(tail.bytes.size(), kRefusal.size());
  tail.bytes += chunk.bytes;
  if (chunk.bytes.find_first_not_of(kBlanks) != std::string::npos) tail.time = chunk.time;
  if (cuptiRefusal_.empty() && tail.bytes.find(kRefusal, searchFrom) != std::string::npos) {
    cuptiRefusal_ = kRefusal;
    for (const std::string& line : linesOf(tail)) {
      if (line.find(kRefusal) != std::string::npos) cuptiRefusal_ = line;
    }
  }
  if (tail.bytes.size() > kTailSize) {
    tail.bytes.erase(0, tail.bytes.size() - kTailSize);
    tail.startCut = true;
  }
}

std::vector<std::string> LastOutput::linesOf(const Tail& tail) const {
  const std::string_view bytes = tail.bytes;
  const std::size_t leadIn = tail.startCut ? std::min(bytes.size(), SecretStream::kLeadIn) : 0;
  SecretStream stream(secrets_);
  stream.skip(bytes.substr(0, leadIn));
  std::string text = stream.add(bytes.substr(leadIn));
  text += stream.finish();
  return filledLines(text);
}

std::vector<std::string> LastOutput::lines() const {
  constexpr std::ptrdiff_t kMostLines = 20;
  std::vector<std::string> all;
  for (const auto& [stream, tail] : tails_) {
    const std::vector<std::string> own = linesOf(tail);
    all.insert(all.end(), own.end() - std::min(std::ssize(own), kMostLines), own.end());
  }
  return all;
}

std::vector<OutputLine> LastOutput::lastWords() const {
  // On a busy machine, one stream's reader can be so much behind the other's.
  constexpr Time kOrderUnknownWithin = wire::kSecond;
  Time end = 0;
  for (const auto& [stream, tail] : tails_) end = std::max(end, tail.time);
  std::vector<OutputLine> words;
  for (const auto& [stream, tail] : tails_) {
    const std::vector<std::string> own = linesOf(tail);
    if (own.empty() || tail.time < end - kOrderUnknownWithin) continue;
    words.insert(tail.time == end ? words.end() : words.begin(),
                 {stream, own.back(), filledLines(tail.bytes).back()});
  }
  return words;
}

}  // namespace gpuline::host
