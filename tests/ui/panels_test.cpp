#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QTextDocument>
#include <QTreeView>

#include "tests/ui/window_fixture.h"
#include "ui/panels/chart.h"
#include "ui/panels/table_commands.h"

namespace gpuline::ui {
namespace {

using test::SampleRun;
using Column = StatisticsModel::Column;

TEST_F(Window, TheKernelTableSortsAndKeepsItsSelection) {
  openSteps(11);
  EXPECT_TRUE(shows("Kernels: 22 in 3.9"));
  auto& table = find<QTableView>("Kernels");
  ASSERT_TRUE(cellReads(table, 0, Column::kMedian, "305 µs"));
  EXPECT_TRUE(cellReads(table, 0, Column::kName, "gemm<float>"));
  EXPECT_TRUE(cellReads(table, 0, Column::kShare, "85.9%"));
  EXPECT_TRUE(cellReads(table, 1, Column::kTotal, "550 µs"));
  clickRow(table, 1);
  QHeaderView* header = table.horizontalHeader();
  QTest::mouseClick(header->viewport(), Qt::LeftButton, {},
                    {header->sectionViewportPosition(Column::kTotal) + 30, 8});
  EXPECT_TRUE(cellReads(table, 0, Column::kTotal, "550 µs"));
  EXPECT_EQ(table.currentIndex().row(), 0);
  QTest::mouseClick(header->viewport(), Qt::LeftButton, {},
                    {header->sectionViewportPosition(Column::kLongest) + 30, 8});
  EXPECT_TRUE(cellReads(table, 0, Column::kLongest, "310 µs"));
}

TEST_F(Window, NamesStayPlainText) {
  openSteps(1);
  auto& table = find<QTableView>("Kernels");
  ASSERT_TRUE(cellReads(table, 1, Column::kMedian, "50.0 µs"));
  QTextDocument toolTip;
  toolTip.setHtml(table.model()->index(1, 0).data(Qt::ToolTipRole).toString());
  EXPECT_EQ(toolTip.toPlainText(), SampleRun::kMarkup);
  clickRow(table, 1);
  EXPECT_TRUE(shows(SampleRun::kMarkup));
  key(Qt::Key_C, Qt::ControlModifier);
  EXPECT_EQ(QApplication::clipboard()->text(), SampleRun::kMarkup);
  for (const QLabel* label : window_->findChildren<QLabel*>()) EXPECT_EQ(label->textFormat(), Qt::PlainText);
  EXPECT_THAT(
      csvOf(*table.model()).toStdString(),
      testing::HasSubstr("\n\"'=<b>relu</b> &amp; "
                         "\"\"more\"\"\",0.14285714285714285,50000,1,50000,50000,50000,50000,50000,\n"));
}

TEST_F(Window, TheHistogramAndTheTableLeadToEvents) {
  openSteps(11);
  auto& table = find<QTableView>("Kernels");
  ASSERT_TRUE(cellReads(table, 0, Column::kMedian, "305 µs"));
  clickRow(table, 0);
  ASSERT_TRUE(shows("11 events · median 305 µs"));
  key(Qt::Key_Return);
  EXPECT_TRUE(selects(10 * SampleRun::kStep + 200'000));
  EXPECT_TRUE(shows("this is the longest"));
  EXPECT_FALSE(views().workspace().highlight());
  auto& histogram = find<Chart>("Histogram of durations");
  QCoreApplication::processEvents();
  QTest::mouseClick(&histogram, Qt::LeftButton, {}, histogram.pixelOf({0.5, 0.5}));
  EXPECT_TRUE(selects(200'000));

  showPanel("Over time", "Charts");
  ASSERT_TRUE(shows("Duration, against when it started"));
  auto& dots = find<Chart>("Duration over time");
  QCoreApplication::processEvents();
  QTest::mouseClick(&dots, Qt::LeftButton, {}, dots.pixelOf({4'200'000, 304'000}));
  EXPECT_TRUE(selects(4'200'000));
}

TEST_F(Window, TablesAndTheHistogramFollowAMeasuredRange) {
  openSteps(10);
  drag(canvas(), pointAt(0, 1'950'000), pointAt(0, 4'950'000), Qt::ShiftModifier);
  auto& table = find<QTableView>("Kernels");
  ASSERT_TRUE(cellReads(table, 0, Column::kCalls, "3"));
  clickRow(table, 0);
  EXPECT_TRUE(shows("3 events in the range · median 303 µs"));
  showPanel("Copies");
  EXPECT_TRUE(cellReads(find<QTableView>("Copies"), 0, Column::kBytes, "3.00 MiB"));
  QTest::mouseClick(canvas(), Qt::LeftButton, {}, {600, 10});
  EXPECT_TRUE(cellReads(find<QTableView>("Copies"), 0, Column::kCalls, "10"));
}

TEST_F(Window, TheEventListFollowsTheSearchAndLeadsToEvents) {
  openSteps(300);
  showPanel("Events");
  ASSERT_TRUE(shows("1,800 events."));
  auto& table = find<QTableView>("Events");
  EXPECT_EQ(table.model()->index(1799, 2).data(), "299.7 ms");
  type("Search", "memcpy htod");
  ASSERT_TRUE(shows("300 highlighted events."));
  clickRow(table, 2);
  EXPECT_TRUE(selects(2 * SampleRun::kStep + 40'000));
  showPanel("Throughput", "Charts");
  EXPECT_TRUE(shows("Throughput, against size"));
}

TEST_F(Window, GpuTimeIsShownByRangeBothWays) {
  openSteps(1);
  showPanel("GPU by range");
  QAbstractItemModel& tree = *find<QTreeView>("GPU time by range").model();
  ASSERT_TRUE(comesTrue([&] { return tree.index(0, 0).data() == "step"; }));
  EXPECT_EQ(tree.index(0, 2).data(), "400 µs");
  EXPECT_TRUE(csvOf(tree).contains("\nstep > Memcpy HtoD,0.2222222222222222,100000,1\n"));
  QTest::keyClick(&find<QAbstractButton>("Bottom up"), Qt::Key_Space);
  ASSERT_TRUE(comesTrue([&] { return tree.index(0, 0).data() == "gemm<float>"; }));
  EXPECT_EQ(tree.index(0, 0, tree.index(0, 0)).data(), "step");
}

TEST_F(Window, ABookmarkKeepsItsNoteWithoutChangingTheFile) {
  openSteps(10);
  const std::string before = test::readFile(folder_ / "steps.gpuline");
  QTest::mouseClick(canvas(), Qt::LeftButton, {}, pointAt(0, 3'300'000));
  key(Qt::Key_B);
  QTest::keyClicks(QApplication::focusWidget(), "slow one");
  key(Qt::Key_Return);
  ASSERT_TRUE(comesTrue([&] { return views().workspace().bookmarks().at(0).note == "slow one"; }));
  restartWindow();
  open(folder_ / "steps.gpuline");
  showPanel("Bookmarks");
  auto& table = find<QTableView>("Bookmarks");
  EXPECT_EQ(table.model()->index(0, 0).data(), "slow one");
  clickRow(table, 0);
  EXPECT_NEAR(viewport().span().length(), 1.5 * 303'000, 2);
  key(Qt::Key_Delete);
  EXPECT_TRUE(Workspace(views().workspace().recorded()).bookmarks().empty());
  EXPECT_EQ(test::readFile(folder_ / "steps.gpuline"), before);
}

TEST_F(Window, TotalsWithoutEventsStillFillTheTables) {
  SampleRun run(folder_ / "totals.gpuline");
  run.writer->addAggregate({EventKind::Kernel, "scale", 4, 8000});
  run.finish();
  open(folder_ / "totals.gpuline");
  EXPECT_TRUE(shows("totals, but no timeline"));
  EXPECT_TRUE(cellReads(find<QTableView>("Kernels"), 0, Column::kMean, "2.00 µs"));
  EXPECT_TRUE(cellReads(find<QTableView>("Kernels"), 0, Column::kLongest, "–"));
}

TEST_F(Window, AnEmptySessionGivesItsReasonAndItsFixFillsTheForm) {
  SampleRun run(folder_ / "empty.gpuline");
  run.writer->setRun({.source = "capture", .command = {"sh", "-c", "exit 3"}});
  run.writer->addDiagnosis({"no-device",
                            4711,
                            "No GPU is <visible>.",
                            "Unset the variable.",
                            {"cuInit returned 100"},
                            Fix{Fix::Setting::UnsetVariable, "CUDA_VISIBLE_DEVICES", "Show every GPU"}});
  run.finish();
  open(folder_ / "empty.gpuline");
  EXPECT_TRUE(shows("No GPU is <visible>.\nUnset the variable.\nEvidence\ncuInit returned 100"));
  EXPECT_FALSE(views().timeline().isVisible());
  press("Show every GPU…");
  EXPECT_TRUE(shows("env -u CUDA_VISIBLE_DEVICES gpuline record -- sh -c 'exit 3'"));
}

TEST_F(Window, TheBannerOffersTheFixOfTheDiagnosisThatItShows) {
  openSteps(1, [](SampleRun& run) {
    run.writer->setRun({.source = "capture", .command = {"sh"}});
    run.writer->addDiagnosis({"waiting-for-input", 4711, "It is waiting."});
    run.writer->addDiagnosis(
        {"odd", 4711, "Its time was up.", "", {}, Fix{Fix::Setting::Timeout, "90", "Allow more time"}});
  });
  ASSERT_TRUE(comesTrue([&] { return views().banner().text().contains("Its time was up."); }));
  const QPushButton* fix = views().banner().findChild<QPushButton*>();
  ASSERT_EQ(fix->text(), "Allow more time…");
  press(fix->text());
  EXPECT_TRUE(shows("gpuline record --timeout 90 -- sh"));
}

TEST_F(Window, ARunThatDiedOpensWithItsPostMortemAndTheMomentMarked) {
  constexpr Time kDeath = 6 * SampleRun::kStep;
  openSteps(5, [](SampleRun& run) {
    run.writer->setRun({.source = "capture"});
    run.writer->updateProcess(0, {.pid = 4711,
                                  .signal = 11,
                                  .endTime = SampleRun::kOrigin + kDeath,
                                  .openRanges = {{"epoch", "thread 1"}},
                                  .openCalls = {{"cudaDeviceSynchronize", "thread 1"}},
                                  .inFlight = {{"allreduce", "stream 8"}},
                                  .firstFailedCall = "cudaMalloc: out of memory"});
    run.writer->addDiagnosis({"crashed", 4711, "It crashed with SIGSEGV."});
    run.writer->addConsole({0, ConsoleStream::Errors, "10%\r90%\n\x1b[31mlast words\x1b[0m\n"});
    run.writer->count({"stray_pops", "A range was popped that was never pushed."}, 2);
  });
  for (const char* text :
       {"This run is incomplete. It crashed with SIGSEGV.", "Process 4711 was ended by SIGSEGV", "epoch",
        "cudaDeviceSynchronize", "Stream 8\nallreduce", "cudaMalloc: out of memory", "Stray pops: 2",
        "Its last output\n90%\nlast words"})
    EXPECT_TRUE(shows(text));
  const QColor mark = canvas()->grab().toImage().pixelColor(pointAt(0, kDeath));
  EXPECT_GT(mark.red(), 2 * mark.green());
  find<QAbstractButton>("Zoom to its last moments").click();
  EXPECT_TRUE(comesTrue([&] { return !viewport().showsAll(); }));
  EXPECT_GE(viewport().span().end - session().origin(), kDeath);
  showPanel("Console");
  EXPECT_TRUE(
      comesTrue([&] { return find<QPlainTextEdit>("Program output").toPlainText() == "90%\nlast words\n"; }));
}

TEST_F(Window, OnlyASimulatedRunSaysSo) {
  openSteps(1);
  EXPECT_FALSE(visibleText().contains("Simulated"));
  EXPECT_FALSE(visibleText().contains("incomplete"));
  std::filesystem::remove(folder_ / "steps.gpuline");
  openSteps(1, [](SampleRun& run) { run.writer->setRun({.simulated = true}); });
  EXPECT_TRUE(shows("Simulated GPU"));
}

TEST(ConsoleText, SurvivesBeingCutAnywhere) {
  const std::string bytes = "a\r\n\x1b]0;title\a\x1b[1;31mµs\x1b(B\x01\t1%\r99%\n";
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    ConsoleText text;
    const QString first = text.decode(bytes.substr(0, cut));
    EXPECT_EQ(first + text.decode(bytes.substr(cut)), "a\nµs\t1%\r99%\n") << cut;
  }
}

}  // namespace
}  // namespace gpuline::ui
