#pragma once

#include <deque>

#include "collector/host/launch/last_output.h"
#include "collector/host/launch/redacting_sink.h"

namespace gpuline::host {

/// Keeps the program's output in the session: of a very long one, the beginning and the end.
class ConsoleLog {
 public:
  ConsoleLog(RedactingSink& sink, const Secrets& secrets) : sink_(sink), last_(secrets) {}

  /// After `missedBytes`, the chunk is the lead-in to what follows, and counts as missed too.
  void add(ConsoleChunk chunk, std::int64_t missedBytes);
  /// Of `bytes` that are yet to be added, counts as skipped and returns how many need not be read.
  std::int64_t skipAhead(std::int64_t bytes);
  /// Stores what was held back.
  void finish();

  LastOutput& last() { return last_; }

 private:
  struct Piece {
    ConsoleChunk chunk;
    bool leadIn;
  };

  void store(const Piece& piece);
  void skip(const ConsoleChunk& chunk);

  RedactingSink& sink_;
  LastOutput last_;
  std::int64_t bytesSeen_ = 0;
  std::deque<Piece> heldBack_;
  std::size_t heldBytes_ = 0;
  std::map<ConsoleStream, std::string> leadIns_;  // The end of what was skipped; not counted yet.
};

}  // namespace gpuline::host
