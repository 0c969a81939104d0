#include "ui/session/panel_set.h"

#include <set>

#include "core/analysis/range_tree.h"
#include "core/findings/analysis.h"
#include "core/ranks/rank_analysis.h"
#include "ui/answers/analysis_panel.h"
#include "ui/answers/counters_panel.h"
#include "ui/answers/host_panel.h"
#include "ui/answers/memory_panel.h"
#include "ui/answers/operators_panel.h"
#include "ui/answers/path_panel.h"
#include "ui/answers/ranks_panel.h"
#include "ui/answers/steps_panel.h"
#include "ui/answers/time_panel.h"
#include "ui/answers/what_if_panel.h"
#include "ui/panels/event_list_panel.h"
#include "ui/panels/histogram_panel.h"
#include "ui/panels/range_tree_panel.h"
#include "ui/panels/scatter_panel.h"
#include "ui/panels/sql_panel.h"
#include "ui/support/text.h"

namespace gpuline::ui {

PanelSet::PanelSet(Workspace& workspace, Answers& answers, Docking& docking, const QStringList& files)
    : workspace_(workspace), answers_(answers), docking_(docking) {
  addAnswers();
  addTables();
  addLaterAnswers();
  events_ = add(new EventListPanel(workspace, EventListPanel::Kind::AllEvents), "Events");
  sql_ = add(new SqlPanel(workspace), "SQL");
  bookmarks_ = add(new BookmarksPanel(workspace), "Bookmarks");
  console_ = add(new ConsolePanel(workspace), "Console");
  report_ = add(new ReportPanel(workspace), "Report");
  details_ = add(new DetailsPanel(workspace, answers, files), "Details", Docking::kDetails);
  addCharts();
  docking.restore();
  docking.offer(details_, true);

  connect(&docking, &Docking::chosen, this, [this] { chosenByUser_ = true; });
  connect(&workspace, &Workspace::sessionChanged, this, &PanelSet::surveySession);
  const auto offerBookmarks = [this] { docking_.offer(bookmarks_, !workspace_.bookmarks().empty()); };
  connect(&workspace, &Workspace::bookmarksChanged, this, offerBookmarks);
  offerBookmarks();
  offerPanels(*workspace.session(), {});
  surveySession();
}

void PanelSet::addAnswers() {
  findings_ = add(new FindingsPanel(workspace_, answers_), "Findings");
  QWidget* whatIf = add(new WhatIfPanel(workspace_, answers_), "What if");
  time_ = add(new TimePanel(workspace_, answers_), "GPU time");
  QWidget* host = add(new HostPanel(workspace_, answers_), "CPU time");
  connect(&answers_, &Answers::analysed, this,
          [this, host] { docking_.offer(host, hasHostStacks(*workspace_.recorded())); });
  QWidget* steps = add(new StepsPanel(workspace_, answers_), "Steps");
  QWidget* path = add(new PathPanel(workspace_), "Critical path");
  QWidget* ranks = add(new RanksPanel(workspace_, answers_), "Ranks");
  QWidget* operators = add(new OperatorsPanel(workspace_, answers_), "Operators");
  connect(&answers_, &Answers::othersRead, this,
          [this, operators] { docking_.offer(operators, answers_.applies("operators")); });
  const auto offerFindings = [this] {
    if (!answers_.analysis()) return;
    const Analysis& analysis = *answers_.analysis();
    // A stretch may have findings that are too small to count in the whole run.
    const bool narrowed = workspace_.range().has_value();
    docking_.offer(
        findings_,
        !analysis.findings.empty() || (!analysis.devices.empty() && (narrowed || !analysis.limits.empty())),
        analysis.findings.empty() || narrowed ? QString() : QString(" (%1)").arg(analysis.findings.size()));
  };
  connect(&workspace_, &Workspace::rangeChanged, this, offerFindings);
  connect(&answers_, &Answers::analysed, this, [this, steps, whatIf, offerFindings] {
    const Analysis& analysis = *answers_.analysis();
    offerFindings();
    docking_.offer(whatIf, analysis.judged);
    docking_.offer(time_, !analysis.devices.empty());
    docking_.offer(steps, std::any_of(analysis.steps.begin(), analysis.steps.end(),
                                      [](const Steps& each) { return each.steps.size() > 1; }));
  });
  connect(&answers_, &Answers::ranksCompared, this, [this, ranks] {
    docking_.offer(ranks, true);
    if (answers_.ranks()->hang.fromDumps && !chosenByUser_) {
      docking_.bringForward(ranks, true);
      answerInFront_ = true;
    }
  });
  connect(&workspace_, &Workspace::pathChanged, this, [this, path] {
    docking_.offer(path, workspace_.path() != nullptr);
    if (workspace_.path()) docking_.bringForward(path, true);
  });
}

void PanelSet::addTables() {
  using enum EventKind;
  const std::pair<const char*, std::vector<EventKind>> tables[] = {{"Kernels", {Kernel, Graph}},
                                                                   {"Copies", {Copy, Memset, Migration}},
                                                                   {"API calls", {RuntimeCall, DriverCall}},
                                                                   {"Ranges", {Range}},
                                                                   {"Python", {PythonFrame}},
                                                                   {"Other", {Span, OsCall}}};
  for (const auto& [title, kinds] : tables) {
    tables_.push_back(add(new StatisticsPanel(workspace_, title, kinds), title));
    if (kinds.front() == Copy)
      launches_ = add(new EventListPanel(workspace_, EventListPanel::Kind::GpuWork), "Launches");
  }
  rangeTree_ = add(new RangeTreePanel(workspace_, RangeTreePanel::Kind::ByRange), "GPU by range");
  callSites_ = add(new RangeTreePanel(workspace_, RangeTreePanel::Kind::ByCallSite), "Call sites");
}

void PanelSet::addLaterAnswers() {
  QWidget* counters = add(new CountersPanel(workspace_, answers_), "Counters");
  QWidget* memory = add(new MemoryPanel(workspace_, answers_), "Memory");
  for (const AnalysisKind& kind : analysisKinds()) {
    if (!kind.inWindow) continue;
    QWidget* panel = add(new AnalysisPanel(workspace_, answers_, kind), qs(kind.title));
    connect(&answers_, &Answers::othersRead, this,
            [this, panel, &kind] { docking_.offer(panel, answers_.applies(kind.name)); });
  }
  connect(&answers_, &Answers::othersRead, this, [this, counters, memory] {
    docking_.offer(counters, !answers_.counters()->kernels.empty());
    // A table of metrics has nothing else to show.
    if ((workspace_.session()->eventCount() == 0 || workspace_.session()->capabilities().countersOnly) &&
        docking_.offered(counters) && !chosenByUser_) {
      docking_.bringForward(counters, true);
      answerInFront_ = true;
    }
    docking_.offer(memory, !answers_.memory()->empty());
    // Nor has a memory snapshot.
    if (docking_.offered(memory) && workspace_.session()->tracksOf(TrackKind::Stream).empty() &&
        !chosenByUser_) {
      docking_.bringForward(memory, true);
      answerInFront_ = true;
    }
  });
}

void PanelSet::addCharts() {
  QWidget* histogram = add(new HistogramPanel(workspace_), "Durations", Docking::kCharts);
  QWidget* overTime =
      add(new ScatterPanel(workspace_, ScatterPanel::Kind::DurationOverTime), "Over time", Docking::kCharts);
  QWidget* throughput =
      add(new ScatterPanel(workspace_, ScatterPanel::Kind::ThroughputBySize), "Throughput", Docking::kCharts);
  connect(&workspace_, &Workspace::subjectChanged, this, [this, histogram, overTime, throughput] {
    const EventKind kind = workspace_.subject() && workspace_.session()->eventCount() > 0
                               ? workspace_.subject()->kind
                               : EventKind::Mark;
    const bool lasts = kind != EventKind::Mark && kind != EventKind::Sample && kind != EventKind::Allocation;
    const bool appears = lasts && !docking_.offered(histogram);
    docking_.offer(histogram, lasts);
    docking_.offer(overTime, lasts);
    docking_.offer(throughput, kind == EventKind::Copy || kind == EventKind::Migration);
    if (appears) docking_.bringForward(histogram, false);
  });
}

void PanelSet::surveySession() {
  job_.refresh([this, session = workspace_.recorded()](const Progress& progress) {
    std::set<EventKind> kinds;
    std::size_t seen = 0;
    session->visitTotals(session->allTracks(), [&](const NameTotal& total) {
      if (++seen % 4096 == 0) progress(-1);
      if (isTimed(total.flags)) kinds.insert(total.kind);
    });
    for (const Aggregate& aggregate : session->aggregates()) kinds.insert(aggregate.kind);
    const Survey survey{{kinds.begin(), kinds.end()}, !session->growing() && hasCallStacks(*session)};
    return [this, session, survey] { offerPanels(*session, survey); };
  });
}

void PanelSet::offerPanels(const Session& session, const Survey& survey) {
  const std::vector<EventKind>& kinds = survey.kinds;
  for (StatisticsPanel* table : tables_) {
    const auto& own = table->kinds();
    docking_.offer(table,
                   std::find_first_of(own.begin(), own.end(), kinds.begin(), kinds.end()) != own.end());
  }
  // These would lose the reader's place at every moment of a live capture.
  const bool settled = !session.growing() && session.eventCount() > 0 && !kinds.empty();
  const bool gpuWork = settled && std::any_of(kinds.begin(), kinds.end(), isGpuWork);
  const auto has = [&](EventKind kind) { return std::count(kinds.begin(), kinds.end(), kind) != 0; };
  docking_.offer(rangeTree_, gpuWork && (has(EventKind::Range) || has(EventKind::Operator)));
  docking_.offer(callSites_, gpuWork && survey.callStacks);
  docking_.offer(launches_, gpuWork);
  docking_.offer(events_, settled);
  docking_.offer(sql_, !kinds.empty());
  docking_.offer(console_, session.capabilities().console);
  docking_.offer(report_, session.eventCount() > 0 && hasReport(session));
  bringForwardWhatMatters(session);
}

void PanelSet::bringForwardWhatMatters(const Session& session) {
  const auto& processes = session.processes();
  const bool died =
      std::any_of(processes.begin(), processes.end(), [](const Process& process) { return process.signal; });
  std::vector<QWidget*> wanted(tables_.begin(), tables_.end());
  if (session.growing()) wanted.insert(wanted.begin(), console_);
  if (!session.growing() && died && stateOf(session) == SessionState::Partial)
    wanted.insert(wanted.begin(), report_);
  const auto best =
      std::find_if(wanted.begin(), wanted.end(), [this](QWidget* panel) { return docking_.offered(panel); });
  if (best != wanted.end() && !chosenByUser_ && !answerInFront_) {
    // After a crash the report is the answer, and a laptop would show only its title.
    if (*best == report_ && !report_->isVisible()) docking_.makeRoomFor(report_);
    docking_.bringForward(*best, false);
  }

  const auto& diagnoses = session.diagnoses();
  const bool waiting =
      session.growing() && std::any_of(diagnoses.begin(), diagnoses.end(), [](const Diagnosis& diagnosis) {
        return diagnosis.code == "waiting-for-input";
      });
  if (!std::exchange(waitingForInput_, waiting) && waiting) {
    docking_.bringForward(console_, false);
    console_->focusInput();
  }
}

}  // namespace gpuline::ui
