#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <QApplication>
#include <QDropEvent>
#include <QListWidget>
#include <QMenu>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QThread>
#include <atomic>

#include "core/analysis/derived_tracks.h"
#include "core/load/load.h"
#include "core/timeline/picture.h"
#include "tests/support/process.h"
#include "tests/ui/window_fixture.h"
#include "ui/session/installation.h"
#include "ui/support/text.h"
#include "ui/timeline/timeline_image.h"

namespace gpuline::ui {
namespace {

using testing::HasSubstr;

TEST_F(Window, AFileThatIsNoTraceGetsOneMessageInPlace) {
  test::writeFile(folder_ / "notes.txt", "buy milk\n");
  window_->open({qs((folder_ / "notes.txt").string())});
  EXPECT_TRUE(shows("Cannot open notes.txt"));
  press("Close");
  EXPECT_TRUE(shows("What you record or open will be listed here."));
}

TEST_F(Window, ADroppedFileOpensAndIsThenListedAsRecent) {
  test::SampleRun run(folder_ / "a & b.gpuline");
  run.addSteps(2);
  run.finish();
  QMimeData data;
  data.setUrls({QUrl::fromLocalFile(qs((folder_ / "a & b.gpuline").string()))});
  QDragEnterEvent enter({50, 50}, Qt::CopyAction, &data, {}, {});
  QApplication::sendEvent(window_.get(), &enter);
  QDropEvent drop({50, 50}, Qt::CopyAction, &data, {}, {});
  QApplication::sendEvent(window_.get(), &drop);
  ASSERT_TRUE(shows("Kernels: 4"));
  key(Qt::Key_W, Qt::ControlModifier);
  auto& recent = find<QListWidget>("Recent sessions");
  ASSERT_EQ(recent.count(), 1);
  EXPECT_EQ(recent.item(0)->text(), "a & b.gpuline");
}

TEST_F(Window, DamageThatShowsAfterOpeningReopensWhatIsIntact) {
  {
    const auto writer = SessionWriter::create(folder_ / "s.gpuline");
    writer->addTrack({.kind = TrackKind::Stream,
                      .process = writer->addProcess({}),
                      .device = writer->addDevice({}),
                      .stream = 7});
    for (Time i = 0; i < 10'000; ++i)
      writer->addEvent(0, {.start = i * 1000,
                           .duration = 1 + i % 701,
                           .name = writer->internName("k"),
                           .kind = EventKind::Kernel});
    // Too many names to be checked when it is opened.
    for (int i = 0; i < 40'000; ++i) writer->internName("a name that no event has, " + std::to_string(i));
    writer->finish();
  }
  std::string bytes = test::readFile(folder_ / "s.gpuline");
  bytes.at(bytes.rfind("\x28\xB5\x2F\xFD") + 20) ^= 1;
  test::writeFile(folder_ / "s.gpuline", bytes);
  window_->open({qs((folder_ / "s.gpuline").string())});
  EXPECT_TRUE(shows("This run is incomplete."));
  EXPECT_TRUE(shows("were lost."));
}

TEST_F(Window, AVisualProfilerSessionFillsTheForm) {
  test::writeFile(folder_ / "old.nvvp", R"(<?xml version="1.0"?>
<session version="2"><executable file="/opt/nbody" cwd="/tmp" args="30 &quot;a b&quot;"><envs/></executable></session>)");
  window_->open({qs((folder_ / "old.nvvp").string())});
  EXPECT_TRUE(shows("gpuline record --cwd /tmp -- /opt/nbody 30 'a b'"));
  EXPECT_TRUE(shows("From the Visual Profiler session old.nvvp"));
}

TEST_F(Window, AnInstalledWindowOpensTheExampleThatCameWithIt) {
  create_directories(folder_ / "share/gpuline");
  test::SampleRun run(folder_ / "share/gpuline/example.gpuline");
  run.addSteps(2);
  run.finish();
  const QString before = programFolder();
  setProgramFolder(qs((folder_ / "bin").string()));
  restartWindow();
  setProgramFolder(before);
  press("Open the example");
  EXPECT_TRUE(shows("Kernels: 4"));
}

TEST_F(Window, AnImportCanBeCancelled) {
  const std::filesystem::path pipe = folder_ / "slow.json";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  window_->open({qs(pipe.string())});
  // This opens once the import reads, which then waits for as long as it stays open.
  int writer = -1;
  ASSERT_TRUE(
      comesTrue([&] { return writer >= 0 || (writer = ::open(pipe.c_str(), O_WRONLY | O_NONBLOCK)) >= 0; }));
  const auto closing = qScopeGuard([&] { ::close(writer); });
  EXPECT_TRUE(shows("Opening slow.json"));
  find<QProgressBar>("Progress");
  press("Cancel");
  EXPECT_TRUE(shows("What you record or open will be listed here."));
}

TEST_F(Window, TheShortcutsSheetListsTheMenusKeys) {
  key(Qt::Key_F1);
  EXPECT_TRUE(shows("Ctrl+N\nNew Session"));
  EXPECT_TRUE(shows("W and S"));
}

TEST_F(Window, NoMenuRepeatsAMnemonic) {
  QList<const QWidget*> menus = {&window_->menus()};
  int mnemonics = 0;
  while (!menus.isEmpty()) {
    QMap<QKeySequence, QString> taken;
    for (const QAction* action : menus.takeLast()->actions()) {
      if (action->menu() != nullptr) menus.append(action->menu());
      const QKeySequence mnemonic = QKeySequence::mnemonic(action->text());
      if (mnemonic.isEmpty()) continue;
      EXPECT_FALSE(taken.contains(mnemonic))
          << action->text().toStdString() << " and " << taken.value(mnemonic).toStdString();
      taken.insert(mnemonic, action->text());
      ++mnemonics;
    }
  }
  EXPECT_GT(mnemonics, window_->menus().actions().size());
}

TEST_F(Window, ACancelledJobStopsItsTaskAndGivesNoResult) {
  std::atomic<bool> stopped = false;
  QString outcome;
  BackgroundJob job([&](const QString& message) { outcome += message; });
  job.restart([&](const Progress& progress) -> BackgroundJob::Result {
    const auto note = qScopeGuard([&] { stopped = true; });
    for (;; QThread::msleep(1)) progress(0.25);
  });
  ASSERT_TRUE(comesTrue([&] { return job.share() == 0.25; }));
  job.restart([&](const Progress&) { return [&] { outcome += "second"; }; });
  ASSERT_TRUE(comesTrue([&] { return stopped && !job.busy(); }));
  QCoreApplication::processEvents();
  EXPECT_EQ(outcome, "second");
}

TEST_F(Window, AJobThatYieldedToAMovingViewFinishesOnceThatIsStill) {
  bool done = false;
  BackgroundJob job([](const QString& message) { ADD_FAILURE() << message.toStdString(); },
                    BackgroundJob::Yields::AtOnce);
  BackgroundJob::makeWayForFrames();
  job.restart([&done](const Progress& progress) {
    progress(0.5);
    return [&done] { done = true; };
  });
  EXPECT_TRUE(comesTrue([&] { return done; }));
}

TEST_F(Window, TheThemeIsDarkOnADarkDesktop) {
  window_->hide();
  test::writeFile(folder_ / "kdeglobals",
                  "[Colors:Button]\nBackgroundNormal=40,40,40\n[Colors:Window]\nBackgroundNormal=30,30,"
                  "30\nForegroundNormal=240,240,240\n");
  const test::Child other(
      {test::gpulineProgram().parent_path() / "gpuline-gui"},
      {{{"XDG_CONFIG_HOME", folder_.path()}, {"QT_QPA_PLATFORMTHEME", "kde"}, {"KDE_SESSION_VERSION", "5"}}});
  EXPECT_TRUE(comesTrue([] {
    return QApplication::primaryScreen()->grabWindow(0, 200, 700, 1, 1).toImage().pixel(0, 0) ==
           timeline::kDarkInks.window;
  }));
}

class WithoutDisplay : public testing::Test {
 protected:
  WithoutDisplay() {
    test::SampleRun run(input_);
    run.addSteps(3);
    run.finish();
  }

  static test::RunResult gpuline(const std::vector<std::string>& arguments) {
    return test::runGpuline(arguments, {{{"DISPLAY", {}}, {"WAYLAND_DISPLAY", {}}, {"QT_QPA_PLATFORM", {}}}});
  }

  test::TempDir folder_;
  std::string input_ = folder_ / "run.gpuline";
  std::string output_ = folder_ / "run.png";
};

TEST_F(WithoutDisplay, ExportDrawsTheTimeline) {
  const auto result =
      gpuline({"export", input_, "--format", "png", "-o", output_, "--width", "900", "--theme", "dark"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out + result.err, "Wrote '" + output_ + "'\n");
  const QImage picture(qs(output_));
  ASSERT_EQ(picture.width(), 900);
  EXPECT_LT(picture.pixelColor(2, 2).lightness(), 60);
  const auto* pixels = reinterpret_cast<const QRgb*>(picture.constBits());
  const QRgb gemm = timeline::colorOf(EventKind::Kernel, test::SampleRun::kGemm);
  EXPECT_GT(std::count(pixels, pixels + 900 * picture.height(), gemm), 2000);
}

TEST_F(WithoutDisplay, ExportDrawsTheRowsThatComeFromAnalysis) {
  ASSERT_EQ(gpuline({"export", input_, "--format", "png", "-o", output_}).status, 0);
  const SessionPtr session = loadSession({input_});
  const timeline::Scene scene = timeline::pictureScene(
      withDerivedTracks(session), TimeSpan::all(), 1600,
      std::make_shared<const std::vector<DeviceTime>>(measureDevices(*session, {.idleMaps = true})));
  for (const char* title : {"Why idle", "Compute"})
    EXPECT_GT(std::ranges::count(scene.layout.rows(), title, &timeline::Row::title), 0) << title;
  const timeline::Scene bare = timeline::pictureScene(session, TimeSpan::all(), 1600);
  ASSERT_GT(scene.layout.height(), bare.layout.height());
  // The caption, the ruler and a margin come on top.
  EXPECT_EQ(QImage(qs(output_)).height(), scene.layout.height() + 34 + Frame::kRulerHeight + 6);
}

TEST_F(WithoutDisplay, ExportDrawsOnlyTheRangeAskedFor) {
  ASSERT_EQ(gpuline({"export", input_, "--format", "png", "-o", output_, "--from", "600us", "--to", "950us"})
                .status,
            0);
  const QImage picture = QImage(qs(output_)).convertToFormat(QImage::Format_RGB32);
  const auto count = [&](const char* name) {
    const auto* pixels = reinterpret_cast<const QRgb*>(picture.constBits());
    return std::count(pixels, pixels + picture.width() * picture.height(),
                      timeline::colorOf(EventKind::Kernel, name));
  };
  EXPECT_EQ(count(test::SampleRun::kGemm), 0);
  EXPECT_GT(count(test::SampleRun::kMarkup), 1000);
}

TEST_F(WithoutDisplay, ExportSaysThatTheRunIsPartial) {
  const std::string cut = folder_ / "cut.json";
  test::writeFile(cut,
                  R"([{"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": 1, "dur": 5}, {"ph": "X", "na)");
  for (const char* format : {"png", "svg"}) {
    const auto result = gpuline({"export", cut, "--format", format, "-o", output_, "--force"});
    EXPECT_EQ(result.status, 0) << format;
    EXPECT_THAT(result.err, HasSubstr("this run is partial")) << format;
  }
}

TEST_F(WithoutDisplay, ExportReplacesOnlyWhenForcedAndNeverAnInput) {
  test::writeFile(output_, "precious");
  EXPECT_THAT(gpuline({"export", input_, "--format", "png", "-o", output_}).err, HasSubstr("--force"));
  EXPECT_EQ(gpuline({"export", folder_ / "absent", "--format", "png", "-o", output_, "--force"}).status, 1);
  EXPECT_EQ(test::readFile(output_), "precious");
  EXPECT_THAT(gpuline({"export", input_, "--format", "png", "-o", input_, "--force"}).err,
              HasSubstr("is an input"));
  EXPECT_THAT(gpuline({"export", input_, "--format", "png", "-o", folder_ / "no/a.png"}).err,
              HasSubstr("Cannot write"));
  EXPECT_EQ(gpuline({"export", input_, "--format", "png", "-o", output_, "--force"}).status, 0);
  EXPECT_FALSE(QImage(qs(output_)).isNull());
}

TEST_F(WithoutDisplay, OpenSaysWhatIsMissing) {
  for (const auto& arguments : {std::vector<std::string>{}, {input_}, {"open", input_}}) {
    const auto result = gpuline(arguments);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("There is no display"));
  }
  EXPECT_EQ(gpuline({"sumary", input_}).status, 2);
  std::filesystem::copy_file(test::gpulineProgram(), folder_ / "gpuline");
  EXPECT_THAT(test::run({folder_ / "gpuline", input_}).err, HasSubstr("The window is not installed"));
}

}  // namespace
}  // namespace gpuline::ui
