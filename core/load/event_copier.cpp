#include "core/load/event_copier.h"

namespace gpuline {
namespace {

template <typename Intern>
std::uint32_t mappedId(std::vector<std::uint32_t>& known, std::uint32_t id, Intern intern) {
  if (id >= known.size()) known.resize(id + 1);
  if (id != 0 && known[id] == 0) known[id] = intern();
  return known[id];
}

}  // namespace

void EventCopier::copy(TrackId from, TrackId to, const std::function<bool(Event&)>& edit) {
  for (const EventRun& run : source_.eventRuns({&from, 1}, {})) {
    meanwhile_();
    for (Event& event : run.load()) {
      if (!edit(event)) continue;
      event.name = mappedId(names_, event.name, [&] { return sink_.internName(source_.name(event.name)); });
      event.detail =
          mappedId(details_, event.detail, [&] { return sink_.internDetail(source_.detail(event.detail)); });
      event.lane = kAnyLane;
      sink_.addEvent(to, event);
    }
  }
}

void copyRemarks(const Session& source, EventSink& sink) {
  for (const Diagnosis& diagnosis : source.diagnoses()) sink.addDiagnosis(diagnosis);
  for (const auto& [flaw, count] : source.flaws()) sink.count(flaw, count);
  for (const Aggregate& aggregate : source.aggregates()) sink.addAggregate(aggregate);
}

}  // namespace gpuline
