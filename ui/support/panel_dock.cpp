#include "ui/support/panel_dock.h"

#include <QEvent>
#include <QToolButton>
#include <algorithm>
#include <utility>

#include "ui/support/widgets.h"

namespace gpuline::ui {

PanelDock::PanelDock(const QString& name) : QDockWidget(name) {
  setObjectName(name);
  tabs_->setAccessibleName(name);
  tabs_->setDrawBase(false);
  tabs_->setExpanding(false);
  auto* arrange = new QToolButton;
  arrange->setText("···");
  arrange->setAccessibleName("Arrange " + name);
  arrange->setToolTip("Move or hide this panel. You can also drag it by the space beside its tabs.");
  connect(arrange, &QToolButton::clicked, this,
          [this, arrange] { menu_->popup(arrange->mapToGlobal(arrange->rect().bottomLeft())); });
  QFrame* title = makeFrame("tabs");
  more_ = new QToolButton;
  more_->setText("More");
  more_->setAccessibleName("List " + name);
  more_->setToolTip("List the panels whose tabs do not fit");
  connect(more_, &QToolButton::clicked, this,
          [this] { moreMenu_->popup(more_->mapToGlobal(more_->rect().bottomLeft())); });
  connect(moreMenu_, &QMenu::aboutToShow, this, &PanelDock::fillMoreMenu);
  bar_ = new QHBoxLayout(title);
  bar_->setContentsMargins(2, 0, 4, 0);
  bar_->setSpacing(0);
  bar_->addWidget(tabs_);
  bar_->addWidget(more_);
  bar_->addStretch(1);
  bar_->addWidget(arrange);
  more_->hide();
  title->installEventFilter(this);
  pages_->installEventFilter(this);
  setTitleBarWidget(title);
  pages_->setProperty("role", "panel");
  fitPanel();
  setWidget(pages_);
  connect(tabs_, &QTabBar::currentChanged, this, [this](int index) {
    if (index >= 0) showPanel(inBar_.at(index));
  });
  connect(tabs_, &QTabBar::tabBarClicked, this, &PanelDock::tabClicked);
}

QAbstractButton& PanelDock::addEnlargeButton() {
  auto* button = new QToolButton;
  button->setText("↕");
  button->setAccessibleName("Enlarge " + objectName());
  button->setToolTip("Make this panel taller, or give the room back to the timeline");
  button->setCheckable(true);
  bar_->insertWidget(bar_->count() - 1, button);
  return *button;
}

bool PanelDock::eventFilter(QObject* watched, QEvent* event) {
  if (watched == bar_->parentWidget() && event->type() == QEvent::Resize) fitTabs();
  if (watched == pages_ && event->type() == QEvent::LayoutRequest) fitPanel();
  return QDockWidget::eventFilter(watched, event);
}

void PanelDock::showPanel(QWidget* panel) {
  if (pages_->indexOf(panel) < 0) pages_->addWidget(panel);
  pages_->setCurrentWidget(panel);
  fitPanel();
}

// Only the panel in front sets how small the dock can be. It is never squeezed until its parts are cut.
void PanelDock::fitPanel() {
  const int needed = current() == nullptr ? 0 : current()->minimumSizeHint().height();
  const QSize least(220, std::clamp(needed, 90, 300));
  if (pages_->minimumSize() == least) return;
  pages_->setMinimumSize(least);
  Q_EMIT leastSizeChanged();
}

std::vector<PanelDock::Tab> PanelDock::tabsThatFit() const {
  constexpr int kPadding = 2 * 6;  // As in resources/style.qss.
  const auto widthOf = [this](const Tab& tab) {
    return tabs_->fontMetrics().size(Qt::TextShowMnemonic, tab.title).width() + kPadding;
  };
  int spare =
      bar_->parentWidget()->width() - bar_->contentsMargins().left() - bar_->contentsMargins().right();
  for (int index = 0; index < bar_->count(); ++index) {
    const QWidget* button = bar_->itemAt(index)->widget();
    if (button != nullptr && button != tabs_ && button != more_) spare -= button->sizeHint().width();
  }
  for (const Tab& tab : panels_) spare -= widthOf(tab);
  if (spare < 0) spare -= more_->sizeHint().width();

  std::vector<Tab> fitting = panels_;
  for (auto index = std::ssize(panels_) - 1; index >= 0 && spare < 0; --index) {
    if (panels_[index].panel == current()) continue;
    spare += widthOf(panels_[index]);
    fitting.erase(fitting.begin() + index);
  }
  return fitting;
}

// Tabs are taken out, not hidden: with hidden ones, a QTabBar that is too narrow scrolls past its start.
void PanelDock::fitTabs() {
  const std::vector<Tab> fitting = tabsThatFit();
  const QSignalBlocker quiet(tabs_);
  for (int index = tabs_->count() - 1; index >= 0; --index) {
    if (std::ranges::count(fitting, inBar_[index], &Tab::panel) > 0) continue;
    inBar_.erase(inBar_.begin() + index);
    tabs_->removeTab(index);
  }
  for (int index = 0; index < std::ssize(fitting); ++index) {
    const Tab& tab = fitting[index];
    if (index == tabs_->count() || inBar_[index] != tab.panel) {
      inBar_.insert(inBar_.begin() + index, tab.panel);
      tabs_->insertTab(index, tab.title);
    }
    if (tabs_->tabText(index) != tab.title) tabs_->setTabText(index, tab.title);
    if (tab.panel == current()) tabs_->setCurrentIndex(index);
  }
  tabs_->updateGeometry();  // A bar that is not yet shown does not say that it has grown.
  more_->setVisible(fitting.size() < panels_.size());
}

void PanelDock::fillMoreMenu() {
  moreMenu_->clear();
  for (const Tab& tab : panels_) {
    if (std::ranges::count(inBar_, tab.panel) > 0) continue;
    moreMenu_->addAction(tab.title, this, [this, panel = tab.panel] {
      setCurrent(panel);
      Q_EMIT tabClicked();
    });
  }
}

void PanelDock::setCurrent(QWidget* panel) {
  if (panel == current() || std::ranges::count(panels_, panel, &Tab::panel) == 0) return;
  showPanel(panel);
  fitTabs();
}

void PanelDock::setTab(QWidget* panel, const QString& title, int rank) {
  if (const auto known = std::ranges::find(panels_, panel, &Tab::panel); known != panels_.end()) {
    if (std::exchange(known->title, title) != title) fitTabs();
    return;
  }
  panels_.insert(std::ranges::lower_bound(panels_, rank, {}, &Tab::rank), Tab{rank, panel, title});
  if (panels_.size() == 1) showPanel(panel);
  fitTabs();
}

void PanelDock::removeTab(QWidget* panel) {
  const auto known = std::ranges::find(panels_, panel, &Tab::panel);
  if (known == panels_.end()) return;
  const auto next = panels_.erase(known);
  if (panel == current() && !panels_.empty())
    showPanel(next == panels_.end() ? panels_.back().panel : next->panel);
  fitTabs();
}

}  // namespace gpuline::ui
