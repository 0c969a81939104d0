#pragma once

#include <gmock/gmock.h>

#include <QAbstractButton>
#include <QAbstractItemView>
#include <QTest>

#include "tests/support/paths.h"
#include "tests/unit/timeline/sample_run.h"
#include "ui/session/main_window.h"

inline void PrintTo(const QString& text, std::ostream* out) { *out << '"' << text.toStdString() << '"'; }

namespace gpuline::ui {

/// Runs the window's events until `condition` holds. The limit only turns a hang into a failure.
bool comesTrue(const std::function<bool()>& condition);

/// Waits for a cell to read so.
testing::AssertionResult cellReads(const QAbstractItemView& view, int row, int column, const QString& text);
void clickRow(QAbstractItemView& view, int row, int column = 0);
/// Opens a menu, and picks the item whose text, without its shortcut's mark, starts so.
void pick(QMenu& menu, const QString& item);

/// The real window on a private Xvfb, with settings of its own, driven as a user would.
class Window : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;
  /// Closes the window, and opens a new one.
  void restartWindow();

  /// Waits for a visible widget with this accessible name, or a button with this text. Throws if none comes.
  /// The model of a view is under Qt's tester from then on.
  template <typename Widget>
  Widget& find(const QString& name) {
    return *static_cast<Widget*>(
        findWidget(name, [](QWidget* widget) { return dynamic_cast<Widget*>(widget) != nullptr; }));
  }
  void press(const QString& button) { QTest::mouseClick(&find<QAbstractButton>(button), Qt::LeftButton); }
  /// Replaces the text of the field with this name, key by key.
  void type(const QString& field, const QString& text);
  /// To whatever has the focus.
  void key(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  /// From the menu bar: {"File", "Rename"}.
  void command(const QStringList& path);
  /// Has the next modal dialog filled in with this text, or its button with this text pressed.
  void answerDialog(const QString& answer);
  /// Picks an item of the timeline's context menu at this point.
  void rightClick(QPoint point, const QString& item);
  void showPanel(const QString& title, const QString& tabs = "Panels");
  /// Waits for `text` in any visible label or text view.
  testing::AssertionResult shows(const QString& text);
  QString visibleText() const;

  /// Opens a file and waits for its views and their answers.
  void open(const std::filesystem::path& file);
  /// Opens SampleRun::addSteps, with what `more` adds.
  void openSteps(int steps, const std::function<void(test::SampleRun&)>& more = {});
  bool hasViews() const;
  Workbench& views() const { return *window_->currentSession()->workbench(); }
  const Session& session() const { return *views().workspace().session(); }
  const timeline::Viewport& viewport() const { return views().navigator().viewport(); }
  QWidget* canvas() const { return views().timeline().viewport(); }
  /// On the canvas: a moment since the origin, in the first lane of a track.
  QPoint pointAt(TrackId track, Time time) const;
  void wheel(QPoint point, int notches);
  void drag(QWidget* widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {});
  /// Waits for the selection to be the event that starts at this moment since the origin.
  bool selects(Time start) const;

  test::TempDir folder_;
  std::unique_ptr<MainWindow> window_;

 private:
  QWidget* findWidget(const QString& name, const std::function<bool(QWidget*)>& fits);
};

}  // namespace gpuline::ui
