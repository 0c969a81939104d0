#include <csignal>
#include <cstring>

#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "core/io/files.h"
#include "core/legacy/nvprof_flags.h"
#include "core/model/text.h"

#ifdef GPULINE_CAPTURE
#include "app/cli/record_output.h"
#include "app/cli/recording.h"
#endif

namespace gpuline::cli {
namespace {

namespace fs = std::filesystem;

/// To nvprof, %p is the program's process and not its own, so it is known only afterwards.
std::string nvprofFileName(std::string pattern, std::optional<std::int64_t> pid) {
  for (std::size_t at = pattern.find('%'); at != std::string::npos; at = pattern.find('%', at + 2)) {
    if (pid && pattern[at + 1] == 'p') {
      pattern.replace(at, 2, std::to_string(*pid));
      at -= 1;
    }
  }
#ifdef GPULINE_CAPTURE
  pattern = expandedName(pattern);
#endif
  return pattern;
}

/// Standard error, or what --log-file names.
class NvprofLog {
 public:
  NvprofLog(const nvprof::Request& request, std::optional<std::int64_t> pid) : quiet_(request.quiet) {
    if (request.logFile == "%1") stream_ = stdout;
    if (quiet_ || request.logFile.empty() || request.logFile == "%1" || request.logFile == "%2") return;
    name_ = nvprofFileName(request.logFile, pid);
    std::error_code ignored;
    for (const std::string& kept : {request.input, request.output}) {
      if (fs::equivalent(kept, name_, ignored))
        throw Error("--log-file names the profile itself. Choose another name.");
    }
    file_.reset(stream_ = std::fopen(name_.c_str(), "w"));
    if (!file_) fail();
  }

  void write(std::string_view text) {
    constexpr std::size_t kBuffered = 1 << 16;
    if (!quiet_) buffer_ += text;
    if (buffer_.size() > kBuffered) flush();
  }

  void flush() {
    if (std::fwrite(buffer_.data(), 1, buffer_.size(), stream_) != buffer_.size() ||
        std::fflush(stream_) != 0)
      fail();
    buffer_.clear();
  }

 private:
  [[noreturn]] void fail() const {
    throw Error("Cannot write " + (name_.empty() ? "the results" : quotedPath(name_)) + ": " +
                std::strerror(errno) + ".");
  }

  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  bool quiet_;
  std::string name_;
  std::unique_ptr<std::FILE, Close> file_;
  std::FILE* stream_ = stderr;
  std::string buffer_;
};

void printProfile(const nvprof::Request& request, const Session& session, std::optional<std::int64_t> pid) {
  NvprofLog log(request, pid);
  const nvprof::Output out = [&](std::string_view text) { log.write(text); };
  for (const std::string& warning : request.warnings) out("======== Warning: " + printable(warning) + '\n');
  if (request.printsResults && (pid || !request.report.live))
    nvprof::printReport(session, request.report, out);
  if (!request.output.empty()) {
    out("==" + std::to_string(pid.value_or(0)) +
        "== Generated result file: " + printable(absolutePath(request.output).string()) + '\n');
  }
  nvprof::printTrouble(session, request.report.live, out);
  log.flush();
}

int profileAsNvprof([[maybe_unused]] nvprof::Request request) {
#ifdef GPULINE_CAPTURE
  // A log that cannot be written is better found out before the run.
  if (request.logFile.find("%p") == std::string::npos) NvprofLog(request, std::nullopt).flush();
  const ScratchFolder scratch;
  RecordSpec& spec = request.record;
  spec.output = request.output.empty() ? (scratch.path() / "%p").string() : request.output;
  sigset_t mask;
  sigprocmask(SIG_SETMASK, nullptr, &mask);
  SessionPtr session;
  const int status = recordAndReport(spec, [&](const SessionPtr& recorded) { session = recorded; });
  if (!session) return status;
  // A long trace must be open to Ctrl-C.
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  const auto pid = session->processes().at(0).pid;
  if (request.output.find("%p") != std::string::npos) {
    const std::string name = nvprofFileName(request.output, pid);
    std::error_code error;
    if (spec.force || !fs::exists(name, error)) {
      fs::rename(spec.output, name, error);
      if (!error) spec.output = name;
    }
  }
  if (!request.output.empty()) request.output = spec.output;
  printProfile(request, *session, pid);
  return status;
#else
  throw Error(
      "This gpuline was built without CUDA's headers, so it cannot record. It can print a file, with -i.");
#endif
}

}  // namespace

int runNvprof(const std::vector<std::string>& words) {
  using enum nvprof::Request::Job;
  try {
    const nvprof::Request request = nvprof::parseArguments(words);
    if (request.job == Profile) return profileAsNvprof(request);
    if (request.job == Import) {
      const SessionPtr session = loadArguments({request.input});
      checkWholeFiles(*session);
      printProfile(request, *session, std::nullopt);
    }
    if (request.job == Help) printResult(nvprof::helpText());
    if (request.job == Version) printResult("nvprof: gpuline " GPULINE_VERSION "\n");
    if (request.job == QueryMetrics || request.job == QueryEvents)
      printResult(nvprof::counterCatalogue(request.job == QueryEvents));
    return 0;
  } catch (const nvprof::WrongUsage& error) {
    std::fprintf(stderr, "======== Error: %s\n======== Use \"nvprof --help\" to get more information.\n",
                 error.what());
    return kStatusWrongUsage;
  }
}

}  // namespace gpuline::cli
