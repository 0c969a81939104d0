#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/model/event.h"

namespace gpuline {

/// Totals of the events that share a kind, a name and the flags that decide whether they count.
struct NameTotal {
  EventKind kind = EventKind::Span;
  std::uint8_t flags = 0;  ///< Of kUntimed, kOpen and kNested.
  StringId name = 0;
  std::int64_t count = 0;
  Time total = 0;
  Time shortest = 0;
  Time longest = 0;
  std::int64_t bytes = 0;         ///< Of copies, memsets and migrations.
  std::int64_t withoutBytes = 0;  ///< How many of those have no known size.

  static NameTotal of(const Event& event);
  /// Orders by kind, flags and name.
  std::uint64_t key() const {
    return std::uint64_t{static_cast<std::uint8_t>(kind)} << 40 | std::uint64_t{flags} << 32 | name;
  }
  void absorb(const NameTotal& other);
  bool operator==(const NameTotal&) const = default;
};

class TotalsBuilder {
 public:
  /// Returns the sum so far, which stays in its place.
  NameTotal& add(const NameTotal& total);
  /// Ordered by key.
  std::vector<NameTotal> result() const;

 private:
  std::unordered_map<std::uint64_t, NameTotal> totals_;
};

std::vector<NameTotal> totalsByName(std::span<const Event> events);

}  // namespace gpuline
