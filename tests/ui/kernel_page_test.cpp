#include <QDialog>
#include <QMenu>
#include <QPointer>
#include <QTableView>
#include <QTreeWidget>

#include "core/io/invocation_store.h"
#include "core/load/attached_counters.h"
#include "core/load/load.h"
#include "tests/support/process.h"
#include "tests/ui/recording_fixture.h"
#include "tests/unit/counters/ncu_files.h"
#include "ui/kernel/kernel_page.h"

namespace gpuline::ui {
namespace {

class Analysing : public Recording {
 protected:
  /// Records five launches of the kernel "empty". A second run does `again` first.
  void recordAndOpen(const std::string& again = ":", const std::string& argument = "plain") {
    test::writeFile(folder_ / "script.sh",
                    "if [ -e ran ]; then " + again + "; fi; touch ran; echo \"$2\" >argument\n\"$1\" 5");
    ASSERT_EQ(test::runGpuline({"record", "-o", file_, "--timeout", "200", "--", "sh", "script.sh",
                                test::buildDir() / "workloads/launches", argument},
                               {{{"LD_LIBRARY_PATH", test::buildDir() / "standin"}}, folder_.path()})
                  .status,
              0);
    open(file_);
  }

  void analyseFromTheTable() {
    showPanel("Kernels");
    auto& table = find<QTableView>("Kernels");
    ASSERT_TRUE(cellReads(table, 0, 0, "empty"));
    clickRow(table, 0);
    QAction* first = table.actions().front();
    ASSERT_EQ(first->text(), "Analyse empty…");
    first->trigger();
    ASSERT_TRUE(shows("--metrics analysis"));
  }
};

TEST_F(Analysing, MeasuresTheLaunchThatWasClickedAndFindsItAgain) {
  recordAndOpen();
  const std::string recorded = test::readFile(file_);
  SessionPage& source = *window_->currentSession();
  std::vector<TrackEvent> launches;
  session().visitEvents(session().tracksOf(TrackKind::Stream), {}, [&](TrackId track, const Event& event) {
    launches.push_back({track, event});
    return true;
  });
  views().workspace().select(launches.at(2));
  views().navigator().zoomToSelection();
  const Time middle = launches[2].event.start + launches[2].event.duration / 2 - session().origin();
  ASSERT_TRUE(comesTrue([&] { return viewport().span().end < launches[4].event.start; }));
  rightClick(pointAt(launches[2].track, middle), "Analyse");
  EXPECT_TRUE(shows("--metrics analysis --kernels '^empty$' --launch-skip 2 --launch-count 1"));
  EXPECT_TRUE(shows("No counters yet"));
  EXPECT_TRUE(attachedFiles(*source.workbench()->workspace().recorded()).empty());

  press("Run and measure");
  ASSERT_TRUE(shows("The counters are from 1 launch in another run"));
  EXPECT_TRUE(shows("Bound by"));
  EXPECT_TRUE(shows("Warps spend 60% of their time waiting for data from global or local memory"));
  EXPECT_THAT(visibleText().toStdString(), testing::Not(testing::HasSubstr("Not measured")));
  EXPECT_THAT(find<QWidget>("Roofline").accessibleDescription().toStdString(),
              testing::HasSubstr("FP32 peak"));
  const Session& timeline = *source.workbench()->workspace().recorded();
  EXPECT_EQ(timeline.attached().size(), 1U);
  EXPECT_FALSE(wasReplayed(timeline.run()));
  EXPECT_TRUE(test::readFile(file_) == recorded);

  restartWindow();
  std::filesystem::rename(file_, folder_ / "renamed.gpuline");
  open(folder_ / "renamed.gpuline");
  showPanel("Counters");
  EXPECT_TRUE(cellReads(find<QTableView>("Hardware counters"), 0, 0, "empty"));
  press("Analyse kernel");
  EXPECT_TRUE(shows("Bound by"));
  answerDialog("Delete");
  press("Detach counters…");
  EXPECT_TRUE(shows("No counters yet"));
  EXPECT_TRUE(loadSession({folder_ / "renamed.gpuline"})->attached().empty());
}

TEST_F(Analysing, ARefusalGivesItsDiagnosisAndAttachesNothing) {
  recordAndOpen("export GPULINE_STANDIN=counters_error=35");
  analyseFromTheTable();
  press("Run and measure");
  EXPECT_TRUE(shows("The kernel was not measured."));
  EXPECT_TRUE(shows("NVreg_RestrictProfilingToAdminUsers=0"));
  EXPECT_TRUE(loadSession({file_})->attached().empty());
}

TEST_F(Analysing, ARemoteRunIsMeasuredOnItsHost) {
  // In place of ssh: runs its last argument here, in a home of its own.
  const std::string home = folder_.path();
  test::writeFile(folder_ / "ssh", "for last; do :; done; cd '" + home +
                                       "' && echo >>logins && HOME=$PWD exec sh -c \"$last\"");
  ASSERT_EQ(test::runGpuline({"record", "-o", file_, "--host", "node", "--ssh", "sh " + home + "/ssh",
                              "--remote-gpuline", test::gpulineProgram(), "--env",
                              "LD_LIBRARY_PATH=" + (test::buildDir() / "standin").string(), "--",
                              test::buildDir() / "workloads/launches", "5"})
                .status,
            0);
  std::filesystem::remove(folder_ / "logins");
  open(file_);
  analyseFromTheTable();
  EXPECT_TRUE(shows("--host node"));
  press("Run and measure");
  EXPECT_TRUE(shows("The counters are from 1 launch in another run"));
  EXPECT_TRUE(exists(folder_ / "logins"));
}

TEST_F(Analysing, CancelEndsTheProgram) {
  recordAndOpen("touch sleeping; sleep 200");
  analyseFromTheTable();
  press("Run and measure");
  ASSERT_TRUE(comesTrue([&] { return exists(folder_ / "sleeping"); }));
  press("Cancel");
  EXPECT_TRUE(shows("Cancelled before the kernel was measured."));
  EXPECT_TRUE(find<QAbstractButton>("Run and measure").isEnabled());
  EXPECT_TRUE(loadSession({file_})->attached().empty());
}

TEST_F(Analysing, ClosingAsksBeforeItStopsAMeasurement) {
  recordAndOpen("touch sleeping; sleep 200");
  analyseFromTheTable();
  press("Run and measure");
  ASSERT_TRUE(comesTrue([&] { return exists(folder_ / "sleeping"); }));
  const QPointer page(window_->findChild<KernelPage*>());
  for (const char* closing : {"Close Tab", "Quit"}) {
    answerDialog("Cancel");
    command({"File", closing});
    ASSERT_TRUE(page != nullptr && page->isVisible() && page->measuring()) << closing;
  }
  answerDialog("Stop and Close");
  command({"File", "Close Tab"});
  EXPECT_TRUE(comesTrue([&] { return page == nullptr || !page->isVisible(); }));
}

TEST_F(Analysing, TheStandInsCountersAgreeWithEachOther) {
  recordAndOpen();
  analyseFromTheTable();
  press("Run and measure");
  ASSERT_TRUE(shows("Bound by memory"));
  const KernelGuide guide = guideFor(tabulateCounters(*loadSession({file_})).kernels.at(0));
  const Readings readings = guide.kernel.readings();
  EXPECT_EQ(readings.memory.value().value, readings.memoryLevels.at(0).percent.value);
  EXPECT_GE(readings.compute.value().value, readings.computeUnits.at(0).percent.value);
  const std::vector<GuideFigure>& occupancy = guide.topic(GuideTopic::Kind::Occupancy).figures;
  ASSERT_EQ(occupancy.at(1).key, "achieved_percent");
  EXPECT_LE(occupancy.at(1).value, occupancy.at(0).value);
  const RooflinePoint& point = guide.roofline.points.at(0);
  EXPECT_LE(point.flopsPerSecond, guide.roofline.ceilingOf(point)->at(point.intensity));
}

TEST_F(Analysing, AWithheldSecretIsNeverPassedAsItsPlaceholder) {
  recordAndOpen(":", "--token=zq-secret-1");
  remove_all(privateFolder().value());
  analyseFromTheTable();
  EXPECT_TRUE(shows("Type it in place of (withheld)"));
  EXPECT_FALSE(find<QAbstractButton>("Run and measure").isEnabled());
}

std::string reportOfCopy(double memory) {
  return test::ncuReport({{.symbol = "_Z4copyPf",
                           .metrics = {{metric::kDuration, 5000},
                                       {metric::kMemoryShare, memory},
                                       {metric::kComputeShare, 10},
                                       {"dram__bytes_read.sum", 1 << 20}},
                           .advice = "<b>As written</b>"}});
}

TEST_F(Window, AnImportedTraceGetsOccupancyAndThenAReportsCounters) {
  test::writeFile(folder_ / "trace.json",
                  R"x({"deviceProperties":[{"id":0,"name":"H100","computeMajor":9,"computeMinor":0,
    "numSms":132,"maxThreadsPerMultiprocessor":2048,"sharedMemPerMultiprocessor":233472}],"traceEvents":[
    {"ph":"X","cat":"kernel","name":"copy(float*)","pid":0,"tid":7,"ts":1,"dur":3,"args":{"device":0,"stream":7,
    "grid":[1000,1,1],"block":[256,1,1],"registers per thread":64}}]})x");
  test::writeFile(folder_ / "good.ncu-rep", reportOfCopy(90));
  test::writeFile(folder_ / "other.ncu-rep",
                  test::ncuReport({{.symbol = "other", .metrics = {{metric::kDuration, 1}}}}));
  open(folder_ / "trace.json");
  SessionPage* source = window_->currentSession();
  views().workspace().pickSubject({EventKind::Kernel, "copy(float*)"});
  command({"File", "Analyse Kernel"});
  EXPECT_TRUE(shows("Occupancy is limited to 50% by registers."));
  EXPECT_TRUE(shows("does not say how to run the program again"));
  EXPECT_EQ(find<QWidget>("Occupancy against registers per thread").accessibleDescription(),
            "Now: 64, 50.0%");

  const auto attach = [&](const char* name) {
    window_->findChild<QTabWidget*>()->setCurrentWidget(source);
    answerDialog(qs((folder_ / name).string()));
    command({"File", "Attach Counters"});
  };
  attach("other.ncu-rep");
  EXPECT_TRUE(shows("Nothing was attached."));
  attach("good.ncu-rep");
  EXPECT_TRUE(shows("Bound by memory"));
  EXPECT_TRUE(shows("<b>As written</b>"));
  EXPECT_EQ(loadSession({folder_ / "trace.json"})->attached().size(), 1U);

  type("Filter All metrics", "read device");
  auto& metrics = find<QTableView>("All metrics");
  EXPECT_TRUE(cellReads(metrics, 0, 2, "1.00 MiB"));
  EXPECT_TRUE(cellReads(metrics, 0, 1, "dram__bytes_read.sum"));
  EXPECT_EQ(metrics.model()->rowCount(), 1);
}

