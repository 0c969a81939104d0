#include <QComboBox>
#include <QTextBrowser>
#include <QTreeView>

#include "core/analysis/critical_path.h"
#include "core/findings/analysis.h"
#include "core/model/allocator_facts.h"
#include "core/model/codec/keys.h"
#include "core/model/metric_names.h"
#include "tests/ui/answering_fixture.h"
#include "ui/panels/chart.h"
#include "ui/session/compare_page.h"
#include "ui/support/text.h"
#include "ui/theme/theme.h"

namespace gpuline::ui {
namespace {

TEST_F(Answering, ASessionLeadsWithItsFindingsWhoseEvidenceZooms) {
  openTraining();
  const Analysis& analysis = *views().answers().analysis();
  ASSERT_FALSE(analysis.findings.empty());
  EXPECT_TRUE(
      shows("The main reason for idle time is \"CPU busy with other work\", which takes 37% of the time."));
  for (const auto& headline : analysis.headlines) EXPECT_TRUE(shows(qs(headline.text)));
  for (QAbstractButton* card : views().findChildren<QAbstractButton*>()) {
    if (card->accessibleDescription().contains(qs(analysis.findings[0].title).chopped(1)))
      QTest::mouseClick(card, Qt::LeftButton);
  }
  EXPECT_EQ(find<QTableView>("Findings").currentIndex().row(), 0);
  EXPECT_TRUE(shows(qs(analysis.findings[0].advice)));
  const TimeSpan first = analysis.findings[0].evidence.at(0).span;
  EXPECT_NEAR(viewport().span().length(), 1.5 * first.length(), 2);
  auto& sheet = find<QTextBrowser>("Advice and evidence");
  Q_EMIT sheet.anchorClicked(QUrl("link:1"));
  EXPECT_TRUE(
      comesTrue([&] { return views().workspace().range() == analysis.findings[0].evidence.at(1).span; }));
}

TEST_F(Answering, IdleTimeIsDrawnByCauseAndAddsUpInItsTable) {
  openTraining();
  views().navigator().show({SampleRun::kOrigin + 4 * kMs, SampleRun::kOrigin + 8 * kMs}, 0);
  const timeline::Row& row = views().navigator().scene().layout.rows().at(1);
  ASSERT_EQ(row.title, "Why idle");
  const QPoint gap(pointAt(0, 6'900'000).x(),
                   static_cast<int>(views().timeline().frame().y(row.laneTop(0) + 8)));
  const QColor idle = canvas()->grab().toImage().pixelColor(gap);
  EXPECT_TRUE(idle.lightness() > 200 && idle.lightness() < 235 && idle.hsvSaturation() < 16)
      << "no quiet grey";
  EXPECT_EQ(views().timeline().cardAt(gap).value().subtitle, "load");
  showPanel("GPU time");
  auto& parts = find<QTableView>("Where the time went");
  EXPECT_TRUE(cellReads(parts, 0, 2, "69.0 ms"));
  EXPECT_TRUE(cellReads(parts, 1, 0, "Idle: CPU busy with other work"));
  auto& sites = find<QTableView>("While the GPU was idle");
  ASSERT_TRUE(cellReads(sites, 0, 0, "load · CPU busy with other work"));
  clickRow(sites, 0);
  EXPECT_NEAR(viewport().span().length(), 3 * kMs, 100'000);
  views().workspace().setRange(TimeSpan{SampleRun::kOrigin + 3 * kMs, SampleRun::kOrigin + 4 * kMs});
  EXPECT_TRUE(cellReads(parts, 0, 2, "1.00 ms"));
}

TEST_F(Answering, IdleGapsAreVisitedFromTheLongestDown) {
  SampleRun run(folder_ / "gaps.gpuline");
  const TrackId stream = run.stream(7);
  for (const Time start : {0, 3, 13, 19}) run.add(stream, EventKind::Kernel, "work", start * kMs, kMs);
  const TrackId other = run.writer->addTrack(
      {.kind = TrackKind::Stream, .device = run.writer->addDevice({1, "Test GPU"}), .stream = 7});
  for (const Time start : {0, 8}) run.add(other, EventKind::Kernel, "work", start * kMs, kMs);
  run.finish();
  open(folder_ / "gaps.gpuline");
  const auto measures = [&](Time from, Time to) {
    return views().workspace().range() ==
           TimeSpan{SampleRun::kOrigin + from * kMs, SampleRun::kOrigin + to * kMs};
  };
  showPanel("GPU time");
  press("Longest gap");
  EXPECT_TRUE(measures(4, 13));
  key(Qt::Key_I);
  EXPECT_TRUE(measures(1, 8));
  EXPECT_NEAR(viewport().span().length(), 1.5 * 7 * kMs, 2);
  EXPECT_TRUE(comesTrue([&] { return find<QComboBox>("Device").currentText() == "GPU 1"; }));
  key(Qt::Key_I, Qt::ShiftModifier);
  EXPECT_TRUE(measures(4, 13));
}

TEST_F(Answering, ASlowStepSaysWhatDiffersAndShowsItsCriticalPath) {
  openTraining();
  showPanel("Steps");
  EXPECT_TRUE(shows("14.0 ms, slow"));
  EXPECT_TRUE(viewport().showsAll());
  auto& chart = find<Chart>("Step times");
  QCoreApplication::processEvents();
  QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.pixelOf({11, 1e6}));
  EXPECT_TRUE(shows("5.03 ms · 20 steps"));
  key(Qt::Key_Right);
  EXPECT_TRUE(shows("14.0 ms, slow"));
  auto& differences = find<QTableView>("What differs in this step");
  EXPECT_TRUE(cellReads(differences, 0, 0, "gemm<float>"));
  EXPECT_TRUE(cellReads(differences, 0, 1, "+9.00 ms"));
  press("Critical path");
  auto& path = find<QTableView>("Critical path");
  EXPECT_TRUE(cellReads(path, 0, 3, "12.0 ms"));
  EXPECT_TRUE(cellReads(path, 1, 0, "load"));
  const QPoint under =
      pointAt(0, views().workspace().range()->end - kMs - session().origin()) + QPoint(0, 11);
  EXPECT_EQ(canvas()->grab().toImage().pixelColor(under), theme().danger);
  press("Clear path");
  EXPECT_NE(canvas()->grab().toImage().pixelColor(under), theme().danger);

  views().dismiss();
  key(Qt::Key_0);
  QTest::mouseClick(canvas(), Qt::LeftButton, {}, pointAt(0, 3'500'000));
  key(Qt::Key_C);
  EXPECT_TRUE(cellReads(find<QTableView>("Critical path"), 0, 3, "3.00 ms"));
}

TEST_F(Answering, AMeasuredRangeNarrowsFindingsAndStepsButNotThePanelThatChoseIt) {
  openTraining();
  const std::vector<Step>& steps = views().answers().analysis()->stepsOwner->at(0).steps;
  views().workspace().setRange(TimeSpan{steps[2].span.start, steps[4].span.end});
  showPanel("Findings");
  auto& findings = find<QTableView>("Findings");
  EXPECT_TRUE(cellReads(findings, 0, 2, "6.05 ms"));
  EXPECT_EQ(findings.model()->rowCount(), 2);

  showPanel("Steps");
  EXPECT_TRUE(shows("3 steps, typically"));
  auto& chart = find<Chart>("Step times");
  QCoreApplication::processEvents();
  QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.pixelOf({0, 1e6}));
  key(Qt::Key_Right);
  EXPECT_EQ(views().workspace().range(), steps[3].span);
  EXPECT_TRUE(shows("step 4: 5.03 ms · 3 steps"));
  views().workspace().setRange({});
  EXPECT_TRUE(shows("20 steps, typically"));
}

TEST_F(Answering, CallStacksShowInTheDetailsAndAsATree) {
  openTraining();
  QTest::mouseClick(canvas(), Qt::LeftButton, {}, pointAt(0, 3'500'000));
  EXPECT_TRUE(shows("forward()\n/src/model.cu:42\nmain"));
  showPanel("Call sites");
  auto& tree = find<QTreeView>("GPU time by call site");
  const QAbstractItemModel& model = *tree.model();
  ASSERT_TRUE(cellReads(tree, 0, 0, "main at main.cu:7"));
  EXPECT_EQ(model.index(0, 0, model.index(0, 0)).data(), "forward() at model.cu:42");
}

TEST_F(Answering, TwoRunsAreComparedOnTimelinesThatStayAligned) {
  writeTraining(folder_ / "before.gpuline", 2 * kMs, -500 * kMs);
  open(folder_ / "before.gpuline");
  writeTraining(folder_ / "after.gpuline", 12 * kMs);
  open(folder_ / "after.gpuline");
  command({"File", "Compare", "before"});
  EXPECT_TRUE(shows("Slower by"));
  auto& table = find<QTableView>("Changes in kernels");
  EXPECT_TRUE(cellReads(table, 0, 1, "slower"));
  const auto& page = *qobject_cast<ComparePage*>(window_->currentPage());
  const Time before = page.navigator(0)->viewport().span().length();
  auto& after = find<TimelineWidget>("Timeline after");
  QTest::keyClick(&after, Qt::Key_W);
  const TimeSpan first = page.navigator(0)->viewport().span();
  const TimeSpan second = page.navigator(1)->viewport().span();
  EXPECT_LT(first.length(), before);
  EXPECT_EQ(first.length(), second.length());
  EXPECT_NEAR(second.start - first.start, 500 * kMs, 15 * kMs);
  key(Qt::Key_0);
  EXPECT_TRUE(page.navigator(0)->viewport().showsAll());
  clickRow(table, 0);
  EXPECT_TRUE(page.navigator(0)->workspace().highlight());
  key(Qt::Key_Escape);
  EXPECT_FALSE(page.navigator(0)->workspace().highlight());
  window_->compare({qs((folder_ / "absent").string())}, {qs((folder_ / "before.gpuline").string())});
  EXPECT_TRUE(shows("Cannot compare these runs"));
}

TEST_F(Answering, TheStepsPanelTellsAServersKindsOfStepApart) {
  SampleRun run(folder_ / "server.gpuline");
  const TrackId stream = run.stream(7);
  const TrackId ranges = run.threadTrack(TrackKind::Ranges);
  for (Time step = 0, start = 0; step < 12; ++step) {
    const Time length = (step % 6 == 0 ? 30 : step == 8 ? 9 : 3) * kMs;
    run.add(ranges, EventKind::Range, step % 6 == 0 ? "step[EXTEND bs=1 toks=99]" : "step[DECODE bs=4]",
            start, length);
    run.add(stream, EventKind::Kernel, "work", start, length);
    start += length;
  }
  run.finish();
  open(folder_ / "server.gpuline");
  showPanel("Steps");
  EXPECT_TRUE(shows("9.00 ms, decode, slow"));
  EXPECT_TRUE(shows("10 decode (blue) · 2 prefill (green)"));
}

TEST_F(Answering, AServersBatchesAndGraphLaunchesHaveAPanelAndDetails) {
  SampleRun run(folder_ / "server.gpuline");
  const TrackId stream = run.stream(7);
  const TrackId ranges = run.threadTrack(TrackKind::Ranges);
  const TrackId calls = run.threadTrack(TrackKind::Api);
  for (std::uint64_t id = 1; id <= 4; ++id) {
    const Time start = static_cast<Time>(id) * 5 * kMs;
    run.add(ranges, EventKind::Range, "step[DECODE bs=4]", start, 5 * kMs);
    run.add(calls, EventKind::RuntimeCall, "cudaGraphLaunch", start, kMs / 2, {.correlation = id});
    for (const Time node : {1, 2, 3}) {
      run.add(stream, EventKind::Kernel, node == 2 ? "softmax_warp" : "sgemm", start + node * kMs, kMs,
              {.correlation = id});
    }
  }
  run.finish();
  open(folder_ / "server.gpuline");
  showPanel("Serving and graphs");
  EXPECT_TRUE(shows("800 tokens per second. Graphs ran 100%"));
  clickRow(find<QTableView>("Graph launches"), 0);
  for (const char* text :
       {"Graph launch\nNodes\n3", "Total GPU time\n3.00 ms", "Matrix product\n2 in 2.00 ms"})
    EXPECT_TRUE(shows(text));
}

TEST_F(Answering, TheLateRankStandsOutInTheHeatMap) {
  create_directory(folder_ / "job");
  for (std::int64_t rank = 0; rank < 4; ++rank) {
    SampleRun run(folder_ / "job" / (std::to_string(rank) + ".gpuline"));
    run.writer->updateProcess(0, {.pid = 100 + rank, .host = "node", .rank = rank});
    const TrackId stream = run.stream(7);
    const TrackId ranges = run.threadTrack(TrackKind::Ranges);
    const Time work = (rank == 2 ? 8 : 4) * kMs;
    for (Time start = 0; start < 100 * kMs; start += 10 * kMs) {
      run.add(ranges, EventKind::Range, "step", start, 10 * kMs);
      run.add(stream, EventKind::Kernel, "work", start, work);
      run.add(stream, EventKind::Kernel, "ncclDevKernel_AllReduce_Sum_f32_RING_LL", start + work,
              9 * kMs - work);
    }
    run.finish();
  }
  open(folder_ / "job");
  showPanel("Ranks");
  EXPECT_TRUE(shows("Rank 2 on node held the others up"));
  EXPECT_TRUE(cellReads(find<QTableView>("Ranks"), 0, 2, "40.0 ms"));
  auto& heat = find<QTableView>("Working time by rank and step");
  const QAbstractItemModel& model = *heat.model();
  EXPECT_EQ(model.index(2, 5).data(Qt::UserRole), 1.0);
  EXPECT_EQ(model.index(1, 5).data(Qt::UserRole), 0.0);
  clickRow(heat, 2, 5);
  EXPECT_EQ(views().workspace().range(),
            (TimeSpan{session().origin() + 50 * kMs, session().origin() + 60 * kMs}));
  views().workspace().select(
      TrackEvent{0, session().eventAt(0, 0, session().origin() + 56 * kMs, 0).value()});
  EXPECT_TRUE(shows("Waiting for others\n4.00 ms\nTransfer\n1.00 ms\nLast to arrive\nrank 2"));
  views().workspace().setRange(TimeSpan{session().origin() + 20 * kMs, session().origin() + 40 * kMs});
  EXPECT_TRUE(cellReads(find<QTableView>("Ranks"), 0, 2, "8.00 ms"));
  EXPECT_EQ(model.columnCount(), 2);
}

TEST_F(Answering, OneRanksCollectivesShowTheirBandwidthAsALowerBound) {
  openSteps(1, [](SampleRun& run) {
    const Attributes arguments = {{"Collective name", "allreduce"},
                                  {"In msg nelems", 1'000'000},
                                  {"dtype", "Float"},
                                  {"Group size", 4}};
    run.add(0, EventKind::Kernel, "ncclDevKernel_Generic", 20 * kMs, kMs,
            {.detail = run.writer->internDetail(arguments)});
  });
  showPanel("Ranks");
  EXPECT_TRUE(cellReads(find<QTableView>("Collectives by group"), 0, 6, "≥ 6.00 GB/s"));
  views().workspace().select(
      TrackEvent{0, session().eventAt(0, 0, SampleRun::kOrigin + 20 * kMs + 1, 0).value()});
  EXPECT_TRUE(shows("Algorithm bandwidth\n≥ 4.00 GB/s"));
}

TEST_F(Answering, CountersShowAsAFewTitledColumnsWithAVerdict) {
  openSteps(1, [](SampleRun& run) {
    run.writer->setRun({.source = "capture", .attributes = {{attr::kMetrics, "roofline,memory"}}});
    Attributes values;
    for (const std::string& name : resolveMetrics(std::vector<std::string>{"roofline"}).metrics)
      values.push_back({name, 1e6});
    setAttribute(values, metric::kComputeShare, 12.0);
    setAttribute(values, metric::kMemoryShare, 91.0);
    run.add(0, EventKind::Kernel, "copyRows", 2 * kMs, kMs, {.detail = run.writer->internDetail(values)});
  });
  showPanel("Counters");
  auto& table = find<QTableView>("Hardware counters");
  EXPECT_TRUE(cellReads(table, 0, 1, "Bound by memory"));
  EXPECT_LT(table.model()->columnCount(), 10);
  EXPECT_EQ(table.model()->headerData(5, Qt::Horizontal).toString(), "Memory use");
  EXPECT_TRUE(cellReads(table, 0, 5, "91.0%"));
  clickRow(table, 0);
  EXPECT_TRUE(selects(2 * kMs));
  EXPECT_TRUE(shows("Bound by memory"));
  views().workspace().setRange(TimeSpan{SampleRun::kOrigin, SampleRun::kOrigin + kMs});
  EXPECT_TRUE(shows("No kernel in the selected range has counters."));
}

TEST_F(Answering, MemoryIsListedByLineWhereAllocationsHaveOne) {
  openSteps(1, [](SampleRun& run) {
    const TrackId track =
        run.writer->addTrack({.kind = TrackKind::GpuOther, .device = 0, .name = "Allocations"});
    const DetailId line = run.writer->internDetail(attributesOf(AllocationOrigin{"/src/train.py:7 (step)"}));
    for (const std::int64_t at : {1000, 2000})
      run.add(track, EventKind::Allocation, "Allocate", at, 0,
              {.value = 1 << 20, .serial = at, .detail = line});
  });
  showPanel("Memory");
  EXPECT_TRUE(cellReads(find<QTableView>("Allocations"), 0, 0, "train.py:7 (step)"));
  EXPECT_TRUE(cellReads(find<QTableView>("Allocations"), 0, 1, "2.00 MiB"));
}

TEST_F(Answering, MemoryShowsItsPeakItsLeaksAndTheKernelsThatFaultsStalled) {
  openSteps(3, [](SampleRun& run) {
    const TrackId track =
        run.writer->addTrack({.kind = TrackKind::GpuOther, .device = 0, .name = "Allocations"});
    run.add(track, EventKind::Allocation, "Allocate", 1000, 0, {.value = 1 << 20, .serial = 0x1000});
    run.add(track, EventKind::Allocation, "Allocate", kMs, 0, {.value = 3 << 20, .serial = 0x2000});
    run.add(track, EventKind::Allocation, "Free", 2 * kMs, 0, {.value = 3 << 20, .serial = 0x2000});
    run.add(run.writer->addTrack({.kind = TrackKind::GpuOther, .device = 0, .name = "Page faults"}),
            EventKind::PageFault, "GPU page faults", kMs + 250'000, 100'000, {.value = 7});
  });
  showPanel("Memory");
  EXPECT_TRUE(shows("4.00 MiB in 2 blocks"));
  chooseItem("Moment", 1);
  auto& table = find<QTableView>("Allocations");
  EXPECT_TRUE(cellReads(table, 0, 3, "0x1000"));
  clickRow(table, 0);
  EXPECT_TRUE(selects(1000));
  showPanel("Unified memory");
  auto& stalled = find<QTableView>("Kernels stalled by page faults");
  EXPECT_TRUE(cellReads(stalled, 0, 1, "100 µs"));
  clickRow(stalled, 0);
  EXPECT_TRUE(selects(kMs + 200'000));
  key(Qt::Key_M);
  EXPECT_TRUE(cellReads(find<QTableView>("Unified memory"), 0, 3, "100 µs"));
  views().workspace().setRange(TimeSpan{SampleRun::kOrigin, SampleRun::kOrigin + kMs});
  EXPECT_TRUE(shows("None in the selected range."));
  views().workspace().setRange(TimeSpan{SampleRun::kOrigin, SampleRun::kOrigin + kMs / 2});
  showPanel("Memory");
  EXPECT_TRUE(shows("1.00 MiB in 1 block"));
}

TEST_F(Answering, PanelsWithNothingToShowHaveNoTab) {
  openTraining();
  showPanel("Events");
  auto& bar = find<QTabBar>("Panels");
  QStringList titles;
  for (int tab = 0; tab < bar.count(); ++tab) titles << bar.tabText(tab).section(" (", 0, 0);
  EXPECT_EQ(
      titles.join(','),
      "Findings,What if,GPU time,Steps,Kernels,Launches,API calls,Ranges,GPU by range,Call sites,Events,SQL");
}

}  // namespace
}  // namespace gpuline::ui
