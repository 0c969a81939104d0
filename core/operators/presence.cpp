#include "core/operators/presence.h"

#include <set>

#include "core/analysis/name_ranking.h"
#include "core/operators/cost.h"

namespace gpuline {
namespace {

/// Whether any of the first events of a track fits. A trace has such details throughout, or not at all.
template <typename Fits>
bool startsWithAny(const Session& session, TrackKind kind, const EventFilter& filter, Fits fits) {
  constexpr int kMostLooks = 256;
  bool found = false;
  std::set<std::pair<StringId, DetailId>> seen;
  std::set<std::size_t> parts;
  for (const TrackId track : session.tracksOf(kind)) {
    // The ranks of a job are alike.
    parts.insert(session.partOf(session.tracks()[track].process));
    if (found || parts.size() > 4) break;
    int looks = 0;
    session.visitEvents({&track, 1}, filter, [&](TrackId, const Event& event) {
      found = seen.emplace(event.name, event.detail).second && fits(event);
      return !found && ++looks < kMostLooks;
    });
  }
  return found;
}

}  // namespace

bool hasOperators(const Session& session) {
  bool found = false;
  session.visitTotals(session.tracksOf(TrackKind::Ranges),
                      [&](const NameTotal& total) { found = found || total.kind == EventKind::Operator; });
  return found ||
         startsWithAny(session, TrackKind::Ranges, {.kind = EventKind::Range},
                       [&](const Event& range) {
                         return isOperatorRange(session.name(range.name), session.detail(range.detail));
                       }) ||
         startsWithAny(session, TrackKind::Stream, {.kind = EventKind::Kernel}, [&](const Event& kernel) {
           return !statedPlaceOf(session.detail(kernel.detail)).name.empty();
         });
}

bool hasTypedMatrixWork(const Session& session) {
  const auto isOperator = [](const NameTotal& total) { return total.kind == EventKind::Operator; };
  const auto namesMatrixWork = [](std::string_view name) {
    const auto cost = costOf(name, {}, {});
    return cost && isMatrixWork(cost->category);
  };
  const std::vector<StringId> names =
      namesOn(session, session.tracksOf(TrackKind::Ranges), isOperator, namesMatrixWork);
  const auto isTyped = [&](const Event& call) {
    const std::vector<Tensor> inputs = inputTensorsOf(session.detail(call.detail));
    return !inputs.empty() && inputs[0].type != ElementType::Unknown;
  };
  return !names.empty() && startsWithAny(session, TrackKind::Ranges, {.names = names}, isTyped);
}

}  // namespace gpuline
