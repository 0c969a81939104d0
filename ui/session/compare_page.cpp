#include "ui/session/compare_page.h"

#include <QScopedValueRollback>
#include <QSplitter>
#include <QTabWidget>

#include "core/findings/comparison_text.h"
#include "core/load/load.h"
#include "core/report/comparison_report.h"
#include "ui/panels/banner.h"
#include "ui/panels/data_table.h"
#include "ui/session/preferences.h"
#include "ui/support/text.h"
#include "ui/support/widgets.h"

namespace gpuline::ui {
namespace {

QWidget* makePartsTable(const Comparison& comparison) {
  auto* table = new DataTable("Changes in GPU time");
  table->setTable(partChangeTable(comparison).select({"label", "change_ns", "before_ns", "after_ns"}));
  return table;
}

void writeComparison(FactSheet& sheet, const Comparison& comparison) {
  sheet.title(qs(comparison.headline));
  for (const std::string& explanation : comparison.explanations) sheet.paragraph(qs(explanation));
  for (const KindChange& kind : comparison.kinds) sheet.paragraph(qs(describeKind(kind)));
  sheet.section("How sure this is");
  sheet.paragraph(qs(comparison.test), FactSheet::Tone::Muted);
  for (const std::string& caution : comparison.cautions) sheet.paragraph(qs(caution), FactSheet::Tone::Muted);
  sheet.paragraph(comparison.perStep
                      ? "Times and calls in the tables are for one step. The timelines are aligned at "
                        "the first step after the warm-up."
                      : "Times and calls in the tables are for the whole run.",
                  FactSheet::Tone::Muted);
}

}  // namespace

ComparePage::ComparePage(const QStringList& before, const QStringList& after)
    : titles_{titleOfFiles(before), titleOfFiles(after)} {
  addWidget(status_);
  status_->showWork("Comparing " + titles_.join(" with "), "Cancel");
  connect(status_, &StatusPage::buttonPressed, this, &ComparePage::closeRequested);
  job_.restart([this, first = toPaths(before), second = toPaths(after)](const Progress& progress) {
    return retryingAfterDamage([&]() -> BackgroundJob::Result {
      const SessionPtr earlier = loadSession(first, progress);
      const SessionPtr later = loadSession(second, progress);
      return [this, earlier, later,
              comparison =
                  std::make_shared<const Comparison>(compare(*earlier, *later, {.progress = progress}))] {
        comparison_ = comparison;
        showComparison(earlier, later);
      };
    });
  });
}

// The views refer to members, so they must go before those do.
ComparePage::~ComparePage() { qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly)); }

void ComparePage::showComparison(const SessionPtr& before, const SessionPtr& after) {
  for (const SessionPtr& session : {before, after}) sides_.push_back(std::make_unique<Side>(session));
  auto* splitter = new QSplitter(Qt::Vertical);
  splitter->setHandleWidth(1);
  splitter->setChildrenCollapsible(false);
  shareNames(sides_[1]->workspace, *this);
  for (QWidget* widget : {makeTimeline(0), makeTimeline(1), makeDifferences()}) splitter->addWidget(widget);
  splitter->setSizes({3400, 3400, 3200});
  align();
  setCurrentIndex(addWidget(splitter));
  if (isVisible()) setFocus();
  Q_EMIT opened();
}

Navigator* ComparePage::navigatorInUse() const {
  return navigator(earlierTimeline_ != nullptr && earlierTimeline_->hasFocus() ? 0 : 1);
}

void ComparePage::dismiss() {
  for (const auto& side : sides_) {
    side->workspace.select({});
    side->workspace.setRange({});
  }
}

