#pragma once

#include <map>

#include "core/model/event_sink.h"
#include "core/model/privacy/secrets.h"

namespace gpuline::host {

struct OutputLine {
  ConsoleStream stream;
  std::string text;       ///< To quote.
  std::string asWritten;  ///< To recognise: what looks secret may be part of an error's usual words.
};

/// The end of the program's output, for diagnoses to read and quote. Secrets are hidden in each stream as a
/// whole, since a line may hold a part of one that does not look secret by itself.
class LastOutput {
 public:
  explicit LastOutput(const Secrets& secrets) : secrets_(secrets) {}

  void add(const ConsoleChunk& chunk);
  /// After a gap, of which `leadIn` is the end.
  void restart(const ConsoleChunk& leadIn) { tails_[leadIn.stream] = {leadIn.bytes, true, leadIn.time}; }
  /// The stream went on unread at that time, so what it said before was not its end.
  void forget(ConsoleStream stream, Time time) { tails_[stream] = {.time = time}; }

  /// The last lines of each stream that are not blank.
  std::vector<std::string> lines() const;
  /// The very last line. Streams are read apart, so if both ended at about the same time, it is that of each,
  /// in the order in which they were read.
  std::vector<OutputLine> lastWords() const;
  /// The line in which the program's own profiler said that CUPTI refused it, if any.
  const std::string& cuptiRefusal() const { return cuptiRefusal_; }

 private:
  struct Tail {
    std::string bytes;
    bool startCut = false;
    Time time = 0;  ///< When it last said something.
  };

  std::vector<std::string> linesOf(const Tail& tail) const;

  const Secrets& secrets_;
  std::map<ConsoleStream, Tail> tails_;
  std::string cuptiRefusal_;
};

}  // namespace gpuline::host
