#include "tests/ui/window_fixture.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QFileDialog>
#include <QMenuBar>
#include <QSettings>
#include <QStandardPaths>
#include <QTextBrowser>
#include <csignal>

#include "core/io/invocation_store.h"
#include "tests/support/process.h"
#include "ui/panels/table_commands.h"
#include "ui/session/installation.h"
#include "ui/support/text.h"
#include "ui/theme/theme.h"

namespace gpuline::ui {
namespace {

/// An X server, the application and a home for its settings, for as long as the tests run.
class Desktop : public testing::Environment {
 public:
  void start() {
    if (application_) return;
    home_ = std::make_unique<test::TempDir>();
    for (const char* variable :
         {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"})
      qputenv(variable, home_->path().c_str());
    qputenv("DBUS_SESSION_BUS_ADDRESS", "disabled:");
    qputenv("QT_QPA_PLATFORM", "xcb");
    qputenv("QT_QPA_PLATFORMTHEME", "generic");
    qputenv("QT_XCB_GL_INTEGRATION", "none");
    const QString xvfb = QStandardPaths::findExecutable("Xvfb");
    if (xvfb.isEmpty()) throw std::runtime_error("These tests need Xvfb, from the package xvfb.");
    server_ = std::make_unique<test::Child>(
        std::vector<std::string>{xvfb.toStdString(), "-displayfd", "1", "-screen", "0", "1600x1000x24",
                                 "-nolisten", "tcp", "-extension", "GLX"});
    if (!test::eventually([&] { return server_->outputSoFar().ends_with('\n'); }))
      throw std::runtime_error("Xvfb did not start: " + server_->errorsSoFar());
    qputenv("DISPLAY", ":" + QByteArray::fromStdString(server_->outputSoFar()).trimmed());
    application_ = std::make_unique<QApplication>(argc_, &argv_);
    QApplication::setOrganizationName("gpuline");
    setProgramFolder(qs(test::gpulineProgram().parent_path().string()));
  }

  void TearDown() override {
    application_.reset();
    if (server_) {
      kill(server_->pid(), SIGTERM);  // So that it removes its socket.
      server_->wait();
    }
    server_.reset();
    home_.reset();
  }

 private:
  std::unique_ptr<test::TempDir> home_;
  std::unique_ptr<test::Child> server_;
  std::unique_ptr<QApplication> application_;
  std::string name_ = "ui_tests";
  char* argv_ = name_.data();
  int argc_ = 1;
};

auto* const kDesktop = static_cast<Desktop*>(testing::AddGlobalTestEnvironment(new Desktop));

QAction& itemOf(const QWidget& menu, const QString& text) {
  for (QAction* action : menu.actions()) {
    if (action->text().remove('&').startsWith(text) && action->isEnabled()) return *action;
  }
  throw std::runtime_error("No menu item " + text.toStdString());
}

}  // namespace

bool comesTrue(const std::function<bool()>& condition) { return QTest::qWaitFor(condition, 60'000); }

testing::AssertionResult cellReads(const QAbstractItemView& view, int row, int column, const QString& text) {
  if (comesTrue([&] { return view.model()->index(row, column).data() == text; }))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "The table holds:\n" << csvOf(*view.model()).toStdString();
}

void clickRow(QAbstractItemView& view, int row, int column) {
  QCoreApplication::processEvents();
  view.scrollTo(view.model()->index(row, column));
  QTest::mouseClick(view.viewport(), Qt::LeftButton, {},
                    view.visualRect(view.model()->index(row, column)).center());
}

void pick(QMenu& menu, const QString& item) {
  Q_EMIT menu.aboutToShow();
  itemOf(menu, item).trigger();
}

void Window::command(const QStringList& path) {
  QMenu* menu = itemOf(window_->menus(), path.front()).menu();
  if (path.size() > 2) menu = itemOf(*menu, path[1]).menu();
  pick(*menu, path.back());
}

void Window::answerDialog(const QString& answer) {
  auto* timer = new QTimer(window_.get());
  timer->callOnTimeout([timer, answer] {
    auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
    if (dialog == nullptr) return;
    timer->stop();
    for (QAbstractButton* button : dialog->findChildren<QAbstractButton*>()) {
      if (button->text().remove('&') != answer) continue;
      button->click();
      return;
    }
    dialog->findChild<QLineEdit*>(qobject_cast<QFileDialog*>(dialog) != nullptr ? "fileNameEdit" : QString())
        ->setText(answer);
    dialog->accept();
  });
  timer->start(10);
}

void Window::SetUp() {
  kDesktop->start();
  QSettings().clear();
  std::filesystem::remove_all(privateFolder().value());
  applyTheme(ThemeMode::Light);
  restartWindow();
}

void Window::TearDown() { window_.reset(); }

void Window::restartWindow() {
  window_.reset();
  window_ = std::make_unique<MainWindow>();
  window_->resize(1366, 740);
  window_->show();
  ASSERT_TRUE(QTest::qWaitForWindowExposed(window_.get(), 60'000));
  window_->activateWindow();
  ASSERT_TRUE(QTest::qWaitForWindowActive(window_.get(), 60'000));
}

QWidget* Window::findWidget(const QString& name, const std::function<bool(QWidget*)>& fits) {
  QWidget* found = nullptr;
  const bool came = comesTrue([&] {
    for (QWidget* widget : window_->findChildren<QWidget*>()) {
      const auto* button = qobject_cast<QAbstractButton*>(widget);
      const bool named = widget->accessibleName() == name || (button != nullptr && button->text() == name);
      if (named && widget->isVisible() && fits(widget)) found = widget;
    }
    return found != nullptr;
  });
  if (!came)
    throw std::runtime_error(("No " + name + " in a window that shows:\n" + visibleText()).toStdString());
  // The models inside Qt's item widgets are Qt's own, and signal while they are half destroyed.
  const bool qtsOwn = found->inherits("QListWidget") || found->inherits("QTableWidget");
  if (auto* view = qobject_cast<QAbstractItemView*>(found);
      view != nullptr && !qtsOwn && view->findChild<QAbstractItemModelTester*>() == nullptr)
    new QAbstractItemModelTester(view->model(), QAbstractItemModelTester::FailureReportingMode::Fatal, view);
  return found;
}

void Window::type(const QString& field, const QString& text) {
  auto& widget = find<QWidget>(field);
  widget.setFocus();
  QTest::keyClick(&widget, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(&widget, Qt::Key_Delete);
  QTest::keyClicks(&widget, text);
}

void Window::key(Qt::Key key, Qt::KeyboardModifiers modifiers) {
  QTest::keyClick(window_->windowHandle(), key, modifiers);
}

void Window::rightClick(QPoint point, const QString& item) {
  QContextMenuEvent click(QContextMenuEvent::Mouse, point, canvas()->mapToGlobal(point));
  QApplication::sendEvent(canvas(), &click);
  auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
  ASSERT_NE(menu, nullptr);
  QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(&itemOf(*menu, item)).center());
}

void Window::showPanel(const QString& title, const QString& tabs) {
  auto& bar = find<QTabBar>(tabs);
  QMenu& more = views().findChild<PanelDock*>(tabs)->moreMenu();
  const auto placeOfTab = [&] {
    for (int tab = 0; tab < bar.count(); ++tab) {
      if (bar.tabText(tab).section(" (", 0, 0) == title) return tab;
    }
    return -1;
  };
  const auto isInMenu = [&] {
    Q_EMIT more.aboutToShow();
    return std::ranges::any_of(more.actions(),
                               [&](const QAction* item) { return item->text().startsWith(title); });
  };
  ASSERT_TRUE(comesTrue([&] { return placeOfTab() >= 0 || isInMenu(); })) << title.toStdString();
  QCoreApplication::processEvents();
  if (placeOfTab() < 0) return pick(more, title);
  QTest::mouseClick(&bar, Qt::LeftButton, {}, bar.tabRect(placeOfTab()).center());
}

QString Window::visibleText() const {
  QStringList texts;
  for (const QWidget* widget : window_->findChildren<QWidget*>()) {
    if (!widget->isVisible()) continue;
    if (const auto* label = qobject_cast<const QLabel*>(widget)) texts << label->text();
    if (const auto* sheet = qobject_cast<const QTextBrowser*>(widget)) texts << sheet->toPlainText();
    if (const auto* console = qobject_cast<const QPlainTextEdit*>(widget)) texts << console->toPlainText();
    texts << widget->accessibleDescription();
  }
  texts.removeAll(QString());
  return texts.join('\n');
}

testing::AssertionResult Window::shows(const QString& text) {
  if (comesTrue([&] { return visibleText().contains(text); })) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "The window shows:\n" << visibleText().toStdString();
}

bool Window::hasViews() const {
  return window_->currentSession() != nullptr && window_->currentSession()->workbench() != nullptr;
}

void Window::open(const std::filesystem::path& file) {
  window_->open({qs(file.string())});
  if (!comesTrue([&] {
        return hasViews() && views().workspace().totals() && views().answers().settled() &&
               views().workspace().settled() &&
               views().workspace().profiles()->devices.size() == session().devices().size();
      }))
    throw std::runtime_error("It did not open:\n" + visibleText().toStdString());
  QCoreApplication::processEvents();
}

void Window::openSteps(int steps, const std::function<void(test::SampleRun&)>& more) {
  test::SampleRun run(folder_ / "steps.gpuline");
  run.addSteps(steps);
  if (more) more(run);
  run.finish();
  open(folder_ / "steps.gpuline");
}

QPoint Window::pointAt(TrackId track, Time time) const {
  const Frame frame = views().timeline().frame();
  const timeline::Row& row = *frame.scene.layout.rowOf(track);
  return {static_cast<int>(frame.xOf(session().origin() + time)),
          static_cast<int>(frame.y(row.laneTop(0) + 8))};
}

void Window::wheel(QPoint point, int notches) {
  QWheelEvent event(point, canvas()->mapToGlobal(point), {}, {0, 120 * notches}, {}, {}, Qt::NoScrollPhase,
                    false);
  QApplication::sendEvent(canvas(), &event);
}

void Window::drag(QWidget* widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers) {
  QTest::mousePress(widget, Qt::LeftButton, modifiers, from);
  QMouseEvent move(QEvent::MouseMove, to, widget->mapToGlobal(to), Qt::NoButton, Qt::LeftButton, modifiers);
  QApplication::sendEvent(widget, &move);
  QCoreApplication::processEvents();  // A dock follows its edge only then.
  QTest::mouseRelease(widget, Qt::LeftButton, modifiers, to);
}

bool Window::selects(Time start) const {
  return comesTrue([&] {
    const auto& selected = views().workspace().selection();
    return selected && selected->event.start - session().origin() == start;
  });
}

}  // namespace gpuline::ui
