#include "collector/remote/linux/agent.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>

#include <chrono>
#include <climits>
#include <set>

#include "collector/host/system/proc.h"
#include "collector/remote/linux/daemon.h"
#include "collector/remote/linux/read_available.h"
#include "collector/remote/linux/spool.h"
#include "collector/remote/protocol.h"
#include "core/model/error.h"
#include "core/model/text.h"

namespace gpuline::remote {
namespace {

struct ClientGone {};

/// What a client whose reader is slow holds in memory.
constexpr std::uint64_t kMostUnconsumed = 8 << 20;

class Agent {
 public:
  explicit Agent(const host::InheritedSignals& signals) : signals_(signals) {}

  void run() {
    while (!capture_) listen(-1);
    std::optional<int> status;
    for (bool ended = false;;) {
      while (position_ > consumed_ + kMostUnconsumed) wait(500);
      const SpoolBytes next = readSpool(capture_->spool(), position_);
      if (next.position != position_) say(Message::Skipped, std::to_string(next.position));
      if (!next.bytes.empty()) say(Message::Feed, next.bytes);
      position_ = next.position + next.bytes.size();
      if (ended && next.bytes.empty()) break;
      if (next.bytes.empty()) {
        // In this order: the daemon notes the status before it goes.
        ended = !capture_->openCommands();
        status = capture_->status();
        ended = ended || status;
      }
      wait(next.bytes.empty() && !ended ? 40 : 0);
    }
    sendFiles();
    say(Message::Ended, status ? std::to_string(*status) : "");
    while (!received_) listen(-1);
    // Without a status the recorder may have outlived its daemon, and still be writing.
    std::error_code ignored;
    if (status) std::filesystem::remove_all(capture_->path(), ignored);
  }

 private:
  void say(Message message, std::string_view payload = {}) {
    if (!host::writeAll(STDOUT_FILENO, encode(message, payload))) throw ClientGone();
    lastSaid_ = std::chrono::steady_clock::now();
  }

  void wait(int milliseconds) {
    if (std::chrono::steady_clock::now() - lastSaid_ > std::chrono::seconds(2)) say(Message::Alive);
    listen(milliseconds);
  }

  void listen(int milliseconds) {
    pollfd input{STDIN_FILENO, POLLIN, 0};
    if (poll(&input, 1, milliseconds) != 1) return;
    const auto bytes = readAvailable(STDIN_FILENO);
    if (!bytes) throw ClientGone();
    decoder_.append(*bytes);
    while (const auto frame = decoder_.next()) {
      if (messageOf(*frame) == Message::Start) {
        start(StartRequest::parse(frame->payload));
      } else if (messageOf(*frame) == Message::Follow) {
        follow(splitWords(frame->payload));
      } else if (messageOf(*frame) == Message::Received) {
        received_ = true;
      } else if (capture_) {
        if (messageOf(*frame) == Message::Consumed) consumed_ = numberIn(frame->payload).value_or(0);
        passToDaemon(*frame);
      }
    }
  }

  void start(const StartRequest& request) {
    const CaptureFolder folder(request.id);
    if (const wire::UniqueFd commands = folder.create())
      startDaemon(folder, commands.get(), request, signals_);
  }

  void follow(const std::vector<std::string>& words) {
    const std::vector<std::string> ids = CaptureFolder::all();
    const std::string id = words.at(0) == kLastCapture && !ids.empty() ? ids.back() : words.at(0);
    if (std::find(ids.begin(), ids.end(), id) == ids.end()) {
      throw Error(fmt::format("There is no capture \"{}\". {}", printable(id),
                              ids.empty() ? "None is waiting: a capture is removed once it is fetched."
                                          : fmt::format("These are waiting: {}.", fmt::join(ids, ", "))));
    }
    const CaptureFolder& folder = capture_.emplace(id);
    if (!folder.status() && !folder.host().empty() && folder.host() != host::hostName()) {
      throw Error(fmt::format("The capture {} was started on {}, and this is {}. Give that host to --host.",
                              id, folder.host(), host::hostName()));
    }
    position_ = numberIn(words.at(1)).value_or(0);
    say(Message::Following, id);
  }

  /// Each write is small enough to be atomic, so that an agent's death leaves no half frame in the pipe.
  void passToDaemon(const FeedFrame& frame) const {
    const std::string bytes = encodeFrame(frame.message, frame.payload);
    if (bytes.size() <= PIPE_BUF) host::writeAll(capture_->openCommands().get(), bytes);
  }

  void sendFiles() {
    const std::set<std::filesystem::path> files(std::filesystem::directory_iterator(capture_->files()), {});
    for (const std::filesystem::path& path : files) {
      if (!path.filename().native().starts_with(kRemoteStem)) continue;
      const wire::UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
      std::uintmax_t left = std::filesystem::file_size(path);
      say(Message::File, joinWords(std::vector<std::string>{path.filename(), std::to_string(left)}));
      while (left > 0) {
        const auto bytes = readAvailable(file.get());
        if (!bytes) host::throwSystemError("read " + path.string());
        const std::string_view content = std::string_view(*bytes).substr(0, left);
        say(Message::Content, content);
        left -= content.size();
      }
    }
  }

  host::InheritedSignals signals_;
  std::optional<CaptureFolder> capture_;
  FeedDecoder decoder_;
  std::uint64_t position_ = 0;
  std::uint64_t consumed_ = 0;
  bool received_ = false;
  std::chrono::steady_clock::time_point lastSaid_;
};

}  // namespace

int runAgent() {
  host::InheritedSignals signals;
  const sigset_t brokenPipe = host::setOf(SIGPIPE);
  sigprocmask(SIG_BLOCK, &brokenPipe, &signals.mask);
  host::writeAll(STDOUT_FILENO, fmt::format("\n{}{}\n", kGreetingMark, agentGreeting()));
  try {
    Agent(signals).run();
    return 0;
  } catch (const ClientGone&) {
    return 0;
  } catch (const std::exception& error) {
    host::writeAll(STDOUT_FILENO, encode(Message::Refused, error.what()));
    return 1;
  }
}

}  // namespace gpuline::remote
