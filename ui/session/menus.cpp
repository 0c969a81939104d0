#include "ui/session/menus.h"

#include <QActionGroup>
#include <QDesktopServices>
#include <QFileDialog>
#include <QMenuBar>
#include <QSettings>

#include "ui/kernel/analyse_commands.h"
#include "ui/kernel/kernel_page.h"
#include "ui/session/compare_page.h"
#include "ui/session/help.h"
#include "ui/session/main_window.h"
#include "ui/session/preferences.h"
#include "ui/session/session_files.h"
#include "ui/support/text.h"
#include "ui/system/desktop.h"
#include "ui/theme/theme.h"

namespace gpuline::ui {
namespace {

class MenuBuilder {
 public:
  MenuBuilder(MainWindow& window, const QString& title)
      : window_(window), menu_(window.menus().addMenu(title)) {}

  QMenu* menu() const { return menu_; }

  /// `keys` are separated by "; ".
  QAction* add(const QString& text, const QString& keys, const std::function<void()>& command) {
    QAction* action = menu_->addAction(text, &window_, command);
    if (!keys.isEmpty()) action->setShortcuts(QKeySequence::listFromString(keys));
    return action;
  }

  void addForSession(const QString& text, const QString& keys,
                     const std::function<void(SessionPage&)>& command,
                     const std::function<bool(SessionPage&)>& possible = {}) {
    MainWindow* window = &window_;
    QAction* action = add(text, keys, [window, command] { command(*window->currentSession()); });
    QObject::connect(window, &MainWindow::stateChanged, action, [window, action, possible] {
      SessionPage* page = window->currentSession();
      action->setEnabled(page != nullptr && page->workbench() != nullptr && (!possible || possible(*page)));
    });
  }

  void addForViews(const QString& text, const QString& keys, const std::function<void(Workbench&)>& command) {
    addForSession(text, keys, [command](SessionPage& page) { command(*page.workbench()); });
  }

  void addForTimeline(const QString& text, const QString& keys,
                      const std::function<void(Navigator&)>& command) {
    MainWindow* window = &window_;
    QAction* action = add(text, keys, [window, command] { command(*window->currentNavigator()); });
    QObject::connect(window, &MainWindow::stateChanged, action,
                     [window, action] { action->setEnabled(window->currentNavigator() != nullptr); });
  }

  /// A submenu that `fill` makes anew each time that it opens.
  void addChangingMenu(const QString& text, const std::function<void(SessionPage&, QMenu&)>& fill) {
    QMenu* submenu = menu_->addMenu(text);
    MainWindow* window = &window_;
    QObject::connect(submenu, &QMenu::aboutToShow, window, [window, submenu, fill] {
      submenu->clear();
      fill(*window->currentSession(), *submenu);
    });
    QObject::connect(window, &MainWindow::stateChanged, submenu, [window, submenu] {
      submenu->setEnabled(window->currentSession() != nullptr &&
                          window->currentSession()->workbench() != nullptr);
    });
  }

