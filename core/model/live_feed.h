#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpuline {

/// What `gpuline record --live SOCKET` and the viewer that listens there say to each other.
enum class FeedMessage : std::uint8_t {
  // From the recorder.
  Transaction = 1,    ///< For Replica::apply.
  Failure = 2,        ///< The recorder's own failure, as text for the user. There may be no session.
  Finished = 3,       ///< The file is closed. The payload is the exit status of `record`, in decimal.
  ControlAnswer = 4,  ///< What came of a Control, as text for the user.
  Moved = 5,          ///< The new path of the session's file.
  Mishap = 6,         ///< The file was removed or overwritten, as text for the user. The program runs on.
  Remedy = 7,         ///< For the Failure that follows: a byte with a Fix's setting, then its value.
  CaughtUp = 8,       ///< The last of a replay has been sent. The payload is a RecordingState.
  // From the viewer.
  Stop = 16,   ///< End the program and keep the recording. A second Stop kills at once.
  Input = 17,  ///< Bytes for the program's standard input.
  EndOfInput = 18,
  Control = 19,  ///< A request of core/model/capture_windows.h.
  Detach = 24,   ///< The viewer goes, and one may come back, so the program's input stays open.
};

/// The payload of a Stop that counts as the second. Two frames could arrive apart, and the first take effect.
inline constexpr std::string_view kStopByKilling = "kill";

/// A Control request, from a viewer that has attached late: send all that the session holds, among the new
/// transactions. A space and a number follow, which tell this replay from any earlier one.
inline constexpr std::string_view kReplayRequest = "replay ";

/// What a viewer that has attached late cannot tell from the session.
struct RecordingState {
  std::uint32_t replay = 0;
  std::int64_t seconds = 0;  ///< Since the program started.
  bool paused = false;
  bool takesTyping = false;

  std::string encode() const;
  static RecordingState decode(std::string_view payload);
};

/// The window hands each NAME=VALUE of --env to the recorder in a variable with this name and a number from
/// 1, since all users of a machine can read a process's arguments.
inline constexpr const char* kHandedVariable = "GPULINE_ENV_";

struct FeedFrame {
  FeedMessage message = FeedMessage::Transaction;
  std::string payload;
};

std::string encodeFrame(FeedMessage message, std::string_view payload = {});

/// Cuts a byte stream, taken in pieces of any size, into frames.
class FeedDecoder {
 public:
  void append(std::string_view bytes);
  /// The next whole frame. Throws Error if the stream is not a feed.
  std::optional<FeedFrame> next();

 private:
  std::string buffer_;
  std::size_t consumed_ = 0;
};

}  // namespace gpuline
