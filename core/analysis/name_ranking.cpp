#include "core/analysis/name_ranking.h"

#include <bit>
#include <queue>
#include <set>
#include <utility>

namespace gpuline {
namespace {

using Sum = TimeByName::Sum;
using Cost = std::pair<Time, std::int64_t>;

/// A name's id below 32 bits of the hash of its text.
using HashedName = std::uint64_t;

/// Adds each later id of a text to its first, and returns them as pairs in that order.
std::vector<std::pair<StringId, StringId>> mergeEqualTexts(const Session& session, TimeByName& times,
                                                           const Progress& progress) {
  // One table of millions would miss the cache on every name, so the names are first spread over buckets.
  constexpr std::size_t kNamesInBucket = 4096;
  std::vector<std::vector<HashedName>> buckets(times.size() / kNamesInBucket + 1);
  for (std::vector<HashedName>& bucket : buckets) bucket.reserve(kNamesInBucket + kNamesInBucket / 8);
  NameReader textOf(session);
  std::size_t seen = 0;
  times.visit([&](StringId name, const Sum&) {
    if (progress && ++seen % 4096 == 0) progress(-1);
    const std::uint64_t hash = std::hash<std::string_view>()(textOf(name));
    buckets[(hash >> 32) * buckets.size() >> 32].push_back(hash << 32 | name);
  });
  std::vector<std::pair<StringId, StringId>> repeats;
  std::vector<std::optional<HashedName>> slots;
  for (const std::vector<HashedName>& bucket : buckets) {
    slots.assign(std::bit_ceil(2 * bucket.size()), std::nullopt);
    for (const HashedName entry : bucket) {
      const auto name = static_cast<StringId>(entry);
      const auto isFirst = [&](HashedName other) {
        return other >> 32 == entry >> 32 && session.name(static_cast<StringId>(other)) == textOf(name);
      };
      std::size_t at = entry >> 32 & (slots.size() - 1);
      while (slots[at] && !isFirst(*slots[at])) at = (at + 1) & (slots.size() - 1);
      if (slots[at]) {
        repeats.emplace_back(name, static_cast<StringId>(*slots[at]));
        times.add(repeats.back().second, std::exchange(times.at(name), {}));
      } else {
        slots[at] = entry;
      }
    }
  }
  return repeats;
}

/// The cost of the last name that is listed.
Cost leastListed(TimeByName& times, std::size_t most) {
  std::priority_queue<Cost, std::vector<Cost>, std::greater<>> largest;
  times.visit([&](StringId, const Sum& sum) {
    const Cost cost = {sum.time, sum.calls};
    if (largest.size() == most && cost <= largest.top()) return;
    largest.push(cost);
    if (largest.size() > most) largest.pop();
  });
  return largest.top();
}

}  // namespace

void TimeByName::add(StringId name, Sum more) {
  if (recent_.second == nullptr || recent_.first != name / kPageSize)
    recent_ = {name / kPageSize, &pages_.try_emplace(pages_.end(), name / kPageSize)->second};
  Sum& sum = (*recent_.second)[name % kPageSize];
  size_ += sum.calls == 0 ? 1 : 0;
  sum = {saturatingAdd(sum.time, more.time), saturatingAdd(sum.calls, more.calls)};
}

std::vector<StringId> namesOn(const Session& session, std::span<const TrackId> tracks,
                              const std::function<bool(const NameTotal&)>& counts,
                              const std::function<bool(std::string_view)>& wanted) {
  TimeByName all;
  session.visitTotals(tracks, [&](const NameTotal& total) {
    if (counts(total)) all.add(total.name, {0, total.count});
  });
  std::vector<StringId> names;
  NameReader textOf(session);
  all.visit([&](StringId name, const Sum&) {
    if (wanted(textOf(name))) names.push_back(name);
  });
  return names;
}

NameSelection costliestNames(const Session& session, TimeByName times, std::size_t most,
                             const Progress& progress) {
  if (times.size() == 0) return {};
  const auto repeats = mergeEqualTexts(session, times, progress);
  const Cost least = leastListed(times, most);
  NameSelection selection{std::vector<bool>(session.lastName() + std::size_t{1})};
  std::size_t room = most;
  times.visit([&](StringId name, const Sum& sum) {
    if (Cost(sum.time, sum.calls) <= least) return;
    selection.listed.at(name) = true;
    --room;
  });
  std::set<std::pair<std::string, StringId>> tied;
  times.visit([&](StringId name, const Sum& sum) {
    if (Cost(sum.time, sum.calls) != least) return;
    std::pair entry(session.name(name), name);
    if (tied.size() == room && entry > *tied.rbegin()) return;
    tied.insert(std::move(entry));
    if (tied.size() > room) tied.erase(std::prev(tied.end()));
  });
  for (const auto& [text, name] : tied) selection.listed.at(name) = true;
  times.visit([&](StringId name, const Sum& sum) {
    if (selection.contains(name)) return;
    ++selection.otherNames;
    selection.otherTime = saturatingAdd(selection.otherTime, sum.time);
  });
  for (const auto& [name, first] : repeats) selection.listed.at(name) = selection.contains(first);
  return selection;
}

}  // namespace gpuline
