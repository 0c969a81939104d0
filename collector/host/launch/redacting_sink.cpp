#include "collector/host/launch/redacting_sink.h"

namespace gpuline::host {

StringId RedactingSink::internName(std::string_view text) {
  return secrets_.occurIn(text) ? session_.internName(secrets_.inName(text)) : session_.internName(text);
}

DetailId RedactingSink::internDetail(const Attributes& attributes) {
  return secrets_.occurIn(attributes) ? session_.internDetail(hidden(attributes))
                                      : session_.internDetail(attributes);
}

Track RedactingSink::hiddenTrack(Track track) const {
  track.name = secrets_.inName(track.name);
  track.threadName = secrets_.inName(track.threadName);
  return track;
}

void RedactingSink::addConsole(const ConsoleChunk& chunk) {
  const auto stream = static_cast<std::size_t>(chunk.stream);
  lastOutput_ = chunk.time;
  storeOutput(stream, streams_.at(stream).add(chunk.bytes));
}

void RedactingSink::commit(Time settled, std::span<const TrackEvent> underWay) {
  for (std::size_t stream = 0; stream < streams_.size(); ++stream)
    storeOutput(stream, streams_[stream].pause());
  session_.commit(settled, underWay);
}

void RedactingSink::finishConsole() {
  for (std::size_t stream = 0; stream < streams_.size(); ++stream)
    storeOutput(stream, streams_[stream].finish());
}

std::int64_t RedactingSink::skipConsole(ConsoleStream stream, std::string_view leadIn) {
  return static_cast<std::int64_t>(streams_.at(static_cast<std::size_t>(stream)).skip(leadIn));
}

void RedactingSink::storeOutput(std::size_t stream, std::string bytes) {
  if (!bytes.empty())
    session_.addConsole({lastOutput_, static_cast<ConsoleStream>(stream), std::move(bytes)});
}

}  // namespace gpuline::host
