#include "core/report/kernel_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/counters/metric_titles.h"
#include "core/model/names.h"
#include "core/report/analyses/counters.h"

namespace gpuline {
namespace {

using namespace report;

Value sizesValue(const std::optional<Dim3>& size) {
  return size ? Value(List{size->x, size->y, size->z}) : Value();
}

Record topicsRecord(const KernelGuide& guide) {
  Record topics;
  for (const GuideTopic& topic : guide.topics) {
    Record figures;
    for (const GuideFigure& figure : topic.figures) figures.push_back({figure.key, figure.value});
    topics.push_back({std::string(topic.key), topic.measured()
                                                  ? Value(Record{{"answer", textOrNull(topic.answer)},
                                                                 {"figures", std::move(figures)}})
                                                  : Value()});
  }
  return topics;
}

Record guideRecord(const KernelGuide& guide) {
  const KernelCounters& kernel = guide.kernel;
  Record curves;
  for (const OccupancyCurve& curve : guide.occupancy) {
    List points;
    for (const OccupancyCurve::Point& point : curve.points)
      points.emplace_back(List{point.at, point.occupancy});
    curves.push_back(
        {std::string(curve.key), Record{{"launch", curve.launch.at}, {"points", std::move(points)}}});
  }
  Record counters;
  for (const Counter& counter : kernel.stored) counters.push_back({counter.name, counter.value});
  return {{"name", kernel.name},
          {"gpu", kernel.gpu ? textOrNull(kernel.gpu->name) : Value()},
          {"grid", sizesValue(kernel.launch.grid)},
          {"block", sizesValue(kernel.launch.block)},
          {"launches", kernel.launches},
          {"mean_ns", numberOrNull(kernel.duration)},
          {"attached", kernel.attached},
          {"timeline_mean_ns", numberOrNull(kernel.timelineDuration)},
          {"simulated", kernel.simulated},
          {"verdicts", verdictRecords(kernel)},
          {"topics", topicsRecord(guide)},
          {"occupancy_curves", std::move(curves)},
          {"nsight_compute_advice", listOf(kernel.remarks.advice)},
          {"counters", std::move(counters)}};
}

std::string sidePrefix(std::span<const KernelGuide> guides, std::size_t side) {
  return guides.size() > 1 ? sideName(side) + ": " : "";
}

Section verdictSection(std::span<const KernelGuide> guides, std::size_t side) {
  const KernelGuide& guide = guides[side];
  Section section{.title = sidePrefix(guides, side) + shortKernelName(guide.kernel.name),
                  .blocks = {guideRecord(guide), Sentence{guide.description()}},
                  .key = "kernels"};
  if (guide.kernel.verdicts.empty() || !guide.kernel.verdicts.front().isLimit())
    section.blocks.emplace_back(Sentence{guide.headline + '.', Sentence::Style::Strong});
  for (const KernelVerdict& verdict : guide.kernel.verdicts) {
    section.blocks.emplace_back(Sentence{verdict.title + ". " + verdict.evidence, Sentence::Style::Strong});
    section.blocks.emplace_back(Sentence{"What to do: " + verdict.advice});
  }
  return section;
}

Section topicSection(std::span<const KernelGuide> guides, GuideTopic::Kind kind) {
  Section section{.title = std::string(guides.front().topic(kind).title)};
  Table table{.header = guides.size() > 1};
  for (std::size_t side = 0; side < guides.size(); ++side)
    table.columns.push_back({sideName(side), sideName(side)});
  table.columns.push_back({"figure", "Figure"});
  std::map<std::string, std::size_t> rows;
  for (std::size_t side = 0; side < guides.size(); ++side) {
    const GuideTopic& topic = guides[side].topic(kind);
    if (!topic.answer.empty()) section.blocks.emplace_back(Sentence{sidePrefix(guides, side) + topic.answer});
    for (const GuideFigure& figure : topic.figures) {
      const auto [row, isNew] = rows.try_emplace(figure.label, table.rows.size());
      if (isNew) table.rows.push_back({std::vector<Value>(guides.size() + 1)});
      table.rows[row->second].cells[side] = Measure{figure.value, figure.text};
      table.rows[row->second].cells.back() = figure.label;
    }
  }
  if (!table.rows.empty()) section.blocks.emplace_back(std::move(table));
  return section;
}

}  // namespace

std::string sideName(std::size_t side) { return side == 0 ? "A" : "B"; }

Table metricTable(std::span<const KernelGuide> guides) {
  Table table{.name = "metrics",
              .columns = {{"title", "Metric"}},
              .inJson = false,
              .whenEmpty = "No metric was measured."};
  for (std::size_t side = 0; side < guides.size(); ++side)
    table.columns.push_back({side == 0 ? "value" : "versus", guides.size() > 1 ? sideName(side) : "Value"});
  table.columns.push_back({"name", "Raw name"});
  std::map<std::string, std::size_t> rows;
  constexpr std::size_t kListedFirst = 8;
  for (const std::string& name : mainCounters(guides.front().kernel.shown, kListedFirst)) {
    if (rows.try_emplace(name, table.rows.size()).second)
      table.rows.push_back({std::vector<Value>(table.columns.size())});
  }
  for (std::size_t side = 0; side < guides.size(); ++side) {
    for (const Counters* counters : {&guides[side].kernel.shown, &guides[side].kernel.stored}) {
      for (const Counter& counter : *counters) {
        const auto [place, isNew] = rows.try_emplace(counter.name, table.rows.size());
        if (isNew) table.rows.push_back({std::vector<Value>(table.columns.size())});
        std::vector<Value>& cells = table.rows[place->second].cells;
        cells.front() = metricTitle(counter.name);
        cells[side + 1] = Measure{counter.value, formatMetric(counter)};
        cells.back() = counter.name;
      }
    }
  }
  return table;
}

Report kernelReport(std::span<const KernelGuide> guides, const std::vector<std::string>& others,
                    bool allMetrics) {
  Blocks blocks = {Record{{"kernels", List()}}};
  for (std::size_t side = 0; side < guides.size(); ++side) blocks.emplace_back(verdictSection(guides, side));
  for (const GuideTopic& topic : guides.front().topics) {
    if (Section section = topicSection(guides, topic.kind); !section.blocks.empty())
      blocks.emplace_back(std::move(section));
  }
  Section missing{.title = "Not measured"};
  for (std::size_t side = 0; side < guides.size(); ++side) {
    if (const std::string text = guides[side].missing(); !text.empty())
      missing.blocks.emplace_back(Sentence{sidePrefix(guides, side) + text});
  }
  if (!missing.blocks.empty()) {
    missing.blocks.emplace_back(Sentence{
        "To collect them: gpuline record --metrics analysis --kernels NAME --launch-count 1 -- PROGRAM"});
    blocks.emplace_back(std::move(missing));
  }
  blocks.emplace_back(Section{.title = "All metrics", .blocks = {metricTable(guides)}, .listed = allMetrics});
  Section more{.title = others.empty() ? "" : "Other kernels, for --name",
               .blocks = {Record{{"others", listOf(others)}}}};
  constexpr std::size_t kMostListed = 10;
  for (std::size_t i = 0; i < std::min(others.size(), kMostListed); ++i)
    more.blocks.emplace_back(Sentence{others[i], Sentence::Style::Detail});
  if (others.size() > kMostListed)
    more.blocks.emplace_back(Sentence{fmt::format("and {} more", others.size() - kMostListed)});
  blocks.emplace_back(std::move(more));
  return {std::move(blocks)};
}

}  // namespace gpuline