 private:
  MainWindow& window_;
  QMenu* menu_;
};

bool hasTimeline(SessionPage& page) { return page.workbench()->workspace().session()->eventCount() > 0; }
bool isFinished(SessionPage& page) { return !page.recording(); }
bool canBeMoved(SessionPage& page) { return isOwnFile(page) && !page.saving(); }

void fillCompareMenu(MainWindow& window, SessionPage& after, QMenu& menu) {
  const QStringList& files = after.files();
  for (const SessionPage* before : window.sessions()) {
    if (before == &after || before->recording()) continue;
    menu.addAction(plainCaption(titleOfFiles(before->files())), &window,
                   [&window, earlier = before->files(), files] { window.compare(earlier, files); });
  }
  menu.addAction("A &File…", &window, [&window, files] {
    const QStringList earlier = QFileDialog::getOpenFileNames(&window, "The Run Before the Change",
                                                              QFileInfo(files.front()).absolutePath());
    if (!earlier.isEmpty()) window.compare(earlier, files);
  });
}

void addRecentMenu(MainWindow& window, QMenu* menu) {
  QObject::connect(menu, &QMenu::aboutToShow, &window, [&window, menu] {
    constexpr qsizetype kMostItems = 12;
    menu->clear();
    for (const RecentSession& session : recentSessions()) {
      if (menu->actions().size() == kMostItems || !QFileInfo::exists(session.files.front())) continue;
      const SessionLabel label = SessionLabel::fromMap(session.label);
      const QString title = menu->fontMetrics().elidedText(label.title(session.files), Qt::ElideRight, 360);
      menu->addAction(plainCaption(title + '\t' + label.facts()), &window,
                      [&window, files = session.files] { window.open(files); });
    }
    if (menu->isEmpty()) menu->addAction("Nothing Yet")->setEnabled(false);
  });
}

void addPictureCommands(MenuBuilder& file) {
  // It is off at each start, so that nobody sends more than they have just asked for.
  auto* everything = new QAction("&Include Arguments, Environment and Output in These", file.menu());
  everything->setCheckable(true);
  const auto with = [everything](void (*save)(SessionPage&, Included)) {
    return [everything, save](SessionPage& page) {
      save(page, everything->isChecked() ? Included::all() : Included());
    };
  };
  file.addForSession("Save View as &PNG…", "Ctrl+Shift+S", with(saveViewAsPng), hasTimeline);
  file.addForSession("Save View as S&VG…", {}, with(saveViewAsSvg), hasTimeline);
  file.addForSession("Save &HTML Report…", {}, with(saveReport), isFinished);
  file.menu()->addAction(everything);
}

void addFileMenu(MainWindow& window) {
  MenuBuilder file(window, "&File");
  file.add("&New Session…", "Ctrl+N", [&window] { window.showForm(lastForm()); });
  file.add("&Open…", "Ctrl+O", [&window] { window.browse(); });
  file.add("Open &Folder…", "Ctrl+Shift+O", [&window] {
    const QString folder = QFileDialog::getExistingDirectory(&window, "Open a Folder of Traces as One Run");
    if (!folder.isEmpty()) window.open({folder});
  });
  addRecentMenu(window, file.menu()->addMenu("Open Re&cent"));
  file.menu()->addSeparator();
  file.addForSession(
      "&Run Again, or Duplicate and Edit…", "Ctrl+R",
      [&window](SessionPage& page) {
        window.showForm(page.request(), "This is the session's command. Nothing runs until you launch it.");
      },
      [](SessionPage& page) { return page.canRunAgain(); });
  file.addForSession(
      "S&top Recording", "Ctrl+.", [](SessionPage& page) { page.stop(); },
      [](SessionPage& page) { return page.recording(); });
  file.addForSession(
      "Analyse &Kernel…", "Ctrl+K", [](SessionPage& page) { analyseSubject(page.workbench()->workspace()); },
      isFinished);
  file.addForSession(
      "Attach Counters…", {},
      [&window](SessionPage& page) {
        const QStringList files =
            QFileDialog::getOpenFileNames(&window, "Nsight Compute's Report or CSV, or a Run with Counters",
                                          QFileInfo(page.files().front()).absolutePath());
        if (!files.isEmpty()) window.showKernelPage(page).attachFiles(files);
      },
      [](SessionPage& page) { return isFinished(page) && hasTimeline(page); });
  file.addChangingMenu("Co&mpare with an Earlier Run",
                       [&window](SessionPage& page, QMenu& menu) { fillCompareMenu(window, page, menu); });
  file.menu()->addSeparator();
  file.addForSession("&Save", "Ctrl+S", saveSession, isFinished);
  file.addForSession("Save &a Copy…", {}, saveSessionAs, isFinished);
  file.addForSession("Save a Copy for Sendin&g…", {}, saveSessionForSending, isFinished);
  file.addForSession("Save Screenshot of Everything Sho&wn…", {}, saveScreenshot);
  file.menu()->addSeparator();
  addPictureCommands(file);
  file.menu()->addSeparator();
  file.addForSession(
      "R&ename…", {}, [&window](SessionPage& page) { renameSession(window, page); }, canBeMoved);
  file.addForSession(
      "&Delete…", {}, [&window](SessionPage& page) { deleteSession(window, page); }, canBeMoved);
  file.addForSession("Show in Fo&lder", {}, [](SessionPage& page) {
    QDesktopServices::openUrl(QUrl::fromLocalFile(QFileInfo(page.files().front()).absolutePath()));
  });
  file.menu()->addSeparator();
  file.add("Close Ta&b", "Ctrl+W", [&window] { window.askToClose(window.currentPage()); });
  file.add("&Quit", "Ctrl+Q", [&window] { window.close(); });
}

void addThemeMenu(QMenu* menu) {
  auto* group = new QActionGroup(menu);
  for (const auto& [text, name] : {std::pair{"As the &System", ""}, {"&Light", "light"}, {"&Dark", "dark"}}) {
    QAction* action = menu->addAction(text, [chosen = QString(name)] {
      QSettings().setValue("theme", chosen);
      applyTheme(themeModeNamed(chosen));
    });
    action->setCheckable(true);
    action->setChecked(QSettings().value("theme").toString() == name);
    group->addAction(action);
  }
}

void addViewMenu(MainWindow& window) {
  MenuBuilder view(window, "&View");
  view.addForTimeline("Zoom &In", "+; =", [](Navigator& navigator) { navigator.zoom(2); });
  view.addForTimeline("Zoom &Out", "-", [](Navigator& navigator) { navigator.zoom(0.5); });
  view.addForTimeline("Zoom to &Selection", "F", [](Navigator& navigator) { navigator.zoomToSelection(); });
  view.addForTimeline("Fit &Whole Run", "0", [](Navigator& navigator) { navigator.fit(); });
  view.addForTimeline("Fit &GPU Work", "G", [](Navigator& navigator) { navigator.fitGpuWork(); });
  view.menu()->addSeparator();
  view.addForTimeline("&Back", "Alt+Left", [](Navigator& navigator) { navigator.back(); });
  view.addForTimeline("&Forward", "Alt+Right", [](Navigator& navigator) { navigator.forward(); });
  view.menu()->addSeparator();
  view.addForViews("&Timeline", "T", [](Workbench& views) { views.timeline().setFocus(); });
  view.addForViews("Hide or Show &All Panels", "P", [](Workbench& views) { views.docking().toggleDocks(); });
  view.addChangingMenu("&Panels",
                       [](SessionPage& page, QMenu& menu) { page.workbench()->docking().fillMenu(menu); });
  if (recordsOwnPrograms()) view.add("&Devices", "Ctrl+D", [&window] { window.showDevices(); });
  addThemeMenu(view.menu()->addMenu("T&heme"));
}

void addSelectMenu(MainWindow& window) {
  MenuBuilder select(window, "&Select");
  select.addForViews("&Find…", "Ctrl+F; /", [](Workbench& views) { views.search().focusField(); });
  select.addForViews("Find &Next", "F3", [](Workbench& views) { views.search().step(Direction::Forward); });
  select.addForViews("Find &Previous", "Shift+F3",
                     [](Workbench& views) { views.search().step(Direction::Backward); });
  select.menu()->addSeparator();
  select.addForTimeline("Next of the &Same Name", "N",
                        [](Navigator& navigator) { navigator.workspace().stepSubject(Direction::Forward); });
  select.addForTimeline("P&revious of the Same Name", "Shift+N",
                        [](Navigator& navigator) { navigator.workspace().stepSubject(Direction::Backward); });
  select.addForTimeline("Its &Launch, or Its GPU Work", "L",
                        [](Navigator& navigator) { navigator.workspace().followLaunch(); });
  select.menu()->addSeparator();
  select.addForTimeline("&Measure the Selection", "M",
                        [](Navigator& navigator) { navigator.workspace().measureSelection(); });
  select.addForViews("Longest &Idle Gap, Then the Next", "I",
                     [](Workbench& views) { views.answers().showIdleGap(); });
  select.addForViews("Back to the Longer &Gap", "Shift+I",
                     [](Workbench& views) { views.answers().showIdleGap(Direction::Backward); });
  select.addForSession(
      "Critical Pa&th", "C", [](SessionPage& page) { page.workbench()->traceCriticalPath(); }, hasTimeline);
  select.addForSession(
      "Add &Bookmark", "B", [](SessionPage& page) { page.workbench()->addBookmark(); },
      [](SessionPage& page) { return isFinished(page) && hasTimeline(page); });
  select.addForTimeline("&Clear", "Esc", [&window](Navigator&) {
    auto* comparison = qobject_cast<ComparePage*>(window.currentPage());
    comparison != nullptr ? comparison->dismiss() : window.currentSession()->workbench()->dismiss();
  });
}

}  // namespace

void addMenus(MainWindow& window) {
  addFileMenu(window);
  addViewMenu(window);
  addSelectMenu(window);
  MenuBuilder help(window, "&Help");
  help.add("&Mouse and Keyboard", "F1; ?", [&window] { showShortcuts(window, window.menus()); });
  help.add("&About", {}, [&window] { showAbout(window); });
}

}  // namespace gpuline::ui
