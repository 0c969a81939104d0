#pragma once

#include "core/model/text.h"
#include "tests/ui/window_fixture.h"
#include "ui/support/text.h"

namespace gpuline::ui {

/// Records real programs on the stand-in driver, through the real recorder.
class Recording : public Window {
 protected:
  static constexpr const char* kLaunchOnRequest =
      "while read count; do \"$1/launches\" $count; echo launched $count; done";

  void SetUp() override {
    if (!std::filesystem::exists(test::buildDir() / "workloads/launches"))
      GTEST_SKIP() << "This build cannot record.";
    Window::SetUp();
  }

  void launchScript(const std::string& script) {
    test::writeFile(folder_ / "script.sh", script);
    press("New session…");
    type("Program", "sh");
    type("Arguments", "script.sh '" + qs((test::buildDir() / "workloads").string()) + "'");
    type("Working folder", qs(folder_.path().string()));
    type("Environment", "LD_LIBRARY_PATH=" + qs((test::buildDir() / "standin").string()));
    type("Time limit", "280");  // So that a failed test leaves nothing running.
    type("Save as", qs(file_.string()));
    press("Launch");
    ASSERT_TRUE(comesTrue([&] { return hasViews(); })) << visibleText().toStdString();
  }

  void launchScriptOnHost(const std::string& script) {
    // In place of ssh: runs its last argument here.
    test::writeFile(folder_ / "ssh", "for last; do :; done; exec sh -c \"$last\"");
    window_->record(
        {.fields = {{"program", "sh"},
                    {"arguments", qs(shellJoin(std::vector<std::string>{"-c", script, "sh",
                                                                        test::buildDir() / "workloads"}))},
                    {"environment", "LD_LIBRARY_PATH=" + qs((test::buildDir() / "standin").string())},
                    {"timeout", "280"},
                    {"output", qs(file_.string())},
                    {"host", "node"},
                    {"ssh", "sh " + qs((folder_ / "ssh").string())},
                    {"moreFlags", "--remote-gpuline=" + qs(test::gpulineProgram().string())}}});
  }

  void typeToProgram(const QString& line) {
    type("Program input", line);
    QTest::keyClick(&find<QWidget>("Program input"), Qt::Key_Return);
  }

  bool ends() const {
    return comesTrue([&] { return !window_->currentSession()->recording(); });
  }

  std::filesystem::path file_ = folder_ / "run.gpuline";
};

}  // namespace gpuline::ui
