#include <QPointer>
#include <QThread>
#include <atomic>
#include <csignal>

#include "core/io/files.h"
#include "core/load/load.h"
#include "core/model/error.h"
#include "tests/support/process.h"
#include "tests/ui/recording_fixture.h"

namespace gpuline::ui {
namespace {

/// The start page also lists what other tests are recording, so each session has a name of its own.
class Owning : public Recording {
 protected:
  Owning() { file_ = folder_ / (folder_.path().filename().string() + ".gpuline"); }

  QString name() const { return qs(file_.filename().string()); }
  void closeTab(const QString& answer) {
    answerDialog(answer);
    command({"File", "Close Tab"});
  }
  void quit(const QString& answer) {
    answerDialog(answer);
    command({"File", "Quit"});
  }
  bool isListed() const {
    const std::vector<RunningRecording> running = findRunningRecordings();
    return std::any_of(running.begin(), running.end(),
                       [&](const auto& each) { return each.file.endsWith(name()); });
  }
  void expectStoppedWith(std::int64_t kernels) const {
    const SessionPtr whole = loadSession({file_});
    EXPECT_FALSE(whole->growing());
    EXPECT_EQ(summarise(*whole).totals.kernels, kernels);
    EXPECT_THAT(whole->diagnoses(),
                testing::Contains(testing::Field(&Diagnosis::message, testing::HasSubstr("your request"))));
  }

  /// A save that goes on until `release_` is set, and then fails if `fails`.
  void startSave(bool fails = false) {
    window_->currentSession()->write(qs(saved_.string()),
                                     [file = saved_, release = release_, fails](const Progress& progress) {
                                       PendingOutput output(file, true);
                                       while (!*release) {
                                         progress(0);
                                         QThread::msleep(2);
                                       }
                                       if (fails) throw Error("The disk is full.");
                                       output.publish();
                                     });
  }

