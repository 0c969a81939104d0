// The layout on a small screen, the tables' filters, and the list of sessions.

#include <QHeaderView>
#include <QListWidget>
#include <QSettings>
#include <QTreeWidget>

#include "tests/ui/window_fixture.h"
#include "ui/answers/lead_bar.h"
#include "ui/panels/table_commands.h"
#include "ui/session/preferences.h"
#include "ui/support/text.h"
#include "ui/theme/theme.h"

namespace gpuline::ui {
namespace {

using test::SampleRun;

TEST_F(Window, OnALaptopTheTimelineOpensOnTheGpusWorkWithItsLaunchesInSight) {
  openSteps(10, [](SampleRun& run) {
    run.add(2, EventKind::Range, "start-up", -500 * SampleRun::kStep, 400 * SampleRun::kStep);
    for (int number = 10; number < 20; ++number)
      run.add(run.stream(number), EventKind::Kernel, "k" + std::to_string(number), 600'000, 1000);
    for (int thread = 2; thread < 50; ++thread)
      run.add(run.threadTrack(TrackKind::Stacks, thread), EventKind::SampledFrame, "[blocked]",
              -500 * SampleRun::kStep, 510 * SampleRun::kStep);
  });
  EXPECT_TRUE(comesTrue([&] { return canvas()->height() >= 0.6 * window_->height(); }));
  EXPECT_LT(viewport().span().length(), 12 * SampleRun::kStep);
  EXPECT_LT(viewport().span().start, SampleRun::kOrigin + 10'000);
  for (const TrackId track : {0, 3})
    EXPECT_TRUE(views().timeline().frame().plot().contains(pointAt(track, 500 * SampleRun::kStep + 60'000)))
        << track;
  const auto& table = find<QTableView>("Kernels");
  EXPECT_GE(table.viewport()->height(), 4 * table.verticalHeader()->defaultSectionSize());
}

TEST_F(Window, ADockKeepsTheSizeThatItWasDraggedToEvenAfterASmallWindow) {
  openSteps(2);
  find<QTableView>("Kernels");
  const auto height = [&] { return views().docking().dock(Docking::kPanels).height(); };
  ASSERT_TRUE(comesTrue([&] { return canvas()->height() >= 0.6 * window_->height(); }));
  const int wanted = height() + 150;
  const QPoint edge = views().docking().dock(Docking::kPanels).geometry().topLeft() + QPoint(200, -1);
  drag(&views().docking(), edge, edge - QPoint(0, 150));
  ASSERT_EQ(height(), wanted);
  window_->resize(900, 420);
  ASSERT_TRUE(comesTrue([&] { return height() < wanted; }));
  restartWindow();
  open(folder_ / "steps.gpuline");
  EXPECT_TRUE(comesTrue([&] { return height() == wanted; }));
  press("Enlarge Panels");
  EXPECT_TRUE(comesTrue([&] { return height() > wanted; }));
}

TEST_F(Window, PanelsWhoseTabsDoNotFitAreUnderMoreAndNoTabIsCut) {
  open(test::sourceDir() / "tests/formats/v1/complete.gpuline");
  showPanel("SQL");
  const auto& bar = find<QTabBar>("Panels");
  const auto& more = find<QAbstractButton>("List Panels");
  const auto isWhole = [&] { return bar.sizeHint().width() <= bar.width() && bar.tabRect(0).left() == 0; };
  for (const char* title : {"SQL", "Console", "Events", "Kernels"}) {
    showPanel(title);
    EXPECT_EQ(bar.tabText(bar.currentIndex()), title);
    EXPECT_TRUE(comesTrue(isWhole)) << title;
    EXPECT_TRUE(more.isVisible()) << title;
  }
  find<QTableView>("Kernels");

  pick(views().docking().dock(Docking::kDetails).menu(), "Hide");
  EXPECT_TRUE(comesTrue([&] { return !more.isVisible() && isWhole(); }));
  EXPECT_EQ(bar.count(), views().docking().dock(Docking::kPanels).tabCount());
}

TEST_F(Window, EveryKindOfTableFiltersAsYouType) {
  openSteps(3);
  auto& kernels = find<QTableView>("Kernels");
  ASSERT_TRUE(cellReads(kernels, 1, StatisticsModel::kMedian, "50.0 µs"));
  type("Filter Kernels", "MORE relu");
  EXPECT_EQ(kernels.model()->rowCount(), 1);
  EXPECT_TRUE(cellReads(kernels, 0, StatisticsModel::kShare, "14.2%"));
  key(Qt::Key_Escape);
  EXPECT_EQ(kernels.model()->rowCount(), 2);

  showPanel("GPU by range");
  const QAbstractItemModel& tree = *find<QTreeView>("GPU time by range").model();
  type("Filter GPU time by range", "gemm");
  EXPECT_TRUE(
      comesTrue([&] { return csvOf(tree).contains("step > void blas") && !csvOf(tree).contains("Memcpy"); }));

  showPanel("SQL");
  press("Run");
  auto& rows = find<QTableView>("Query result");
  ASSERT_TRUE(cellReads(rows, 0, 2, "302000"));
  type("Filter Query result", "301000");
  ASSERT_EQ(rows.model()->rowCount(), 1);
  clickRow(rows, 0);
  EXPECT_TRUE(selects(SampleRun::kStep + 200'000));
  type("Filter Query result", "nothing");
  EXPECT_TRUE(shows("No row matches the filter."));
}

TEST_F(Window, EveryLaunchAndCopyIsListedWithItsShapeAndSortsAndFilters) {
  openSteps(3, [](SampleRun& run) {
    const KernelLaunch launch{.grid = Dim3{4, 1, 1},
                              .block = Dim3{16, 16, 1},
                              .registers = 40,
                              .staticShared = 1024,
                              .dynamicShared = 2048};
    run.add(1, EventKind::Kernel, "tile", 800'000, 1000,
            {.detail = run.writer->internDetail(attributesOf(launch))});
  });
  showPanel("Launches");
  auto& table = find<QTableView>("Launches");
  ASSERT_TRUE(shows("10 kernels and copies."));
  EXPECT_TRUE(cellReads(table, 0, 8, "1.00 MiB"));
  EXPECT_TRUE(cellReads(table, 0, 9, "10.5 GB/s"));
  QHeaderView* header = table.horizontalHeader();
  QTest::mouseClick(header->viewport(), Qt::LeftButton, {}, {header->sectionViewportPosition(6) + 30, 8});
  for (int column = 4; const char* text : {"4 x 1 x 1", "16 x 16 x 1", "40", "3.00 KiB"})
    EXPECT_TRUE(cellReads(table, 0, column++, text));
  type("Filter Launches", "gemm");
  ASSERT_TRUE(shows("3 kernels and copies."));
  clickRow(table, 1);
  EXPECT_TRUE(selects(SampleRun::kStep + 200'000));
}

TEST_F(Window, TheHeadlineSaysHowMuchOfTheCopyingKernelsOverlap) {
  openSteps(1, [](SampleRun& run) { run.add(1, EventKind::Kernel, "beside", 115'000, 50'000); });
  EXPECT_TRUE(shows("Copy time overlapped: 25.0%"));
  showPanel("GPU time");
  EXPECT_TRUE(shows("Copies take 100 µs, and kernels run at the same time for 25% of that."));
}

TEST_F(Window, SessionsAreListedByCommandAndOutcomeAndSearched) {
  for (const int status : {0, 3}) {
    const std::filesystem::path file = folder_ / ("train-" + std::to_string(status) + ".gpuline");
    SampleRun run(file);
    run.addSteps(2);
    run.writer->setRun({.source = "capture", .command = {"/opt/train", status == 0 ? "--small" : "--huge"}});
    run.writer->updateProcess(0, {.exitCode = status});
    run.finish();
    // As the first release listed it.
    rememberSession({{qs(file.string())}, QDateTime::currentDateTime()});
  }
  restartWindow();
  auto& recent = find<QListWidget>("Recent sessions");
  ASSERT_TRUE(comesTrue([&] { return recent.item(0)->text().startsWith("train --"); }));
  type("Search sessions", "exit status 3");
  ASSERT_EQ(recent.count(), 1);
  EXPECT_EQ(recent.item(0)->text(), "train --huge");
  command({"File", "Open Recent", "train --small\tFinished"});
  const auto* tabs = window_->findChild<QTabWidget*>();
  EXPECT_TRUE(comesTrue([&] { return tabs->tabText(1) == "train --small · Finished · 1.90 ms"; }));
  QSettings settings;
  settings.sync();
  EXPECT_THAT(test::readFile(settings.fileName().toStdString()), testing::Not(testing::HasSubstr("label")));
}

TEST_F(Window, TheFormTestsAHostAndForgetsTheAnswerWhenTheHostChanges) {
  test::writeFile(folder_ / "ssh", R"(for word; do host=$script; script=$word; done
if [ "$host" = down ]; then echo 'ssh: connect to host down: No route to host' >&2; exit 255; fi
exec sh -c "$script")");
  FormValues form;
  form.set(&RecordSpec::host, "down");
  form.set(&RecordSpec::ssh, "sh " + qs((folder_ / "ssh").string()));
  form.set(&RecordSpec::remoteGpuline, qs(test::gpulineProgram().string()));
  window_->showForm(form);
  find<QAbstractButton>("Test connection").click();
  EXPECT_TRUE(shows("Cannot reach down: ssh: connect to host down: No route to host. Check the network"));
  type("Host", "up");
  EXPECT_FALSE(visibleText().contains("Cannot reach"));
  find<QAbstractButton>("Test connection").click();
  EXPECT_TRUE(shows("ssh works, and gpuline runs there."));
}

TEST_F(Window, ASentenceShowsNoBackticksButACommandKeepsItsOwn) {
  openSteps(1, [](SampleRun& run) {
    run.writer->setRun({.source = "capture", .command = {"echo", "`date`"}});
    run.writer->addDiagnosis({"odd", 4711, "Run `gpuline doctor` first."});
  });
  EXPECT_TRUE(shows("Run “gpuline doctor” first."));
  EXPECT_TRUE(shows("echo '`date`'"));
}

TEST_F(Window, AnEmptyTickBoxInAListShowsInTheDarkTheme) {
  applyTheme(ThemeMode::Dark);
  QTreeWidget list;
  list.addTopLevelItem(new QTreeWidgetItem);
  list.topLevelItem(0)->setCheckState(0, Qt::Unchecked);
  const QImage picture = list.grab().toImage().convertToFormat(QImage::Format_RGB32);
  const auto* pixels = reinterpret_cast<const QRgb*>(picture.constBits());
  EXPECT_GE(std::count(pixels, pixels + picture.sizeInBytes() / 4, theme().faint.rgb()), 4 * 12);
}

TEST(Headlines, ACrampedFindingKeepsItsCulpritAndItsSaving) {
  const auto within = [](qsizetype most) {
    return shortenedHeadline("The CPU runs aten::unflatten_dense_tensors. Fixing this could save about 5 ms.",
                             true, [most](const QString& text) { return text.size() <= most; })
        .toStdString();
  };
  EXPECT_EQ(within(70), "The CPU runs aten::unflatten_dense_tensors. Could save 5 ms.");
  EXPECT_EQ(within(47), "The CPU runs aten::unflatten_… Could save 5 ms.");
  EXPECT_EQ(within(32), "The CPU runs … Could save 5 ms.");
}

}  // namespace
}  // namespace gpuline::ui
