#include "collector/remote/capture_client.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <random>
#include <utility>

#include "collector/host/system/exit_status.h"
#include "core/model/error.h"
#include "core/model/text.h"
#include "core/record/option_values.h"

namespace gpuline::remote {
namespace {

using Clock = std::chrono::steady_clock;

/// The agent speaks every two seconds.
constexpr std::chrono::seconds kLongestSilence(45);

/// For `record` on the host.
std::vector<std::string> recorderArguments(const RecordSpec& spec) {
  std::vector<std::string> words = flagWords(valuesOf(spec, {RecordOption::Use::Recorder}));
  for (std::string& word : flagWords(valuesOf(spec, recordOption(&RecordSpec::invocationId))))
    words.push_back(std::move(word));
  words.emplace_back("--");
  words.insert(words.end(), spec.command.begin(), spec.command.end());
  return words;
}

}  // namespace

void tell(const std::string& message) { writeError("gpuline: " + message + "\n"); }

CaptureClient::CaptureClient(const RemoteJob& job, Caller& caller)
    : job_(job),
      caller_(caller),
      viewer_(caller.viewer()),
      id_(job.spec.resume.empty() ? fmt::format("{}-{:08x}", job.stem, std::random_device()())
                                  : job.spec.resume),
      readsInput_(!viewer_.connected()) {}

CaptureClient::Outcome CaptureClient::follow(Link& link) {
  greeting_.clear();
  following_ = false;
  FeedDecoder frames;
  std::string beforeGreeting;
  // Before the greeting there is no limit: ssh may be waiting for a password.
  for (auto heard = Clock::now();
       link.open() && (greeting_.empty() || Clock::now() - heard < kLongestSilence);) {
    await(&link, 500);
    if (following_ && !ended_) speak(link);
    std::string bytes = link.exchange();
    if (bytes.empty()) continue;
    if (greeting_.empty()) {
      beforeGreeting += bytes;
      if (!takeGreeting(beforeGreeting)) continue;
      if (greeting_ != agentGreeting()) return Outcome::OtherAgent;
      bytes = beforeGreeting;
      ask(link);
    }
    frames.append(bytes);
    while (const auto frame = frames.next()) {
      takeFrame(*frame);
      if (messageOf(*frame) == Message::Ended) link.send(encode(Message::Received));
    }
    heard = Clock::now();
  }
  following_ = false;
  files_.reset();
  return ended_ ? Outcome::Fetched : greeting_.empty() ? Outcome::Unreached : Outcome::Dropped;
}

void CaptureClient::pause(std::chrono::milliseconds length) {
  for (const auto end = Clock::now() + length; Clock::now() < end;) await(nullptr, 50);
}

void CaptureClient::speak(Link& link) {
  std::uint64_t consumed = position_;
  std::string report;
  for (const int number : {1, 2}) {
    const OutputStream& stream = caller_.stream(number);
    consumed = std::min(consumed, stream.waitingFrom().value_or(position_));
    if (stream.error() != 0) report += encode(Message::Close, std::to_string(number));
  }
  report += encode(Message::Consumed, std::to_string(consumed));
  if (report != lastReport_ || Clock::now() - lastReportAt_ > std::chrono::seconds(1)) {
    link.send(lastReport_ = report);
    lastReportAt_ = Clock::now();
  }
  link.send(std::exchange(forRecorder_, {}));
  link.send(input_.takeFrames());
}

void CaptureClient::flushOutput() {
  ended_ = true;
  while (!left_ && outputWaits()) await(nullptr, 500);
}

RemoteResult CaptureClient::finish() {
  flushOutput();
  int failure = 0;
  for (const int number : {1, 2}) {
    const OutputStream& stream = caller_.stream(number);
    if (!stream.lostOutput()) continue;
    failure = stream.error() == EPIPE ? -kLinuxBrokenPipe : host::kStatusOwnFailure;
    if (stream.error() == EPIPE) continue;
    tell(fmt::format(
        "output-failed: The program's output could not be written here: {}. The session has its copy.",
        std::strerror(stream.error())));
  }
  if (result_.status == 0) result_.status = left_ ? host::kStatusOwnFailure : failure;
  return result_;
}

void CaptureClient::await(const Link* link, int milliseconds) {
  if (caller_.await(link, readsInput_ && following_ && !ended_ && input_.wantsMore(), milliseconds))
    takeInput();
  while (const auto signal = caller_.nextSignal()) takeSignal(*signal);
  const bool hadViewer = viewer_.connected();
  for (const FeedFrame& frame : viewer_.exchange()) {
    if (frame.message == FeedMessage::Stop) {
      if (!ended_) requestStop(UserSignal::Meaning::Stop);
    } else if (frame.message == FeedMessage::Input) {
      input_.add(frame.payload);
    } else if (frame.message == FeedMessage::EndOfInput) {
      input_.end();
    } else if (frame.message == FeedMessage::Control && frame.payload.starts_with("save ")) {
      // The viewer's path means nothing there. Saved beside the session, the copy is fetched with it.
      forRecorder_ += encodeFrame(frame.message, "save");
    } else {
      // A replay makes up for any gap before it.
      if (frame.message == FeedMessage::Control && frame.payload.starts_with(kReplayRequest))
        feedHasGap_ = false;
      forRecorder_ += encodeFrame(frame.message, frame.payload);
    }
  }
  if (hadViewer && !viewer_.connected()) input_.end();
}

bool CaptureClient::outputWaits() {
  return caller_.stream(1).waitingFrom() || caller_.stream(2).waitingFrom();
}

void CaptureClient::takeSignal(UserSignal signal) {
  if (signal.meaning == UserSignal::Meaning::ForProgram) {
    forRecorder_ += encode(Message::Signal, std::to_string(signal.number));
  } else if (ended_) {
    left_ = outputWaits();
  } else {
    requestStop(signal.meaning);
  }
}

void CaptureClient::requestStop(UserSignal::Meaning meaning) {
  if (!following_ || meaning == UserSignal::Meaning::Leave || ++stops_ > 2) {
    left_ = true;
    throw Error("Interrupted.");
  }
  if (stops_ == 1 && meaning == UserSignal::Meaning::Interrupt) {
    forRecorder_ += encode(Message::Signal, std::to_string(kLinuxInterrupt));
    return caller_.leaveInterruptToProgram();
  }
  lastStop_ = encodeFrame(FeedMessage::Stop, stops_ > 1 ? kStopByKilling : "");
  forRecorder_ += lastStop_;
}

void CaptureClient::takeInput() {
  const auto bytes = caller_.readInput();
  bytes ? input_.add(*bytes) : input_.end();
}

bool CaptureClient::takeGreeting(std::string& received) {
  const std::size_t mark = received.find(kGreetingMark);
  const std::size_t end = received.find('\n', mark);
  if (end == std::string::npos) {
    constexpr std::size_t kLongestLine = 1000;
    received.erase(0, received.size() - std::min(received.size(), kLongestLine));
    return false;
  }
  greeting_ = received.substr(mark + kGreetingMark.size(), end - mark - kGreetingMark.size());
  received.erase(0, end + 1);
  return true;
}

void CaptureClient::ask(Link& link) {
  if (job_.spec.resume.empty() && !acknowledged_) {
    StartRequest request{id_,
                         viewer_.connected(),
                         caller_.stream(1).destination(),
                         caller_.stream(2).destination(),
                         caller_.errorsGoWithOutput(),
                         recorderArguments(job_.spec)};
    if (job_.spec.quiet && !request.terminal) request.arguments.insert(request.arguments.begin(), "--quiet");
    link.send(encode(Message::Start, request.payload()));
  }
  link.send(encode(Message::Follow, joinWords(std::vector{id_, std::to_string(position_)})));
  mayExist_ = true;
}

void CaptureClient::startFollowing(const std::string& id) {
  if (!isPlainName(id)) throw Error("The remote gpuline sent an id that cannot be one.");
  id_ = id;
  following_ = true;
  input_.startOver();
  lastReport_.clear();
  // The signal that asked for a stop may have ended ssh too, before that was sent.
  if (!lastStop_.empty()) forRecorder_ = lastStop_;
  if (std::exchange(acknowledged_, true)) {
    tell("Connected again.");
  } else if (!job_.spec.quiet) {
    tell(fmt::format("Following the capture {} on {}.", id_, printable(job_.spec.host)));
  }
  files_.emplace(
      job_.output.empty() ? std::filesystem::path(id_.substr(0, id_.rfind('-')) + ".gpuline") : job_.output,
      job_.spec.force && !job_.output.empty());
}

void CaptureClient::takeFrame(const FeedFrame& frame) {
  switch (messageOf(frame)) {
    case Message::Following:
      return startFollowing(frame.payload);
    case Message::Refused:
      mayExist_ = following_;
      throw Error(fmt::format("On {}: {}", printable(job_.spec.host), printable(frame.payload)));
    case Message::Feed:
      return takeFeed(frame.payload);
    case Message::Skipped:
      // A capture that is picked up starts after what the first client had taken.
      if ((position_ != 0 || job_.spec.resume.empty()) && !std::exchange(gapTold_, true))
        tell(
            "The capture's folder there could not be written for a time, so output may be missing here. "
            "Check that its disk has room.");
      position_ = numberIn(frame.payload).value();
      feed_ = {};
      feedHasGap_ = true;
      return;
    case Message::File: {
      const std::vector<std::string> words = splitWords(frame.payload);
      return files_.value().begin(words.at(0), numberIn(words.at(1)).value());
    }
    case Message::Content:
      return files_.value().append(frame.payload);
    case Message::Ended:
      result_ = {statusIn(frame.payload).value_or(host::kStatusOwnFailure), files_.value().publish()};
      ended_ = true;
      if (frame.payload.empty())
        tell(
            "The capture's processes there were killed, or the host restarted. This is what they had "
            "written.");
      return;
    default:
      return;
  }
}

void CaptureClient::takeFeed(std::string_view bytes) {
  const std::uint64_t start = std::exchange(position_, position_ + bytes.size());
  feed_.append(bytes);
  while (auto frame = feed_.next()) {
    if (messageOf(*frame) == Message::Output || messageOf(*frame) == Message::Errors) {
      caller_.stream(messageOf(*frame) == Message::Output ? 1 : 2).add(start, std::move(frame->payload));
    } else if (messageOf(*frame) == Message::InputTaken) {
      input_.acknowledge(frame->payload);
    } else if (messageOf(*frame) == Message::InputClosed) {
      // Whoever writes to us gets the SIGPIPE that it would have had from the program.
      if (std::exchange(readsInput_, false)) caller_.closeInput();
    } else if (messageOf(*frame) == Message::OutputStillOpen) {
      if (!job_.spec.quiet)
        tell(
            "The program has ended, but a process that it left still has its output open. Ctrl-C ends the "
            "wait.");
    } else if (!feedHasGap_ ||
               (frame->message != FeedMessage::Transaction && frame->message != FeedMessage::CaughtUp)) {
      // A replica needs every transaction from the first.
      viewer_.send(frame->message, frame->payload);
    }
  }
}

}  // namespace gpuline::remote
