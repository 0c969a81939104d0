#include "app/cli/terminal.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "app/cli/system.h"
#include "core/export/privacy.h"
#include "core/load/load.h"
#include "core/model/error.h"
#include "core/report/render/renderers.h"
#include "core/report/trouble.h"

namespace gpuline::cli {
namespace {

int progressesAlive = 0;

}  // namespace

std::size_t textWidth(std::FILE* stream) {
  const std::size_t columns = terminalColumns(stream);
  return columns == 0 ? report::kWidthWithoutTerminal : std::clamp<std::size_t>(columns - 1, 60, 200);
}

void printResult(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error(std::string("Cannot write to standard output: ") + std::strerror(errno) + ".");
  }
}

TerminalProgress::TerminalProgress(std::string verb)
    : verb_(std::move(verb)), nextDraw_(std::chrono::steady_clock::now() + std::chrono::milliseconds(500)) {
  if (progressesAlive++ == 0) catchCancellation(true);
}

TerminalProgress::~TerminalProgress() {
  if (--progressesAlive == 0) catchCancellation(false);
  if (drawn_) std::fputs("\r\x1b[K", stderr);
}

Progress TerminalProgress::callback() {
  return [this](double share) {
    if (cancellingSignal() != 0) throw Cancelled();
    const auto now = std::chrono::steady_clock::now();
    if (now < nextDraw_) return;
    nextDraw_ = now + std::chrono::milliseconds(100);
    if (!isTerminal(stderr)) return;
    const std::string done = share < 0 ? "…" : " " + std::to_string(static_cast<int>(share * 100)) + "%";
    std::fprintf(stderr, "\r%s%s  (Ctrl-C cancels)\x1b[K", verb_.c_str(), done.c_str());
    drawn_ = true;
  };
}

SessionPtr loadArguments(const std::vector<std::string>& files) {
  TerminalProgress progress("Reading");
  const std::vector<std::filesystem::path> paths(files.begin(), files.end());
  if (canBeReadAgain(paths)) return withoutSecrets(loadSession(paths, progress.callback()));
  // The command starts again if another input turns out to be damaged, and a pipe can be read only once.
  static std::map<std::vector<std::string>, SessionPtr> piped;
  SessionPtr& session = piped[files];
  if (!session) session = withoutSecrets(loadSession(paths, progress.callback()));
  return session;
}

void checkWholeFiles(const Session& session) {
  TerminalProgress progress("Checking");
  checkForDamage(session, progress.callback());
}

void warnIfPartial(const Session& session) {
  std::fputs(partialWarning(session, textWidth(stderr)).c_str(), stderr);
}

}  // namespace gpuline::cli
