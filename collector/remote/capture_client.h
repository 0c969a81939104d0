#pragma once

#include <chrono>
#include <optional>

#include "collector/remote/client.h"
#include "collector/remote/fetched_files.h"
#include "collector/remote/input_link.h"
#include "collector/remote/protocol.h"

namespace gpuline::remote {

void tell(const std::string& message);

/// Our side of one remote capture, over one link after another.
class CaptureClient {
 public:
  enum class Outcome : std::uint8_t {
    Unreached,   ///< The link ended before any greeting.
    OtherAgent,  ///< The greeting is not our agent's.
    Dropped,
    Fetched,
  };

  CaptureClient(const RemoteJob& job, Caller& caller);

  /// Throws an Error if the agent refuses, the files cannot be kept, or the user leaves.
  Outcome follow(Link& link);
  /// Between links: heeds the user, and keeps what is meant for the recorder.
  void pause(std::chrono::milliseconds length);

  const std::string& id() const { return id_; }
  /// Whether a capture of this id may be there.
  bool mayExist() const { return mayExist_; }
  const std::string& greeting() const { return greeting_; }

  /// Waits until our readers have taken the output that has arrived, or for a signal.
  void flushOutput();
  /// Does that after Outcome::Fetched, and reports output that was lost.
  RemoteResult finish();

 private:
  void await(const Link* link, int milliseconds);
  bool outputWaits();
  void takeSignal(UserSignal signal);
  void requestStop(UserSignal::Meaning meaning);
  void takeInput();
  void speak(Link& link);
  void startFollowing(const std::string& id);
  bool takeGreeting(std::string& received);
  void ask(Link& link);
  void takeFrame(const FeedFrame& frame);
  void takeFeed(std::string_view bytes);

  const RemoteJob& job_;
  Caller& caller_;
  Viewer& viewer_;
  std::string id_;
  std::string greeting_;
  bool mayExist_ = false;
  bool acknowledged_ = false;
  bool following_ = false;
  bool ended_ = false;
  bool left_ = false;
  bool readsInput_;
  InputSender input_;
  std::string lastReport_;
  std::chrono::steady_clock::time_point lastReportAt_;
  int stops_ = 0;
  std::string lastStop_;  ///< The frame.
  std::string forRecorder_;
  FeedDecoder feed_;
  std::uint64_t position_ = 0;
  bool feedHasGap_ = false;
  bool gapTold_ = false;
  std::optional<FetchedFiles> files_;
  RemoteResult result_;
};

}  // namespace gpuline::remote
