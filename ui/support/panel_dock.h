#pragma once

#include <QAbstractButton>
#include <QBoxLayout>
#include <QDockWidget>
#include <QMenu>
#include <QStackedWidget>
#include <QTabBar>

namespace gpuline::ui {

/// A dock whose title bar is the tabs of its panels. Dragging beside the tabs moves it. Panels whose
/// tabs do not fit are in a menu, but the one in front always has its tab.
class PanelDock : public QDockWidget {
  Q_OBJECT

 public:
  explicit PanelDock(const QString& name);

  /// Adds a tab, or renames it. Tabs stand in order of `rank`. The dock owns the panel only once it has shown
  /// it, since styling every panel at once would hold up the window.
  void setTab(QWidget* panel, const QString& title, int rank);
  void removeTab(QWidget* panel);
  /// With those in the menu.
  int tabCount() const { return static_cast<int>(panels_.size()); }
  QWidget* current() const { return pages_->currentWidget(); }
  void setCurrent(QWidget* panel);
  QMenu& menu() const { return *menu_; }
  /// Of the panels whose tabs do not fit. It is filled as it opens.
  QMenu& moreMenu() const { return *moreMenu_; }
  /// Adds a button that says when the user wants the dock taller, or no longer.
  QAbstractButton& addEnlargeButton();

 Q_SIGNALS:
  void tabClicked();
  void leastSizeChanged();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  struct Tab {
    int rank = 0;
    QWidget* panel = nullptr;
    QString title;
  };

  void showPanel(QWidget* panel);
  void fitPanel();
  std::vector<Tab> tabsThatFit() const;
  void fitTabs();
  void fillMoreMenu();

  QTabBar* tabs_ = new QTabBar;
  QHBoxLayout* bar_ = nullptr;
  QAbstractButton* more_ = nullptr;
  QStackedWidget* pages_ = new QStackedWidget;
  std::vector<Tab> panels_;      ///< By rank.
  std::vector<QWidget*> inBar_;  ///< The panel of each tab of `tabs_`.
  QMenu* menu_ = new QMenu(this);
  QMenu* moreMenu_ = new QMenu(this);
};

}  // namespace gpuline::ui
