#include "core/model/privacy/secret_stream.h"

#include <tuple>
#include <utility>

#include "core/model/privacy/credentials.h"
#include "core/model/privacy/secret_search.h"
#include "core/model/privacy/secret_shapes.h"

namespace gpuline {
namespace {

/// So much of a secret's start gives nothing away.
constexpr std::size_t kHarmlessStart = 3;
/// A program that died after writing so much of a secret has written too much of it.
constexpr std::size_t kTellingStart = 6;
/// Of a line, so much that has been given out is searched again with what follows it.
constexpr std::size_t kLookBehind = 256;
constexpr std::size_t kMostHeld = 16 << 10;
/// A key may be cut short, and other lines may come between its own.
constexpr int kMostLinesBetweenKeyLines = 8;

bool endsLine(char c) { return c == '\n' || c == '\r'; }
bool isBase64(char c) { return isAlphanumeric(c) || c == '+' || c == '/' || c == '='; }
std::size_t indentOf(std::string_view line) { return std::min(line.find_first_not_of(" -"), line.size()); }

/// A logger may have put anything before each line of a key.
std::vector<SecretSpan> keyPartsIn(std::string_view line, bool afterKeyLine) {
  constexpr std::size_t kShortestPart = 16;
  std::vector<SecretSpan> parts;
  for (std::size_t start = 0, end = 0; start < line.size(); start = end + 1) {
    for (end = start; end < line.size() && isBase64(line[end]);) ++end;
    const bool lastPart = end == line.size() && end > start && (afterKeyLine || line.back() == '=');
    if (end - start >= kShortestPart || lastPart) parts.push_back({start, end, true});
  }
  return parts;
}

}  // namespace

std::vector<SecretSpan> SecretStream::Context::secretsIn(std::string_view line) const {
  if (line.empty()) return {};
  if (inLongSecret) return {{0, line.size(), true}};
  if (const std::size_t first = line.find_first_not_of(' ');
      blockIndent && first > *blockIndent && first != std::string_view::npos)
    return {{first, line.size(), true}};
  // A shell's trace shows commands.
  const std::size_t afterPluses = std::min(line.find_first_not_of('+'), line.size());
  const bool traced = afterPluses > 0 && line.substr(afterPluses).starts_with(' ');
  std::vector<SecretSpan> spans = findSecrets(line, traced ? TextKind::Command : TextKind::Output);
  if (keyLinesLeft > 0) {
    for (const SecretSpan& part : keyPartsIn(line, afterKeyLine)) spans.push_back(part);
  }
  return spans;
}

std::size_t SecretStream::Context::startOfPartial(std::string_view line) const {
  // It may be one if it would be with a random rest, which also ends the password of a URL.
  const std::string completed = std::string(line) + "Zq7Xk9Wv3Jz5Qx8Kp2Vb6Zt4Xr1@host";
  std::size_t start = line.size();
  for (const SecretSpan& span : secretsIn(completed)) {
    if (span.end >= line.size()) start = std::min(start, span.start);
  }
  return start;
}

void SecretStream::Context::pass(std::string_view line) {
  inLongSecret = false;
  if (line.empty()) return;
  if (keyLinesLeft > 0) {
    const std::vector<SecretSpan> parts = keyPartsIn(line, false);
    afterKeyLine = !parts.empty();
    keyLinesLeft = afterKeyLine ? kMostLinesBetweenKeyLines : keyLinesLeft - 1;
    if (line.find("-----END ") != std::string_view::npos) keyLinesLeft = 0;
  }
  if (leavesPrivateKeyOpen(line)) {
    keyLinesLeft = kMostLinesBetweenKeyLines;
    afterKeyLine = true;
  }

  if (blockIndent && line.find_first_not_of(' ') > *blockIndent) return;
  blockIndent.reset();
  if (!line.ends_with('|') && !line.ends_with('>') && !line.ends_with("|-") && !line.ends_with(">-")) return;
  const std::string block = std::string(line) + '\n' + std::string(indentOf(line) + 1, ' ') + "value";
  for (const SecretSpan& span : findSecrets(block, TextKind::Output)) {
    if (span.start > line.size()) blockIndent = indentOf(line);
  }
}

std::string SecretStream::add(std::string_view bytes) {
  text_ += bytes;
  return release(false);
}

std::size_t SecretStream::skip(std::string_view leadIn) {
  const std::size_t heldBefore = text_.size() - released_;
  add(leadIn);
  return heldBefore + leadIn.size() - (text_.size() - released_);
}

std::string SecretStream::release(bool last) {
  const std::string_view text = text_;
  std::vector<SecretSpan> spans = secrets_.findLearnt(text, TextKind::Output);
  std::size_t cut = secrets_.startOfLearnt(text);
  // An end that lies within a whole secret is hidden with that one.
  if (std::any_of(spans.begin(), spans.end(),
                  [&](const SecretSpan& span) { return span.start < cut && span.end == text.size(); }))
    cut = text.size();
  if (last && text.size() - cut >= kTellingStart) spans.push_back({cut, text.size(), true});
  if (last) cut = text.size();

  std::size_t keepFrom = 0;
  Context context = context_;
  pauseMayRelease_ = true;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    for (end = start; end < text.size() && !endsLine(text[end]);) ++end;
    const std::string_view line = text.substr(start, end - start);
    for (const SecretSpan& span : context.secretsIn(line))
      spans.push_back({start + span.start, start + span.end, span.certain});
    if (last && end == text.size()) {
      const std::size_t partial = start + context.startOfPartial(line);
      if (end - partial >= kTellingStart) spans.push_back({partial, end, true});
    }
    if (end < text.size()) {
      context.pass(line);
      if (end < cut) std::tie(context_, keepFrom) = std::pair(context, end + 1);
    } else if (const std::size_t partial = last ? end : start + context.startOfPartial(line);
               end - partial > kMostHeld || context.inLongSecret) {
      spans.push_back({partial, end, true});
      if (context.inLongSecret) released_ = end;  // Its placeholder has been given out.
      context.pass(line);
      context_ = context;
      context_.inLongSecret = true;
      keepFrom = cut = end;
    } else if (partial < end) {
      cut = std::min(cut, partial);
      pauseMayRelease_ = false;
    }
  }

  std::string result = withSpansHidden(text.substr(0, cut), std::move(spans), std::min(released_, cut));
  released_ = std::max(released_, cut);
  keepFrom = std::max(keepFrom, cut - std::min(cut, kLookBehind));
  text_.erase(0, keepFrom);
  released_ -= keepFrom;
  return result;
}

std::string SecretStream::pause() {
  if (!pauseMayRelease_ || text_.size() - secrets_.startOfLearnt(text_) > kHarmlessStart) return {};
  return text_.substr(std::exchange(released_, text_.size()));
}

std::string SecretStream::finish() {
  std::string rest = release(true);
  context_ = {};
  text_.clear();
  released_ = 0;
  return rest;
}

}  // namespace gpuline
