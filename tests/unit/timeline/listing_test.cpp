#include <gmock/gmock.h>

#include "core/analysis/event_list.h"
#include "core/analysis/event_search.h"
#include "core/analysis/range_tree.h"
#include "core/analysis/scatter.h"
#include "tests/unit/timeline/scenes.h"

namespace gpuline::timeline {
namespace {

using test::SampleRun;
using testing::ElementsAre;

void outlineTree(const RangeTree& tree, std::size_t parent, const std::string& indent,
                 std::vector<std::string>& lines) {
  for (const std::size_t id : tree.nodes[parent].children) {
    lines.push_back(indent + tree.nodes[id].name + " " + std::to_string(tree.nodes[id].time));
    outlineTree(tree, id, indent + " ", lines);
  }
}

std::vector<std::string> linesOf(const RangeTree& tree) {
  std::vector<std::string> lines;
  outlineTree(tree, 0, "", lines);
  return lines;
}

TEST(EventList, HasTheFirstOfAllMatchesInAnyOrder) {
  test::Dice dice(9);
  const SessionPtr session = test::randomKernels(dice, 2000);
  const TimeSpan range{session->origin() + session->span().length() / 4,
                       session->span().end - session->span().length() / 4};
  std::vector<TrackEvent> matches = test::eventsOf(*session);
  std::erase_if(matches, [&](const TrackEvent& item) { return !item.event.span().touches(range); });
  for (const ListColumn column : {ListColumn::Name, ListColumn::Start, ListColumn::Duration}) {
    const auto keysOf = [&](const std::vector<TrackEvent>& events) {
      std::vector<Time> keys;
      keys.reserve(events.size());
      for (const auto& [track, event] : events)
        keys.push_back(column == ListColumn::Name    ? session->name(event.name).back()
                       : column == ListColumn::Start ? event.start
                                                     : event.duration);
      return keys;
    };
    for (const bool descending : {false, true}) {
      for (const std::size_t limit : {std::size_t{50}, matches.size()}) {
        std::vector<Time> expected = keysOf(matches);
        descending ? std::ranges::sort(expected, std::greater()) : std::ranges::sort(expected);
        expected.resize(limit);
        const EventList list =
            listEvents(*session, session->allTracks(), {range}, {column, descending}, limit);
        EXPECT_EQ(keysOf(list.events), expected);
        EXPECT_EQ(list.cut, limit < matches.size());
      }
    }
  }
}

TEST(RangeTree, HasOneRootForAllNumberedStepsAndKeepsNumberedLayersApart) {
  SampleRun run;
  const TrackId stream = run.stream(7);
  const TrackId calls = run.threadTrack(TrackKind::Api);
  const TrackId ranges = run.threadTrack(TrackKind::Ranges);
  for (std::uint64_t step = 9; step < 12; ++step) {
    const auto at = static_cast<Time>(step) * 1000;
    run.add(ranges, EventKind::Range, "ProfilerStep#" + std::to_string(step), at, 900, {.lane = 0});
    run.add(ranges, EventKind::Range, step == 9 ? "layer 1" : "layer 2", at, 500, {.lane = 1});
    run.add(calls, EventKind::RuntimeCall, "cudaLaunchKernel", at + 10, 10, {.correlation = step});
    run.add(stream, EventKind::Kernel, "gemm", at + 100, 10, {.correlation = step});
  }
  EXPECT_THAT(linesOf(topDownTree(*run.finish(), {})),
              ElementsAre("ProfilerStep#* 30", " layer 2 20", "  gemm 20", " layer 1 10", "  gemm 10"));
}

TEST(RangeTree, ChargesEachKernelOnceToTheRangesAroundItsLaunch) {
  SampleRun run;
  const TrackId stream = run.stream(7);
  const TrackId calls = run.threadTrack(TrackKind::Api);
  const TrackId ranges = run.threadTrack(TrackKind::Ranges);
  run.add(ranges, EventKind::Range, "step", 0, 100, {.lane = 0});
  run.add(ranges, EventKind::Operator, "matmul", 0, 50, {.lane = 1});
  run.add(run.threadTrack(TrackKind::Ranges, 2), EventKind::Range, "another thread", 0, 900);
  run.add(calls, EventKind::RuntimeCall, "cudaGraphLaunch", 0, 10, {.correlation = 1});
  run.add(calls, EventKind::RuntimeCall, "cudaLaunchKernel", 50, 10, {.correlation = 2});
  run.add(calls, EventKind::RuntimeCall, "cudaLaunchKernel", 700, 10, {.correlation = 3});
  run.add(stream, EventKind::Kernel, "gemm", 200, 40, {.correlation = 1});
  run.add(stream, EventKind::Kernel, "gemm", 300, 40, {.correlation = 1});
  run.add(stream, EventKind::Kernel, "gemm", 400, 20, {.correlation = 2});
  run.add(stream, EventKind::Kernel, "early", 698, 7, {.correlation = 3});
  run.add(stream, EventKind::Kernel, "orphan", 800, 3, {.correlation = 99});
  const SessionPtr session = run.finish();
  const RangeTree tree = topDownTree(*session, {});
  EXPECT_THAT(linesOf(tree),
              ElementsAre("step 100", " matmul 80", "  gemm 80", " gemm 20", "(outside any range) 7",
                          " early 7", "(launch not recorded) 3", " orphan 3"));
  EXPECT_THAT(
      linesOf(bottomUpTree(topDownTree(*session, {{SampleRun::kOrigin + 290, SampleRun::kOrigin + 410}}))),
      ElementsAre("gemm 60", " matmul 40", "  step 40", " step 20"));
}

TEST(Scatter, ThinsACrowdAndKeepsItsOutlier) {
  SampleRun run;
  const TrackId stream = run.stream(1);
  for (Time i = 0; i < 50'000; ++i)
    run.add(stream, EventKind::Copy, "copy", i * 1000, i == 12'345 ? 800 : 100, {.value = 400});
  const SessionPtr session = run.finish();
  const std::vector<ScatterPoint> points = durationsOverTime(*session, {});
  EXPECT_LT(points.size(), 200U);
  EXPECT_THAT(points, testing::Contains(testing::FieldsAre(12'345'000, 800, testing::_)));
  EXPECT_THAT(throughputBySize(*session, {}), ElementsAre(testing::FieldsAre(400, 4e9, testing::_),
                                                          testing::FieldsAre(400, 5e8, testing::_)));
}

}  // namespace
}  // namespace gpuline::timeline