TEST_F(Window, TwoRunsOfAKernelStandSideBySideAndColumnsCanBeChosen) {
  test::writeFile(folder_ / "before.ncu-rep", reportOfCopy(20));
  test::writeFile(folder_ / "after.ncu-rep", reportOfCopy(90));
  open(folder_ / "before.ncu-rep");
  open(folder_ / "after.ncu-rep");
  auto& table = find<QTableView>("Hardware counters");
  ASSERT_TRUE(cellReads(table, 0, 1, "Bound by memory"));
  QTimer::singleShot(0, [] {
    auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
    ASSERT_NE(dialog, nullptr);
    dialog->findChild<QLineEdit*>()->setText("sm__throughput");
    for (QTreeWidgetItemIterator item(dialog->findChild<QTreeWidget*>()); *item != nullptr; ++item)
      (*item)->setCheckState(0, (*item)->isHidden() ? Qt::Unchecked : Qt::Checked);
    dialog->accept();
  });
  table.parentWidget()->findChildren<QPushButton*>().front()->click();
  EXPECT_EQ(table.model()->columnCount(), 5);
  EXPECT_TRUE(cellReads(table, 0, 4, "10.0%"));

  press("Analyse kernel");
  ASSERT_TRUE(shows("Bound by memory"));
  pick(*find<QPushButton>("Another run").menu(), "before.ncu-rep");
  EXPECT_TRUE(shows("B: copy in before.ncu-rep"));
  EXPECT_TRUE(shows("Bound by latency"));
  type("Filter All metrics", "memory use");
  EXPECT_TRUE(cellReads(find<QTableView>("All metrics"), 0, 2, "90.0%"));
  EXPECT_TRUE(cellReads(find<QTableView>("All metrics"), 0, 3, "20.0%"));
}

}  // namespace
}  // namespace gpuline::ui
