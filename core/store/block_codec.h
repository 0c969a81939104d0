#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/model/attributes.h"
#include "core/store/bytes.h"
#include "core/store/name_totals.h"
#include "core/store/zoom_summary.h"

namespace gpuline {

inline constexpr std::size_t kBlockCapacity = 4096;
/// How many sealed blocks of a lane are summarised together as a group.
inline constexpr std::size_t kGroupSize = 32;
inline constexpr std::size_t kGroupCapacity = kGroupSize * kBlockCapacity;

// The byte formats of docs/session-format.md. Each decoder takes untrusted bytes and throws DamagedData.

/// Up to kBlockCapacity events, as delta-coded columns.
std::string encodeEvents(std::span<const Event> events, Packing packing = Packing::Small);
std::vector<Event> decodeEvents(std::string_view packed);

std::string encodeZoomSummary(const ZoomSummary& summary);
/// Leaves out the levels finer than the one that suits `resolution`.
ZoomSummary decodeZoomSummary(std::string_view packed, Time resolution = 0);

std::string encodeTotals(std::span<const NameTotal> totals);
/// The result takes the memory of `spare`, since a group with many names has megabytes of totals.
std::vector<NameTotal> decodeTotals(std::string_view packed, std::vector<NameTotal> spare = {});

std::string encodeAttributes(const Attributes& attributes);
Attributes decodeAttributes(std::string_view bytes);

}  // namespace gpuline
