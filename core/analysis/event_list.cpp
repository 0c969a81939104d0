#include "core/analysis/event_list.h"

#include <algorithm>
#include <unordered_map>

#include "core/analysis/event_cursor.h"
#include "core/model/names.h"

namespace gpuline {
namespace {

struct ListedEvent {
  TrackEvent item;
  std::optional<double> number;
  std::shared_ptr<const std::string> name;
};

/// Decodes each name and launch once, or once in a while if there are very many.
class SortKeys {
 public:
  SortKeys(const Session& session, ListColumn column) : session_(session), column_(column) {}

  ListedEvent of(const TrackEvent& item) {
    constexpr std::size_t kMostKept = 100'000;
    if (names_.size() > kMostKept) names_.clear();
    if (launches_.size() > kMostKept) launches_.clear();
    const Event& event = item.event;
    if (column_ == ListColumn::Name) {
      auto& name = names_[event.name];
      if (!name) {
        const std::string full = session_.name(event.name);
        name = std::make_shared<std::string>(event.kind == EventKind::Kernel ? shortKernelName(full) : full);
      }
      return {item, std::nullopt, name};
    }
    // A double cannot hold an epoch's nanoseconds, so starts are compared as they are.
    if (column_ == ListColumn::Start) return {item};
    const bool ofLaunch = column_ >= ListColumn::Grid && column_ <= ListColumn::SharedMemory;
    const auto [launch, added] = launches_.try_emplace(ofLaunch ? event.detail : 0);
    if (added) launch->second = kernelLaunchOf(session_.detail(launch->first));
    return {item, numberIn(column_, item, launch->second)};
  }

 private:
  const Session& session_;
  ListColumn column_;
  std::unordered_map<StringId, std::shared_ptr<const std::string>> names_;
  std::unordered_map<DetailId, KernelLaunch> launches_;
};

bool comesBefore(const ListedEvent& a, const ListedEvent& b, EventOrder order) {
  if (a.number.has_value() != b.number.has_value()) return a.number.has_value();
  if (a.number != b.number) return order.descending == (a.number > b.number);
  if (a.name != b.name && *a.name != *b.name) return order.descending == (*a.name > *b.name);
  const auto placeOf = [](const ListedEvent& listed) {
    return std::tuple(listed.item.event.start, listed.item.track, listed.item.event.lane);
  };
  return order.column == ListColumn::Start && order.descending ? placeOf(b) < placeOf(a)
                                                               : placeOf(a) < placeOf(b);
}

}  // namespace

std::optional<double> numberIn(ListColumn column, const TrackEvent& item, const KernelLaunch& launch) {
  const Event& event = item.event;
  const bool timed = !event.has(kUntimed) && !event.has(kOpen);
  switch (column) {
    case ListColumn::Name:
      break;
    case ListColumn::Place:
      return item.track;
    case ListColumn::Start:
      return event.start;
    case ListColumn::Duration:
      return timed ? std::optional<double>(event.duration) : std::nullopt;
    case ListColumn::Grid:
      return launch.blocks();
    case ListColumn::Block:
      return launch.threadsPerBlock();
    case ListColumn::Registers:
      return launch.registers;
    case ListColumn::SharedMemory:
      if (!launch.staticShared && !launch.dynamicShared) return launch.totalShared;
      return static_cast<double>(launch.staticShared.value_or(0)) +
             static_cast<double>(launch.dynamicShared.value_or(0));
    case ListColumn::Size:
      return event.bytes();
    case ListColumn::Throughput:
      if (const auto bytes = event.bytes(); bytes && timed && event.duration > 0)
        return static_cast<double>(*bytes) * 1e9 / static_cast<double>(event.duration);
      break;
  }
  return std::nullopt;
}

EventList listEvents(const Session& session, std::span<const TrackId> tracks, const EventFilter& filter,
                     EventOrder order, std::size_t limit, const Progress& progress) {
  EventList list;
  if (order.column == ListColumn::Start && !order.descending) {
    walkEvents(session, tracks, filter, progress, [&](TrackId track, const Event& event) {
      list.cut = list.events.size() == limit;
      if (!list.cut) list.events.push_back({track, event});
      return !list.cut;
    });
    return list;
  }
  const auto before = [order](const ListedEvent& a, const ListedEvent& b) {
    return comesBefore(a, b, order);
  };
  SortKeys keys(session, order.column);
  std::vector<ListedEvent> best;
  std::optional<ListedEvent> firstLeftOut;
  const auto trim = [&] {
    if (best.size() <= limit) return;
    std::ranges::nth_element(best, best.begin() + static_cast<std::ptrdiff_t>(limit), before);
    firstLeftOut = best[limit];
    best.resize(limit);
  };
  walkEvents(session, tracks, filter, progress, [&](TrackId track, const Event& event) {
    ListedEvent listed = keys.of({track, event});
    if (!firstLeftOut || before(listed, *firstLeftOut)) best.push_back(std::move(listed));
    if (best.size() > limit + limit / 2) trim();
    return true;
  });
  trim();
  std::ranges::sort(best, before);
  list.cut = firstLeftOut.has_value();
  list.events.reserve(best.size());
  for (const ListedEvent& listed : best) list.events.push_back(listed.item);
  return list;
}

}  // namespace gpuline
