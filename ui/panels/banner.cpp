#include "ui/panels/banner.h"

#include <QToolButton>

#include "core/model/text.h"
#include "core/report/trouble.h"
#include "ui/support/text.h"
#include "ui/support/widgets.h"

namespace gpuline::ui {
namespace {

/// The session must have one.
const Diagnosis& leadingDiagnosis(const Session& session) {
  const auto& diagnoses = session.diagnoses();
  // A program that has ended waits no longer, so anything else matters more.
  const auto first = std::ranges::find_if(diagnoses, [&](const Diagnosis& diagnosis) {
    return session.growing() || diagnosis.code != "waiting-for-input";
  });
  return first != diagnoses.end() ? *first : diagnoses.front();
}

QString concernOf(const Session& session) {
  // Without events, the whole report stands where the timeline would be.
  if (session.eventCount() == 0) return {};
  QStringList parts;
  const bool partial = !session.growing() && stateOf(session) == SessionState::Partial;
  if (partial) parts << "This run is incomplete.";
  const auto& diagnoses = session.diagnoses();
  if (!diagnoses.empty()) parts << oneLine(leadingDiagnosis(session).message);
  if (diagnoses.size() > 1) parts << QString("(%1 more in the report)").arg(diagnoses.size() - 1);
  if (!diagnoses.empty()) return parts.join(' ');
  std::vector<FlawCount> flaws = session.flaws();
  // None of these is damage, so the report alone lists them: a flight recorder deletes old events because it
  // was asked to, another profiler's file has tables that gpuline does not show, and no sampler sees all.
  std::erase_if(flaws, [](const FlawCount& counted) {
    const Flaw& flaw = counted.flaw;
    return flaw.name == "events_aged_out" || flaw.name.starts_with("unread_") || isSamplingFlaw(flaw);
  });
  if (flaws.empty()) return parts.join(' ');
  const FlawCount& worst =
      *std::ranges::max_element(flaws, {}, [](const auto& any) { return any.flaw.loss; });
  QString sentence = oneLine(worst.flaw.explanation).section(". ", 0, 0);
  if (sentence.endsWith('.')) sentence.chop(1);
  if (sentence.isEmpty()) sentence = "Some data was dropped, skipped or repaired";
  parts << sentence + " (" + countText(worst.count) + ").";
  if (flaws.size() > 1) parts << QString("(%1 more in the report)").arg(flaws.size() - 1);
  return parts.join(' ');
}

}  // namespace

Banner::Banner(Workspace& workspace)
    : workspace_(workspace),
      text_(makeParagraph()),
      fix_(makeButton({},
                      [this] {
                        offered_ ? offered_()
                                 : Q_EMIT fixRequested(*leadingDiagnosis(*workspace_.session()).fix);
                      })),
      report_(makeButton("Show report", [this] { Q_EMIT reportRequested(); })) {
  auto* dismiss = new QToolButton;
  dismiss->setText("×");
  dismiss->setAccessibleName("Dismiss");
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(14, 5, 8, 5);
  row->addWidget(text_, 1);
  row->addWidget(fix_);
  row->addWidget(report_);
  row->addWidget(dismiss);
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
  connect(dismiss, &QToolButton::clicked, this, [this] {
    dismissed_ = text();
    offered_ = nullptr;
    notice_.clear();
    if (std::exchange(failure_, {}).isEmpty()) hide();
    rewrite();
  });
  connect(&workspace, &Workspace::sessionChanged, this, &Banner::rewrite);
  connect(&workspace, &Workspace::failed, this, [this](const QString& message) {
    if (message == failure_ || prose(message) == dismissed_) return;
    failure_ = message;
    rewrite();
  });
  noticeTimer_.setSingleShot(true);
  noticeTimer_.callOnTimeout([this] {
    notice_.clear();
    rewrite();
  });
  connect(&workspace, &Workspace::noted, this, [this](const QString& message) {
    notice_ = message;
    dismissed_ = dismissed_ == prose(message) ? QString() : dismissed_;
    noticeTimer_.start(std::chrono::seconds(20));
    rewrite();
  });
  hide();
  QTimer::singleShot(0, this, &Banner::rewrite);
}

void Banner::offer(const QString& label, std::function<void()> action) {
  offered_ = std::move(action);
  fix_->setText(label);
  rewrite();
}

void Banner::rewrite() {
  const Session& session = *workspace_.session();
  const bool failed = !failure_.isEmpty();
  const bool concern = !failed && notice_.isEmpty();
  text_->setText(prose(failed ? failure_ : concern ? concernOf(session) : notice_));
  const bool fixable = concern && !session.diagnoses().empty() && leadingDiagnosis(session).fix &&
                       !session.run().command.empty();
  if (fixable) fix_->setText(plainCaption(oneLine(leadingDiagnosis(session).fix->label).left(50)) + "…");
  fix_->setVisible(fixable || offered_);
  report_->setVisible(concern);
  restyle(this, "role", failed ? "danger" : concern ? "warning" : "notice");
  setVisible(!text().isEmpty() && text() != dismissed_);
}

}  // namespace gpuline::ui
