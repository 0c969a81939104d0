#include "ui/answers/graph_facts.h"

#include "core/analysis/graph_launches.h"
#include "core/operators/cost.h"
#include "ui/support/text.h"

namespace gpuline::ui {

void writeGraphLaunch(FactSheet& sheet, const Session& session, const Lineage& lineage) {
  const std::optional<GraphLaunch> launch = graphLaunchOf(session, lineage);
  if (!launch) return;
  const GraphWork& work = launch->work;
  const std::optional<std::int64_t> nodes = work.nodes();
  sheet.section("Graph launch");
  sheet.fact("Nodes", nodes ? countText(*nodes) : QString("Not recorded"));
  if (work.untimed > 0) sheet.fact("Without timing", countText(work.untimed));
  if (launch->span.empty()) return;
  sheet.fact("Total GPU time", durationText(work.total()));
  if (!nodes) return;
  sheet.fact("First to last", durationText(launch->span.length()));
  const auto writePart = [&](const QString& name, const GraphWork::Part& part) {
    if (part.count > 0) sheet.fact(name, countText(part.count) + " in " + durationText(part.time));
  };
  for (const auto& [category, part] : work.kernelsByTime())
    writePart(qs(kernelCategoryTitle(kernelCategoryKey(category))), part);
  writePart("Memory copies", work.copies);
  writePart("Memsets", work.memsets);
}

}  // namespace gpuline::ui
