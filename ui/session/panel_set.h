#pragma once

#include "ui/answers/findings_panel.h"
#include "ui/kernel/analyse_commands.h"
#include "ui/panels/bookmarks_panel.h"
#include "ui/panels/console_panel.h"
#include "ui/panels/details_panel.h"
#include "ui/panels/report_panel.h"
#include "ui/panels/statistics_panel.h"
#include "ui/support/docking.h"

namespace gpuline::ui {

/// Puts a session's panels into the docks, and offers each only while the session has something for it.
class PanelSet : public QObject {
 public:
  PanelSet(Workspace& workspace, Answers& answers, Docking& docking, const QStringList& files);

  ConsolePanel& console() { return *console_; }
  BookmarksPanel& bookmarks() { return *bookmarks_; }
  DetailsPanel& details() { return *details_; }
  ReportPanel& report() { return *report_; }
  FindingsPanel& findings() { return *findings_; }
  QWidget& time() { return *time_; }

 private:
  struct Survey {
    std::vector<EventKind> kinds;
    bool callStacks = false;
  };

  template <typename Panel>
  Panel* add(Panel* panel, const QString& title, Docking::Home home = Docking::kPanels) {
    addAnalyseToTables(workspace_, *panel);
    docking_.add(home, panel, title);
    return panel;
  }
  void addAnswers();
  void addTables();
  void addLaterAnswers();
  void addCharts();
  void surveySession();
  void offerPanels(const Session& session, const Survey& survey);
  void bringForwardWhatMatters(const Session& session);

  Workspace& workspace_;
  Answers& answers_;
  Docking& docking_;
  std::vector<StatisticsPanel*> tables_;
  FindingsPanel* findings_ = nullptr;
  QWidget* time_ = nullptr;
  QWidget* rangeTree_ = nullptr;
  QWidget* callSites_ = nullptr;
  QWidget* launches_ = nullptr;
  QWidget* events_ = nullptr;
  QWidget* sql_ = nullptr;
  BookmarksPanel* bookmarks_ = nullptr;
  ConsolePanel* console_ = nullptr;
  DetailsPanel* details_ = nullptr;
  ReportPanel* report_ = nullptr;
  bool chosenByUser_ = false;
  bool answerInFront_ = false;
  bool waitingForInput_ = false;
  BackgroundJob job_{workspace_.failureHandler()};
};

}  // namespace gpuline::ui
