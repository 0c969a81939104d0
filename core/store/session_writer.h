#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

#include "core/io/files.h"
#include "core/model/event_sink.h"
#include "core/store/session.h"

namespace gpuline {

struct WriterOptions {
  /// Replace an existing file. Otherwise, or if it is being recorded, that is an Error, and it is left alone.
  bool replace = false;
  /// Receives each committed transaction, for a Replica to apply.
  std::function<void(std::string_view transaction)> onCommit;
  /// Told, as a sentence, when the file is removed, replaced or overwritten. What can be is rescued to a new
  /// `path`.
  std::function<void(const std::string& message)> onMishap;
  /// Nobody reads the file until it is finished, so it names no writer and no time, and the same events give
  /// the same bytes.
  bool draft = false;
  /// How messages name the file, if not by its path.
  std::string label;
  /// Makes a flight recorder: commits delete the blocks that ended more than this long before the newest
  /// event, and output that much older than the newest. A finished file or copy holds no such event at all.
  std::optional<Time> keepLast;
};

/// Writes a session file. Destroyed without `finish`, it leaves what a killed collector leaves: a file that
/// opens, holds everything up to the last commit, and says that it was interrupted.
class SessionWriter : public EventSink {
 public:
  /// Past so many, events are written out and must be read back for sealing.
  static constexpr std::size_t kMostBufferedEvents = 1 << 20;

  /// Creates the file, which opens from this moment on. Throws an Error that names the cause if it cannot.
  static std::unique_ptr<SessionWriter> create(const std::filesystem::path& path,
                                               const WriterOptions& options = {});
  /// A session with no name on disk, which vanishes with its last reader.
  static std::unique_ptr<SessionWriter> createTemporary(std::size_t mostBuffered = kMostBufferedEvents);

  /// Seals everything, drops what was under way, and marks the file as whole. Nothing may be added
  /// afterwards.
  /// `meanwhile` is called now and then, and may throw Cancelled. Throws an Error if the file is out of
  /// reach.
  virtual void finish(const std::function<void()>& meanwhile) = 0;
  void finish() {
    finish([] {});
  }
  /// Writes a finished session of all that was added so far, with what was under way at the last commit.
  /// Writing may go on afterwards, and even in `meanwhile`. Throws an Error that names the cause.
  virtual void saveCopy(
      const std::filesystem::path& path, bool replace, const std::function<void()>& meanwhile = [] {}) = 0;
  /// Where the file is now: the writer follows it when it is renamed. Empty for a temporary session.
  virtual std::filesystem::path path() = 0;
  /// After `finish`: the file, for reading.
  virtual std::shared_ptr<Part> part() = 0;
  /// After `finish`: the file as a session of its own.
  SessionPtr session() { return std::make_shared<Session>(std::vector{part()}); }
};

/// Gives a finished draft its name, unless a running recorder has that. Throws an Error that names the cause.
void publishSession(PendingOutput& output);

}  // namespace gpuline
