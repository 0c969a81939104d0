#include <QListWidget>
#include <QProcess>
#include <csignal>

#include "core/load/load.h"
#include "core/model/codec/keys.h"
#include "core/model/default_streams.h"
#include "tests/support/process.h"
#include "tests/ui/recording_fixture.h"
#include "ui/session/installation.h"
#include "ui/session/preferences.h"
#include "ui/support/text.h"

namespace gpuline::ui {
namespace {

TEST_F(Recording, TheWindowFollowsAFileThatIsRenamedAndSaysAtOnceThatItWasRemoved) {
  launchScript("\"$1/launches\" 4; read line");
  const auto isNamed = [&](const QString& name) {
    const auto* tabs = window_->findChild<QTabWidget*>();
    return comesTrue([&] {
      return tabs->tabText(tabs->currentIndex()) == name && window_->windowTitle().startsWith(name) &&
             window_->currentSession()->workbench()->panels().details().toPlainText().contains(name);
    });
  };
  std::filesystem::rename(file_, folder_ / "moved.gpuline");
  EXPECT_TRUE(isNamed("moved.gpuline"));
  std::filesystem::remove(folder_ / "moved.gpuline");
  EXPECT_TRUE(shows("was removed during the recording"));
  EXPECT_TRUE(isNamed("moved-rescued.gpuline"));
  EXPECT_TRUE(window_->currentSession()->recording());
  typeToProgram("");
  EXPECT_TRUE(ends());
}

TEST_F(Recording, PyTorchFromTheFormShowsTheOperatorsOfAReplayedKernel) {
  const char* python = std::getenv("GPULINE_TORCH_PYTHON");
  if (python == nullptr) GTEST_SKIP() << "./dev frameworks installs PyTorch and runs this";
  press("New session…");
  type("Program", qs((test::buildDir() / "standin/run").string()));
  type("Arguments",
       QString("'%1' '%2/tests/frameworks/programs/train.py'").arg(python, qs(test::sourceDir().string())));
  type("Save as", qs(file_.string()));
  QTest::keyClick(&find<QAbstractButton>("PyTorch operators"), Qt::Key_Space);
  press("Launch");
  ASSERT_TRUE(comesTrue([&] { return hasViews(); }));
  ASSERT_TRUE(ends());

  std::optional<TrackEvent> replayed;
  session().visitEvents(
      session().allTracks(), {.kind = EventKind::Kernel}, [&](TrackId track, const Event& kernel) {
        if (textAttribute(session().detail(kernel.detail), attr::kCapturedOperator) == "aten::addmm")
          replayed = {track, kernel};
        return !replayed;
      });
  ASSERT_TRUE(replayed);
  views().workspace().goTo(*replayed);
  EXPECT_TRUE(shows("Launched by\ncudaGraphLaunch"));
  EXPECT_TRUE(shows("aten::linear [32, 256, 512], [1536, 512], [1536]"));
}

TEST_F(Recording, FillTheFormLaunchWatchItGrowZoomSelectCloseAndReopen) {
  launchScript(kLaunchOnRequest);
  typeToProgram("5");
  ASSERT_TRUE(shows("Kernels: 5 in"));
  const TimeSpan early = viewport().span();
  typeToProgram("7");
  ASSERT_TRUE(shows("Kernels: 12 in"));
  EXPECT_TRUE(shows("launched 7"));
  EXPECT_TRUE(shows("Simulated GPU"));
  EXPECT_TRUE(session().growing());
  EXPECT_GT(viewport().span().end, early.end);
  press("Stop");
  ASSERT_TRUE(ends());

  const TrackEvent kernel = nextEvent(session(), {session().allTracks(), {.kind = EventKind::Kernel}},
                                      {-kTimeLimit}, Direction::Forward)
                                .value();
  const Time middle = kernel.event.start + kernel.event.duration / 2 - session().origin();
  for (int turns = 0; turns < 100 && viewport().span().length() > 20 * kernel.event.duration; ++turns)
    wheel(pointAt(kernel.track, middle), 1);
  QTest::mouseClick(canvas(), Qt::LeftButton, {}, pointAt(kernel.track, middle));
  EXPECT_TRUE(selects(kernel.event.start - session().origin()));
  EXPECT_TRUE(shows("Launched by\ncuLaunchKernel"));
  EXPECT_TRUE(shows("12 events · median"));

  const TimeSpan zoomed = viewport().span();
  restartWindow();
  auto& recent = find<QListWidget>("Recent sessions");
  QTest::mouseClick(recent.viewport(), Qt::LeftButton, {}, recent.visualItemRect(recent.item(0)).center());
  ASSERT_TRUE(shows("Kernels: 12 in"));
  EXPECT_EQ(viewport().span(), zoomed);
  key(Qt::Key_N, Qt::ControlModifier);
  EXPECT_EQ(find<QLineEdit>("Time limit").text(), "280");
}

TEST_F(Recording, ItIsPausedResumedAndSavedWhileTheProgramRuns) {
  launchScript(kLaunchOnRequest);
  typeToProgram("5");
  ASSERT_TRUE(shows("launched 5"));
  press("Pause");
  ASSERT_TRUE(shows("Paused"));
  typeToProgram("100");
  ASSERT_TRUE(shows("launched 100"));
  press("Record");
  ASSERT_TRUE(shows("● Recording"));
  typeToProgram("7");
  ASSERT_TRUE(shows("Kernels: 12 in"));
  press("Save now");
  ASSERT_TRUE(shows("run-saved-1.gpuline"));
  EXPECT_EQ(summarise(*loadSession({folder_ / "run-saved-1.gpuline"})).totals.kernels, 12);
  press("Stop");
  EXPECT_TRUE(ends());
}

TEST_F(Recording, TheViewIsSavedOnceThereAreEventsThoughARemoteRunHasNoFileYet) {
  launchScriptOnHost(kLaunchOnRequest);
  typeToProgram("5");
  ASSERT_TRUE(shows("Kernels: 5 in"));
  ASSERT_FALSE(exists(file_));

  const QString picture = qs((folder_ / "view.svg").string());
  answerDialog(picture);
  command({"File", "Save View as SVG"});
  ASSERT_TRUE(shows("Saved " + friendlyPath(picture)));
  EXPECT_THAT(test::readFile(folder_ / "view.svg"), testing::HasSubstr("Stream "));
  EXPECT_TRUE(window_->currentSession()->recording());
  press("Stop");
  EXPECT_TRUE(ends());
}

TEST_F(Recording, ARankThatDiedIsNamedAtTheEndAsWhenTheFileIsOpened) {
  launchScript(
      "RANK=0 \"$1/launches\" 5\n"
      "RANK=1 GPULINE_STANDIN=endless_kernel=e \"$1/launches\" 1 &\n"
      "read go; kill -KILL $!; wait\n");
  ASSERT_TRUE(comesTrue([&] { return session().tracksOf(TrackKind::Stream).size() == 2; }));
  typeToProgram("go");
  ASSERT_TRUE(ends());
  EXPECT_THAT(session().diagnoses(),
              testing::Contains(testing::Field(&Diagnosis::message, testing::HasSubstr("Rank 1"))));
  EXPECT_TRUE(session().diagnoses() == loadSession({file_})->diagnoses());
}

TEST_F(Recording, AClosedWindowLosesNothing) {
  launchScript("until [ -e go ]; do sleep 0.05; done; \"$1/launches\" 9");
  window_.reset();
  test::writeFile(folder_ / "go", "");
  SessionPtr whole;
  ASSERT_TRUE(test::eventually([&] { return !(whole = loadSession({file_}))->growing(); }));
  EXPECT_EQ(summarise(*whole).state, SessionState::Complete);
  EXPECT_EQ(summarise(*whole).totals.kernels, 9);
}

TEST_F(Recording, AProgramThatWaitsForInputSaysSoWhileItWaits) {
  launchScript("read name; echo hello $name; cat; echo goodbye");
  ASSERT_TRUE(comesTrue([&] { return !session().diagnoses().empty(); }));
  EXPECT_EQ(session().diagnoses().front().code, "waiting-for-input");
  EXPECT_TRUE(shows(qs(session().diagnoses().front().message)));
  typeToProgram("<you>");
  EXPECT_TRUE(shows("hello <you>"));
  press("End input");
  EXPECT_TRUE(shows("goodbye"));
  EXPECT_TRUE(ends());
}

TEST_F(Recording, AFinishedRunIsNamedByItsOutcomeAndNoLongerSaysThatItRecords) {
  launchScript("\"$1/launches\" 3; read line; exit 3");
  ASSERT_TRUE(shows("Kernels: 3 in"));
  press("Pause");
  press("Record");
  ASSERT_TRUE(shows("Recording."));
  press("End input");
  ASSERT_TRUE(ends());
  EXPECT_FALSE(visibleText().contains("Recording."));
  const auto* tabs = window_->findChild<QTabWidget*>();
  EXPECT_TRUE(
      comesTrue([&] { return tabs->tabText(tabs->currentIndex()).contains("Exit status 3 · Today"); }));
  const Track& stream = session().tracks()[session().tracksOf(TrackKind::Stream).front()];
  EXPECT_TRUE(isDefaultStream(session().processes()[stream.process], 7));
  EXPECT_FALSE(isDefaultStream(session().processes()[stream.process], stream.stream.value()));
}

TEST_F(Recording, ARecorderThatIsKilledLeavesWhatItHadAndSaysSo) {
  launchScript("echo $PPID > recorder; \"$1/launches\" 3; read line");
  ASSERT_TRUE(shows("Kernels: 3 in"));
  const pid_t recorder = std::stoi(test::readFile(folder_ / "recorder"));
  ASSERT_THAT(test::readFile("/proc/" + std::to_string(recorder) + "/cmdline"),
              testing::HasSubstr(file_.string()));
  kill(recorder, SIGKILL);
  EXPECT_TRUE(shows("The recording ended abruptly"));
  EXPECT_TRUE(shows("Kernels: 3 in"));
}

TEST_F(Recording, AHostWithoutGpulineGetsACopyOnceThatIsAccepted) {
  // In place of ssh: runs its last argument here, in a home of its own.
  const std::string home = folder_.path();
  test::writeFile(folder_ / "ssh",
                  "for last; do :; done; cd '" + home +
                      "' && unset XDG_DATA_HOME && HOME=$PWD PATH=/usr/bin:/bin exec sh -c \"$last\"");
  window_->record(
      {.fields = {{"program", qs((test::buildDir() / "workloads/launches").string())},
                  {"arguments", "6"},
                  {"environment", "LD_LIBRARY_PATH=" + qs((test::buildDir() / "standin").string())},
                  {"timeout", "280"},
                  {"host", "node"},
                  {"ssh", "sh " + qs(home) + "/ssh"}}});
  press("Copy gpuline there…");
  EXPECT_TRUE(shows("--copy-gpuline"));
  press("Launch");
  EXPECT_TRUE(shows("Kernels: 6 in"));
  ASSERT_TRUE(ends());
  EXPECT_EQ(summarise(*loadSession(toPaths(window_->currentSession()->files()))).totals.kernels, 6);
}

TEST_F(Recording, TheExampleIsOneClickAway) {
  press("Record the example");
  ASSERT_TRUE(comesTrue([&] { return hasViews(); }) && ends());
  EXPECT_EQ(stateOf(session()), SessionState::Complete);
  EXPECT_EQ(session().run().simulated, findExample()->simulated);
  EXPECT_TRUE(window_->currentSession()->files().front().startsWith(sessionsFolder()));
  find<QTableView>("Kernels");
}

TEST_F(Recording, AMissingProgramAndAnUnwritableOutputEachGetOneMessage) {
  window_->record({.fields = {{"program", "./absent"}, {"output", qs(file_.string())}}});
  ASSERT_TRUE(comesTrue([&] { return hasViews(); }) && ends());
  ASSERT_EQ(session().diagnoses().size(), 1U);
  EXPECT_TRUE(shows(qs(session().diagnoses().front().message)));

  window_->record(
      {.fields = {{"program", "true"}, {"output", qs((folder_ / "absent/run.gpuline").string())}}});
  EXPECT_TRUE(shows("Nothing was recorded"));
  EXPECT_TRUE(shows("absent/run.gpuline"));
  press("Back to the form");
  EXPECT_EQ(find<QLineEdit>("Program").text(), "true");
}

TEST_F(Recording, TheDevicesViewShowsWhatTheDoctorFinds) {
  const auto restore = qScopeGuard([path = qgetenv("LD_LIBRARY_PATH")] {
    path.isEmpty() ? qunsetenv("LD_LIBRARY_PATH") : qputenv("LD_LIBRARY_PATH", path);
    qunsetenv("CUDA_VISIBLE_DEVICES");
  });
  qputenv("LD_LIBRARY_PATH", (test::buildDir() / "standin").c_str());
  press("Check this machine");
  EXPECT_TRUE(shows("Ready to record, on a simulated GPU"));
  EXPECT_TRUE(shows("GPU 0: Simulated GPU"));
  qputenv("CUDA_VISIBLE_DEVICES", "-1");
  press("Check again");
  EXPECT_TRUE(shows("GPU work cannot be recorded here"));
  EXPECT_TRUE(shows("CUDA_VISIBLE_DEVICES"));
}

TEST_F(Window, AMissingRecorderIsNamed) {
  const QString before = programFolder();
  setProgramFolder(qs(folder_.path().string()));
  window_->record({.fields = {{"program", "true"}}});
  EXPECT_FALSE(findExample());
  setProgramFolder(before);
  EXPECT_TRUE(shows("Cannot start the recorder"));
}

TEST_F(Recording, TheFormRefusesTheCombinationsThatTheRecorderDoes) {
  const std::pair<QVariantMap, const char*> clashes[] = {
      {{{"metrics", "memory"}, {"sampleCounters", true}}, "one set of counters"},
      {{{"delay", "1"}, {"range", "step"}}, "The range decides"},
      {{{"delay", "1"}, {"paused", true}}, "not both"},
      {{{"traceNvtx", false}, {"pytorch", true}}, "“PyTorch operators” requires “NVTX ranges”."},
      {{{"traceNvtx", false}, {"range", "step"}}, "“NVTX range” requires “NVTX ranges”."},
      {{{"traceApi", false}, {"callStacks", true}}, "requires “CUDA API calls”."},
      {{{"traceGpu", false}, {"traceApi", false}, {"profilerApi", true}},
       "requires “Kernels and copies” or “CUDA API calls”."},
      {{{"traceGpu", false}, {"sampleClocks", true}}, "temperature” requires “Kernels and copies”."},
      {{{"traceGpu", false}, {"traceApi", false}, {"traceNvtx", false}},
       "“Trace” needs at least one choice."},
      {{{"metrics", "memory"}, {"kernels", "(?i)gemm"}}, "extended regular expression"},
      {{{"timeout", "5"}, {"moreFlags", "--timeout 6"}}, "--timeout is given twice."},
      {{{"delay", "1"}, {"moreFlags", "--range step"}}, "--range excludes “Delay”."},
      {{{"host", "-p 22"}}, "Put options in the ssh command."}};
  for (const auto& [fields, message] : clashes) {
    FormValues request{fields};
    request.set(form_key::kProgram, "true");
    request.set(&RecordSpec::output, qs((folder_ / "never.gpuline").string()));
    window_->showForm(request);
    EXPECT_TRUE(shows(message));
    EXPECT_FALSE(find<QAbstractButton>("Launch").isEnabled());
    QProcess recorder;
    recorder.start(commandLineProgram(), QStringList{"record"} + request.recordArguments());
    ASSERT_TRUE(recorder.waitForFinished(60'000));
    EXPECT_EQ(recorder.exitCode(), 2) << message;
  }
}

}  // namespace
}  // namespace gpuline::ui
