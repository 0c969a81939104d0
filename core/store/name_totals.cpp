#include "core/store/name_totals.h"

#include <algorithm>
#include <array>

namespace gpuline {

NameTotal NameTotal::of(const Event& event) {
  const auto flags = static_cast<std::uint8_t>(event.flags & (kUntimed | kOpen | kNested));
  NameTotal total{event.kind, flags, event.name, 1, event.duration, event.duration, event.duration};
  if (movesBytes(event.kind)) {
    if (event.value == kNoValue) {
      total.withoutBytes = 1;
    } else {
      total.bytes = event.value;
    }
  }
  return total;
}

void NameTotal::absorb(const NameTotal& other) {
  count += other.count;
  total = saturatingAdd(total, other.total);
  shortest = std::min(shortest, other.shortest);
  longest = std::max(longest, other.longest);
  bytes = saturatingAdd(bytes, other.bytes);
  withoutBytes += other.withoutBytes;
}

NameTotal& TotalsBuilder::add(const NameTotal& total) {
  const auto [entry, added] = totals_.try_emplace(total.key(), total);
  if (!added) entry->second.absorb(total);
  return entry->second;
}

std::vector<NameTotal> TotalsBuilder::result() const {
  std::vector<NameTotal> ordered;
  ordered.reserve(totals_.size());
  for (const auto& [key, total] : totals_) ordered.push_back(total);
  std::sort(ordered.begin(), ordered.end(),
            [](const NameTotal& a, const NameTotal& b) { return a.key() < b.key(); });
  return ordered;
}

[[gnu::flatten]] std::vector<NameTotal> totalsByName(std::span<const Event> events) {
  TotalsBuilder builder;
  // Few names make up most blocks, so most events find their total here, without hashing.
  std::array<NameTotal*, 64> recent{};
  for (const Event& event : events) {
    const NameTotal one = NameTotal::of(event);
    NameTotal*& known = recent[event.name % recent.size()];
    if (known != nullptr && known->key() == one.key()) {
      known->absorb(one);
    } else {
      known = &builder.add(one);
    }
  }
  return builder.result();
}

}  // namespace gpuline