QWidget* ComparePage::makeTimeline(int side) {
  Workspace& workspace = sides_[side]->workspace;
  const Session& session = *workspace.session();
  if (side == 1) workspace.borrowPalette(sides_[0]->workspace);
  auto* area = new QWidget;
  QStringList notes = {(side == 0 ? "Before: " : "After: ") + titles_[side]};
  if (session.run().simulated) notes << "Simulated GPU";
  if (session.eventCount() == 0) notes << "totals only, no timeline";
  QLabel* title = makeLabel(notes.join(" · "), "heading");
  title->setContentsMargins(10, 4, 10, 4);
  auto* timeline = new TimelineWidget(workspace, sides_[side]->navigator);
  timeline->setAccessibleName(side == 0 ? "Timeline before" : "Timeline after");
  if (side == 0) earlierTimeline_ = timeline;
  if (side == 1) setFocusProxy(timeline);
  QVBoxLayout* column = tightColumn(area);
  column->addWidget(title);
  column->addWidget(new Banner(workspace));
  column->addWidget(timeline, 1);
  if (session.eventCount() == 0) timeline->hide();
  sides_[side]->idleJob.restart([&workspace, measured = workspace.recorded()](const Progress& progress) {
    auto times = std::make_shared<std::vector<DeviceTime>>(
        measureDevices(*measured, {.idleMaps = true, .progress = progress}));
    return [&workspace, times] { workspace.setDeviceTimes(times); };
  });
  return area;
}

void ComparePage::align() {
  const ComparedRun& before = comparison_->before;
  const Time shift = comparison_->after.anchor - before.anchor;
  timeline::Viewport view = navigator(0)->viewport();
  TimeSpan bounds = view.bounds();
  bounds.include(navigator(1)->viewport().shifted(-shift).bounds());
  view.setBounds(bounds);
  view.fit();
  constexpr double kStepsInView = 3;
  const double wanted = kStepsInView * std::max(before.time, comparison_->after.time);
  if (comparison_->perStep && wanted < static_cast<double>(bounds.length()))
    view.show({before.anchor, before.anchor + static_cast<Time>(wanted)}, 0.02);
  for (const int side : {0, 1}) {
    connect(navigator(side), &Navigator::viewChanged, this, [this, side, shift] {
      if (following_) return;
      const QScopedValueRollback guard(following_, true);
      navigator(1 - side)->adopt(navigator(side)->viewport().shifted(side == 0 ? shift : -shift));
    });
  }
  navigator(0)->adopt(view);
  navigator(1)->adopt(view.shifted(shift));
}

QWidget* ComparePage::makeWorkTable(const QString& name, EventKind kind,
                                    const std::vector<WorkChange>& changes) {
  auto* table = new DataTable(name);
  table->setTable(workChangeTable(*comparison_, kind)
                      .select({"name", "verdict", "change_ns", "compared_before_ns", "compared_after_ns",
                               "compared_before_calls", "compared_after_calls"}));
  connect(table, &DataTable::picked, this, [this, kind, &changes](int row) {
    sides_[0]->workspace.pickSubject({kind, changes.at(row).before.name});
    sides_[1]->workspace.pickSubject({kind, changes.at(row).after.name});
  });
  return table;
}

QWidget* ComparePage::makeDifferences() {
  auto* sheet = new FactSheet;
  sheet->setAccessibleName("Verdict");
  sheet->compose([comparison = comparison_](FactSheet& out) { writeComparison(out, *comparison); });
  QFrame* verdict = makeFrame("panel");
  tightColumn(verdict)->addWidget(sheet);
  auto* tabs = new QTabWidget;
  tabs->tabBar()->setAccessibleName("Differences");
  tabs->addTab(makeWorkTable("Changes in kernels", EventKind::Kernel, comparison_->kernels), "Kernels");
  tabs->addTab(makeWorkTable("Changes in copies", EventKind::Copy, comparison_->copies), "Copies");
  tabs->addTab(makePartsTable(*comparison_), "GPU time");
  for (const auto& [title, changes] : {std::pair("Operators", operatorChangeTable(*comparison_)),
                                       std::pair("Categories", categoryChangeTable(*comparison_))}) {
    if (changes.rows.empty()) continue;
    auto* table = new DataTable("Changes in " + QString(title).toLower());
    table->setTable(
        changes.select({"label", "change_ns", "before_ns", "after_ns", "before_calls", "after_calls"}));
    tabs->addTab(table, title);
  }
  return sideBySide(verdict, tabs, 32);
}

}  // namespace gpuline::ui
