#pragma once

#include <array>

#include "core/model/event_sink.h"
#include "core/model/privacy/secret_stream.h"

namespace gpuline::host {

/// Stands before the session, so that no text reaches the file, a copy of it or a viewer with a secret in it,
/// whichever part of the recorder wrote that text.
class RedactingSink final : public EventSink {
 public:
  RedactingSink(EventSink& session, const Secrets& secrets)
      : session_(session),
        secrets_(secrets),
        streams_{SecretStream(secrets), SecretStream(secrets), SecretStream(secrets)} {}

  void setRun(const RunInfo& run) override { session_.setRun(hidden(run)); }
  ProcessId addProcess(const Process& process) override { return session_.addProcess(hidden(process)); }
  void updateProcess(ProcessId id, const Process& process) override {
    session_.updateProcess(id, hidden(process));
  }
  DeviceId addDevice(const Device& device) override { return session_.addDevice(device); }
  void updateDevice(DeviceId id, const Device& device) override { session_.updateDevice(id, device); }
  TrackId addTrack(const Track& track) override { return session_.addTrack(hiddenTrack(track)); }
  void updateTrack(TrackId id, const Track& track) override { session_.updateTrack(id, hiddenTrack(track)); }
  StringId internName(std::string_view text) override;
  DetailId internDetail(const Attributes& attributes) override;
  void addEvent(TrackId track, const Event& event) override { session_.addEvent(track, event); }
  void addAggregate(const Aggregate& aggregate) override { session_.addAggregate(aggregate); }
  void addConsole(const ConsoleChunk& chunk) override;
  void addDiagnosis(const Diagnosis& diagnosis) override { session_.addDiagnosis(hidden(diagnosis)); }
  void withdrawDiagnosis(std::string_view code) override { session_.withdrawDiagnosis(code); }
  void count(const Flaw& flaw, std::int64_t amount) override { session_.count(flaw, amount); }
  void commit(Time settled, std::span<const TrackEvent> underWay) override;

  /// Stores the output that was held back in case a secret went on in the next write.
  void finishConsole();
  /// Reads the end of a gap in the output without storing it. Returns how many bytes that left out.
  std::int64_t skipConsole(ConsoleStream stream, std::string_view leadIn);

 private:
  template <typename Item>
  Item hidden(Item item) const {
    secrets_.hideIn(item);
    return item;
  }
  Track hiddenTrack(Track track) const;
  void storeOutput(std::size_t stream, std::string bytes);

  EventSink& session_;
  const Secrets& secrets_;
  std::array<SecretStream, 3> streams_;  // By ConsoleStream.
  Time lastOutput_ = 0;
};

}  // namespace gpuline::host
