#pragma once

#include "core/ranks/rank_analysis.h"
#include "core/report/report.h"

namespace gpuline {

/// For a run's ranks, or for digests. Of more than `rows` ranks, the latest are listed.
report::Report rankReport(const RankAnalysis& analysis, std::size_t rows, bool forJson);

/// A row for each rank in scope, which links to its longest delay.
report::Table rankTable(const RankAnalysis& analysis);

/// Who waits for whom in a job that hung. Each row links to the entry of a waiting rank.
report::Table waitTable(const Hang& hang);

bool hasCollectiveSizes(const RankAnalysis& analysis);
/// Bytes and bandwidths for each operation and group, the most bytes first.
report::Table groupTable(const RankAnalysis& analysis);
/// What that table leaves out or cannot tell. It may be empty.
std::string describeTraffic(const RankAnalysis& analysis);

}  // namespace gpuline
