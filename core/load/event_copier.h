#pragma once

#include <functional>

#include "core/store/session_writer.h"

namespace gpuline {

/// Copies an imported trace's events into another session, which gives names and details ids of its own.
class EventCopier {
 public:
  EventCopier(const Session& source, EventSink& sink, std::function<void()> meanwhile)
      : source_(source), sink_(sink), meanwhile_(std::move(meanwhile)) {}

  /// `edit` may change each event, or leave it out by returning false.
  void copy(TrackId from, TrackId to, const std::function<bool(Event&)>& edit);

 private:
  const Session& source_;
  EventSink& sink_;
  std::function<void()> meanwhile_;
  std::vector<StringId> names_;    ///< By the source's id; 0 until it is first met.
  std::vector<DetailId> details_;  ///< Likewise.
};

/// Diagnoses, flaws and printed totals.
void copyRemarks(const Session& source, EventSink& sink);

}  // namespace gpuline
