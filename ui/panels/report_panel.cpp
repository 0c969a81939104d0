#include "ui/panels/report_panel.h"

#include "core/model/names.h"
#include "core/model/text.h"
#include "core/timeline/track_tree.h"
#include "ui/panels/cards.h"
#include "ui/panels/console_text.h"
#include "ui/support/text.h"
#include "ui/support/widgets.h"

namespace gpuline::ui {
namespace {

using Tone = FactSheet::Tone;

constexpr std::size_t kMostCards = 16;

void writeUnfinished(FactSheet& sheet, const QString& heading, const std::vector<Unfinished>& items) {
  constexpr std::size_t kMostItems = 12;
  if (items.empty()) return;
  sheet.section(heading);
  for (const Unfinished& item : std::span(items).first(std::min(items.size(), kMostItems)))
    sheet.fact(keyText(item.place), oneLine(item.name));
  if (items.size() > kMostItems)
    sheet.paragraph("and " + countText(std::ssize(items) - kMostItems) + " more", Tone::Muted);
}

void writeEmptiness(FactSheet& sheet, const Session& session) {
  if (session.growing()) {
    sheet.title("Recording");
    sheet.paragraph("The timeline appears with the program's first CUDA call or NVTX range.", Tone::Muted);
  } else if (!session.aggregates().empty()) {
    sheet.title("This file has totals, but no timeline");
    sheet.paragraph("It does not say when each event happened. Its totals are in the tables below.",
                    Tone::Muted);
  } else {
    sheet.title("This session has no events");
    sheet.paragraph("The file does not say why.", Tone::Muted);
  }
}

bool sameReport(const Session& a, const Session& b) {
  return a.diagnoses() == b.diagnoses() && a.flaws() == b.flaws() && a.growing() == b.growing() &&
         (a.eventCount() == 0) == (b.eventCount() == 0) && (a.growing() || a.processes() == b.processes());
}

/// Whether a process was ended by a signal, or left something unfinished or failed.
bool hasPostMortem(const Process& process) {
  return process.signal || !process.inFlight.empty() || !process.firstFailedCall.empty() ||
         (process.exitCode.value_or(0) != 0 && !(process.openRanges.empty() && process.openCalls.empty()));
}

}  // namespace

bool hasReport(const Session& session) {
  const auto& processes = session.processes();
  return !session.diagnoses().empty() || !session.flaws().empty() ||
         (!session.growing() && std::any_of(processes.begin(), processes.end(), hasPostMortem));
}

ReportPanel::ReportPanel(Workspace& workspace) : workspace_(workspace) {
  setAccessibleName("Report");
  QVBoxLayout* column = centredColumn(this, 820);
  cards_ = new QVBoxLayout;
  cards_->setSpacing(10);
  column->addStretch(2);
  column->addLayout(cards_);
  column->addStretch(3);
  connect(&workspace, &Workspace::sessionChanged, this, [this] {
    if (isVisible()) rebuild();
  });
}

void ReportPanel::showEvent(QShowEvent* event) {
  rebuild();
  QScrollArea::showEvent(event);
}

void ReportPanel::rebuild() {
  const SessionPtr before = std::exchange(shown_, workspace_.session());
  const Session& session = *shown_;
  if (before && sameReport(*before, session)) return;
  outputJob_.cancel();
  clearLayout(cards_);
  if (session.eventCount() == 0 && (session.diagnoses().empty() || !session.aggregates().empty()))
    addCard(*cards_, [held = shown_](FactSheet& sheet) { writeEmptiness(sheet, *held); });
  std::size_t wanted = 0;
  const auto addDiagnoses = [&] {
    for (const Diagnosis& diagnosis : session.diagnoses()) {
      if (++wanted <= kMostCards) addDiagnosis(diagnosis);
    }
  };
  // Beside a timeline the banner already gives the reason, so the little room goes to the post-mortem first.
  if (session.eventCount() == 0) addDiagnoses();
  bool endedBadly = false;
  for (ProcessId id = 0; id < session.processes().size() && !session.growing(); ++id) {
    const Process& process = session.processes()[id];
    endedBadly = endedBadly || process.signal || process.exitCode.value_or(0) != 0;
    if (hasPostMortem(process) && ++wanted <= kMostCards) addPostMortem(id);
  }
  if (session.eventCount() > 0) addDiagnoses();
  if (wanted > kMostCards) {
    addCard(*cards_, [more = static_cast<std::int64_t>(wanted - kMostCards)](FactSheet& sheet) {
      sheet.paragraph(countText(more) + " more are listed by gpuline summary.", Tone::Muted);
    });
  }
  if (!session.flaws().empty()) {
    addCard(*cards_, [flaws = session.flaws()](FactSheet& sheet) {
      sheet.title("Dropped, skipped or repaired");
      for (const FlawCount& counted : flaws) {
        sheet.section(keyText(counted.flaw.name).replace('_', ' ') + ": " + countText(counted.count));
        sheet.paragraph(qs(counted.flaw.explanation), Tone::Muted);
      }
    });
  }
  if (endedBadly) addLastOutput();
}

void ReportPanel::addDiagnosis(const Diagnosis& diagnosis) {
  QVBoxLayout* card = addDiagnosisCard(*cards_, diagnosis);
  if (!diagnosis.fix || shown_->run().command.empty()) return;
  const auto apply = [this, fix = *diagnosis.fix] { Q_EMIT fixRequested(fix); };
  card->addWidget(makeButton(oneLine(diagnosis.fix->label).left(90) + "…", apply, "primary"), 0,
                  Qt::AlignLeft);
}

void ReportPanel::addPostMortem(ProcessId id) {
  const Process& process = shown_->processes()[id];
  QVBoxLayout* card =
      addCard(*cards_, [process, name = qs(timeline::processTitle(*shown_, id))](FactSheet& sheet) {
        sheet.title(process.signal     ? name + " was ended by " + qs(signalName(*process.signal))
                    : process.exitCode ? QString("%1 exited with status %2").arg(name).arg(*process.exitCode)
                                       : name + ", when it was last seen");
        sheet.paragraph(qs(process.command), Tone::Code);
        if (!process.firstFailedCall.empty()) sheet.section("First CUDA call that failed");
        sheet.paragraph(qs(process.firstFailedCall));
        writeUnfinished(sheet, "Ranges still open, outermost first", process.openRanges);
        writeUnfinished(sheet, "Calls that had not returned", process.openCalls);
        writeUnfinished(sheet, "GPU work not known to have finished, oldest first", process.inFlight);
      });
  if (!process.signal || !process.endTime || shown_->eventCount() == 0) return;
  const auto go = [this, time = *process.endTime] { Q_EMIT momentRequested(time); };
  card->addWidget(makeButton("Zoom to its last moments", go), 0, Qt::AlignLeft);
}

void ReportPanel::addLastOutput() {
  outputJob_.restart([this, session = shown_](const Progress& progress) {
    constexpr std::size_t kEnough = 4000;
    std::string tail;
    const std::vector<ConsoleChunk> chunks = lastChunks(*session, 0, kEnough, progress);
    for (auto chunk = chunks.rbegin(); chunk != chunks.rend() && tail.size() < kEnough; ++chunk)
      tail.insert(0, chunk->bytes);
    tail.erase(0, tail.size() - std::min(tail.size(), kEnough));
    return [this, text = lastLines(ConsoleText().decode(tail), 10)] {
      if (text.isEmpty()) return;
      addCard(*cards_, [text](FactSheet& sheet) {
        sheet.title("Its last output");
        sheet.paragraph(text, Tone::Code);
      });
    };
  });
}

}  // namespace gpuline::ui
