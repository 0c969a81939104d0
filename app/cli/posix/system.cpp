#include "app/cli/system.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "core/model/error.h"
#include "core/model/text.h"
#include "core/platform/posix/process.h"

namespace gpuline::cli {
namespace {

constexpr int kCancellingSignals[] = {SIGINT, SIGTERM, SIGHUP};
volatile std::sig_atomic_t caughtSignal = 0;

std::array<struct sigaction, NSIG> earlierActions;

/// A second signal kills at once. A terminal that closes sends two SIGHUPs, which is not insisting.
void noteCancellation(int signal) {
  caughtSignal = signal;
  if (signal != SIGHUP) sigaction(signal, &earlierActions[signal], nullptr);
}

}  // namespace

void prepareTerminal() {}  // It is the user's to set up.

bool isTerminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

std::size_t terminalColumns(std::FILE* stream) {
  winsize size{};
  return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void catchCancellation(bool on) {
  // No SA_RESTART, so that a read from a silent pipe ends too.
  struct sigaction action = {};
  action.sa_handler = noteCancellation;
  for (const int signal : kCancellingSignals) {
    struct sigaction& earlier = earlierActions.at(signal);
    if (on) sigaction(signal, nullptr, &earlier);
    if (earlier.sa_handler != SIG_IGN) sigaction(signal, on ? &action : &earlier, nullptr);
  }
}

int cancellingSignal() { return caughtSignal; }

std::vector<std::string> withWildcardsExpanded(const std::vector<std::string>& words) { return words; }

bool hasDisplay() {
  for (const char* variable : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return true;
  }
  return false;
}

void becomeProgram(const std::filesystem::path& program, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), program.string());
  const std::vector<char*> pointers = nullTerminated(arguments);
  execv(program.c_str(), pointers.data());
  const std::string cause = std::strerror(errno);
  throw Error("Cannot start " + printable(program.string()) + ": " + cause + ".");
}

}  // namespace gpuline::cli
