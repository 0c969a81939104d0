// Telling a model's layers from steps, where nothing names either.

#include <set>

#include "core/analysis/step_marks.h"
#include "core/model/kernel_category.h"

namespace gpuline {
namespace {

constexpr std::size_t kMostLayers = 200;
constexpr int kMostKernelsInALayer = 100;

/// A transformer's layer attends once, perhaps in a few kernels. A step attends in every layer, and most
/// steps also take input from the host or give it a result.
bool isOneLayer(const Session& session, TimeSpan round, std::span<const SampledWork> sample) {
  std::map<KernelCategory, int> counts;
  int kernels = 0;
  for (const SampledWork& work : sample) {
    if (!round.touches({work.issued, work.issued})) continue;
    if (copiesWithHost(session, work)) return false;
    if (work.kind != EventKind::Kernel) continue;
    if (++kernels > kMostKernelsInALayer) return false;
    ++counts[kernelCategoryOf(session.name(work.name))];
  }
  using enum KernelCategory;
  const bool unfused = counts[Softmax] == 1 && counts[Normalisation] > 0 && counts[MatrixProduct] >= 4;
  return kernels > 1 && (counts[Attention] == 0 ? unfused : counts[Attention] <= 4);
}

}  // namespace

bool areLayers(const Session& session, const Steps& found, std::span<const SampledWork> sample) {
  const std::vector<Step>& rounds = found.steps;
  if (rounds.size() < 3 || rounds.size() > kMostLayers) return false;
  const TimeSpan middle = rounds[rounds.size() / 2].issued;
  if (!isOneLayer(session, middle, sample)) return false;
  // A pass has an embedding before its layers and a head after them. A benchmark of one layer has neither.
  std::set<StringId> inner, before, after;
  for (const SampledWork& work : sample) {
    if (work.kind != EventKind::Kernel) continue;
    (work.issued < rounds[1].issued.start        ? before
     : work.issued >= rounds.back().issued.start ? after
                                                 : inner)
        .insert(work.name);
  }
  for (std::set<StringId>* names : {&before, &after})
    std::erase_if(*names, [&](StringId name) { return inner.contains(name); });
  const auto has = [&](const std::set<StringId>& names, KernelCategory category) {
    return std::ranges::any_of(
        names, [&](StringId name) { return kernelCategoryOf(session.name(name)) == category; });
  };
  return (!before.empty() && !after.empty()) || has(before, KernelCategory::Indexing) ||
         has(after, KernelCategory::MatrixProduct);
}

}  // namespace gpuline
