#pragma once

#include <array>
#include <functional>
#include <map>
#include <vector>

#include "core/model/progress.h"
#include "core/store/session.h"

namespace gpuline {

/// Time and calls for each of millions of name ids, in about 20 bytes each.
class TimeByName {
 public:
  struct Sum {
    Time time = 0;
    std::int64_t calls = 0;
  };

  TimeByName() = default;
  TimeByName(TimeByName&&) = default;

  void add(StringId name, Sum more);
  /// Of a name that has been added.
  Sum& at(StringId name) { return pages_.at(name / kPageSize)[name % kPageSize]; }
  /// How many ids have been added.
  std::size_t size() const { return size_; }

  /// In order of id. A name whose calls are set to 0 is not visited again.
  template <typename Visit>
  void visit(Visit visitOne) {
    for (auto& [number, page] : pages_) {
      for (StringId offset = 0; offset < kPageSize; ++offset) {
        if (page[offset].calls > 0) visitOne(number * kPageSize + offset, page[offset]);
      }
    }
  }

 private:
  static constexpr StringId kPageSize = 32;
  using Page = std::array<Sum, kPageSize>;

  std::map<StringId, Page> pages_;
  std::pair<StringId, Page*> recent_;
  std::size_t size_ = 0;
};

/// In order of id, the names of the totals on these tracks that `counts` accepts, if `wanted` accepts their
/// text. It reads each name once, and no event.
std::vector<StringId> namesOn(const Session& session, std::span<const TrackId> tracks,
                              const std::function<bool(const NameTotal&)>& counts,
                              const std::function<bool(std::string_view)>& wanted);

/// The names that a table lists, where there are too many to list all.
struct NameSelection {
  std::vector<bool> listed;  ///< By id, for every id of each name.
  std::int64_t otherNames = 0;
  Time otherTime = 0;

  bool contains(StringId name) const { return name < listed.size() && listed[name]; }
};

/// The `most` names with the largest time, then the most calls, then the first text. It reads every
/// name once. `most` is at least 1.
NameSelection costliestNames(const Session& session, TimeByName times, std::size_t most,
                             const Progress& progress = {});

}  // namespace gpuline
