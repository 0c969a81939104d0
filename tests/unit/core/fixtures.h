#pragma once

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "core/analysis/summary.h"
#include "core/store/session_writer.h"
#include "tests/support/paths.h"
#include "tests/support/session_lists.h"

namespace gpuline::test {

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}
  /// From 0 to `limit` - 1.
  std::int64_t below(std::int64_t limit) {
    return static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(limit));
  }
  /// Small numbers as likely as large ones.
  std::int64_t ofAnySize(int bits) { return below(std::int64_t{1} << below(bits + 1)); }
  bool oneIn(int chances) { return below(chances) == 0; }

 private:
  std::mt19937_64 engine_;
};

/// A run of several processes, devices and streams, with every kind of event and flag, and awkward names.
SessionPtr randomSession(unsigned seed, int events);

/// Imports a file with this content.
SessionPtr importContent(std::string_view content);
/// The message with which such a file is refused; empty if it is not.
std::string refusalOf(std::string_view content);
/// The bytes of a database that this SQL makes.
std::string databaseFrom(const std::string& sql);
std::string gzipped(std::string_view content);
std::string replacing(std::string text, std::string_view from, std::string_view to);
/// `format` is chrome, perfetto, sqlite, csv or session.
void exportTo(const std::filesystem::path& file, const Session& session, std::string_view format,
              TimeSpan range = TimeSpan::all());

using TotalsByKey = std::map<std::string, std::optional<std::int64_t>>;
TotalsByKey totalsOf(const Session& session);
std::int64_t flawCount(const Session& session, std::string_view name);
std::vector<std::string> namesOf(const Session& session, EventKind kind);

/// Of the first event of this kind.
Attributes firstDetailOf(const Session& session, EventKind kind);

}  // namespace gpuline::test
