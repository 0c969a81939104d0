#pragma once

#include <QBoxLayout>
#include <QScrollArea>

#include "ui/support/workspace.h"

namespace gpuline::ui {

/// Whether a ReportPanel would have anything to say about a session that has events.
bool hasReport(const Session& session);

/// What went wrong: each diagnosis with its evidence and its fix, the post-mortem, and the counted flaws.
class ReportPanel : public QScrollArea {
  Q_OBJECT

 public:
  explicit ReportPanel(Workspace& workspace);

 Q_SIGNALS:
  void fixRequested(const Fix& fix);
  void momentRequested(Time time);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void rebuild();
  void addDiagnosis(const Diagnosis& diagnosis);
  void addPostMortem(ProcessId id);
  void addLastOutput();

  Workspace& workspace_;
  QVBoxLayout* cards_;
  SessionPtr shown_;
  BackgroundJob outputJob_{workspace_.failureHandler()};
};

}  // namespace gpuline::ui