  std::filesystem::path saved_ = folder_ / "saved.gpuline";
  std::shared_ptr<std::atomic<bool>> release_ = std::make_shared<std::atomic<bool>>(false);
};

TEST_F(Owning, ClosingATabAsksAndStopKeepsTheRecording) {
  launchScript(kLaunchOnRequest);
  typeToProgram("5");
  ASSERT_TRUE(shows("launched 5"));
  answerDialog("Cancel");
  press("Close " + name());
  ASSERT_EQ(window_->sessions().size(), 1U);
  EXPECT_TRUE(window_->currentSession()->recording());
  EXPECT_FALSE(isListed());
  closeTab("Stop and Close");
  ASSERT_TRUE(comesTrue([&] { return window_->sessions().empty(); }));
  expectStoppedWith(5);
}

TEST_F(Owning, QuittingAsksAndWaitsForTheProgramToEnd) {
  launchScript(kLaunchOnRequest);
  typeToProgram("5");
  ASSERT_TRUE(shows("launched 5"));
  key(Qt::Key_N, Qt::ControlModifier);  // The recording need not be in front.
  quit("Cancel");
  EXPECT_TRUE(window_->isVisible());
  quit("Stop and Quit");
  ASSERT_TRUE(comesTrue([&] { return !window_->isVisible(); }));
  expectStoppedWith(5);
}

TEST_F(Owning, ARecordingLeftRunningIsOnTheStartPageAndReopensLive) {
  launchScript(kLaunchOnRequest);
  typeToProgram("5");
  ASSERT_TRUE(shows("launched 5"));
  quit("Leave Running");
  EXPECT_FALSE(window_->isVisible());
  restartWindow();
  press("Open " + name());
  ASSERT_TRUE(shows("Kernels: 5 in"));
  EXPECT_TRUE(shows("launched 5"));
  typeToProgram("7");
  ASSERT_TRUE(shows("Kernels: 12 in"));
  press("Pause");
  ASSERT_TRUE(shows("Paused. The program runs on."));

  // Again, by its file this time.
  closeTab("Leave Running");
  ASSERT_TRUE(comesTrue([&] { return isListed(); }));
  window_->open({qs(file_.string())});
  ASSERT_TRUE(shows("Kernels: 12 in"));
  press("Record");
  ASSERT_TRUE(shows("● Recording"));
  ASSERT_TRUE(shows("Recording."));
  typeToProgram("1");
  ASSERT_TRUE(shows("Kernels: 13 in"));
  press("Stop");
  ASSERT_TRUE(ends());
  expectStoppedWith(13);
  EXPECT_FALSE(isListed());
}

TEST_F(Owning, ARecordingFromATerminalCanBeStoppedFromTheStartPageAfterARename) {
  test::Child recorder({test::gpulineProgram(), "record", "-o", folder_ / "first.gpuline", "--", "sh", "-c",
                        "\"$0/launches\" 4; echo ready; sleep 280", test::buildDir() / "workloads"},
                       {{{"LD_LIBRARY_PATH", test::buildDir() / "standin"}}});
  ASSERT_TRUE(comesTrue([&] { return recorder.outputSoFar().ends_with("ready\n"); }));
  std::filesystem::rename(folder_ / "first.gpuline", file_);
  answerDialog("Stop");
  press("Stop " + name());
  EXPECT_TRUE(shows("Kernels: 4 in"));
  EXPECT_EQ(recorder.wait().status, 128 + SIGTERM);
  expectStoppedWith(4);
}

TEST_F(Owning, ARecorderThatDiedIsNotListedAndOneThatEndsMeanwhileOpensAsAFile) {
  test::Child recorder({test::gpulineProgram(), "record", "-o", file_, "--", "sleep", "280"});
  ASSERT_TRUE(comesTrue([&] { return isListed(); }));
  const std::vector<RunningRecording> running = findRunningRecordings();
  kill(-recorder.pid(), SIGKILL);
  recorder.wait();
  EXPECT_FALSE(isListed());
  window_->attach(*std::find_if(running.begin(), running.end(),
                                [&](const auto& each) { return each.file.endsWith(name()); }),
                  false);
  EXPECT_TRUE(shows("The recording ended abruptly"));
}

TEST_F(Owning, ARecordingOnAnotherHostReopensLiveToo) {
  launchScriptOnHost(kLaunchOnRequest);
  typeToProgram("5");
  ASSERT_TRUE(shows("launched 5"));
  closeTab("Leave Running");
  press("Open " + name());
  ASSERT_TRUE(shows("Kernels: 5 in"));
  typeToProgram("7");
  ASSERT_TRUE(shows("launched 7"));
  press("Stop");
  ASSERT_TRUE(ends());
  expectStoppedWith(12);
}

TEST_F(Owning, ClosingDuringASaveCanWaitForIt) {
  openSteps(3);
  startSave();
  closeTab("Cancel");
  const QPointer<SessionPage> page = window_->currentSession();
  window_->open(page->files());  // It would replace the tab.
  EXPECT_EQ(window_->currentSession(), page);
  quit("Finish Saving, Then Quit");
  QCoreApplication::processEvents();
  EXPECT_TRUE(window_->isVisible());
  *release_ = true;
  ASSERT_TRUE(comesTrue([&] { return !window_->isVisible(); }));
  EXPECT_TRUE(exists(saved_));
}

TEST_F(Owning, AnAbandonedSaveLeavesNothing) {
  openSteps(3);
  const auto files = [&] { return std::distance(std::filesystem::directory_iterator(folder_.path()), {}); };
  startSave();
  ASSERT_TRUE(comesTrue([&] { return files() == 2; }));
  closeTab("Abandon and Close");
  EXPECT_TRUE(window_->sessions().empty());
  EXPECT_TRUE(comesTrue([&] { return files() == 1; }));
}

TEST_F(Owning, ASaveThatFailsKeepsItsTabOpen) {
  openSteps(3);
  startSave(true);
  closeTab("Finish Saving, Then Close");
  *release_ = true;
  ASSERT_TRUE(shows("The disk is full."));
  QCoreApplication::processEvents();
  EXPECT_EQ(window_->sessions().size(), 1U);
  command({"File", "Close Tab"});
  EXPECT_TRUE(window_->sessions().empty());
}

}  // namespace
}  // namespace gpuline::ui
