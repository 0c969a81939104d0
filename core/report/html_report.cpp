#include "core/report/html_report.h"

#include "core/model/privacy/secret_search.h"
#include "core/report/analyses/analyze/analyze.h"
#include "core/report/analyses/summary/summary.h"
#include "core/report/analysis_kind.h"
#include "core/report/render/renderers.h"
#include "core/report/trouble.h"
#include "core/timeline/svg_picture.h"

namespace gpuline {
namespace {

using namespace report;

constexpr std::size_t kRowsOnPage = 10;
constexpr int kPictureWidth = 1100;

void addAnalysis(Blocks& page, const Session& session, const Analysis& analysis, const Progress& progress) {
  if (analysis.judged || !analysis.findings.empty()) {
    Blocks findings = findingBlocks(session, analysis);
    if (!analysis.findings.empty())
      findings.insert(findings.begin(),
                      Sentence{"Each figure is the most that a fix could save. They do not add up."});
    page.emplace_back(Section{"What to fix first", std::move(findings)});
  }
  if (!analysis.devices.empty())
    page.emplace_back(Section{"Where the time went", deviceBlocks(session, analysis, true)});
  append(page, stepBlocks(session, analysis));
  Blocks focus = focusBlocks(session, analysis, kRowsOnPage, progress);
  if (std::ranges::any_of(focus, [](const Block& block) { return isPrinted(block); }))
    page.emplace_back(Section{"Critical path", std::move(focus)});
}

void addEnvironment(Blocks& page, const Session& session) {
  Section section{"Environment"};
  for (const std::string& entry : session.run().environment) {
    if (!entry.ends_with(kWithheld)) section.blocks.emplace_back(Sentence{entry, Sentence::Style::Output});
  }
  if (!section.blocks.empty()) page.emplace_back(std::move(section));
}

}  // namespace

std::string htmlReport(const SessionPtr& session, const Scope& scope, const std::string& title,
                       const Progress& progress) {
  const ScopeResults results(session, scope, true);
  const auto analysis = results.analysis(progress);
  const Summary& summary = *results.summary(progress);
  // Laying out the rows reads every track, so all the pictures share one layout.
  std::optional<timeline::Scene> whole;
  if (session->eventCount() > 0 && session->span().lasts())
    whole = timeline::pictureScene(session, TimeSpan::all(), kPictureWidth, {analysis, &analysis->devices});

  Blocks page = scopeBlocks(*session, scope);
  append(page, headlineBlocks(*analysis));
  page.emplace_back(overviewTable(*session, scope, summary));
  append(page, limitBlocks(*analysis));
  append(page, postMortemBlocks(*session));
  append(page, troubleBlocks(*session));
  if (session->eventCount() > 0) page.emplace_back(Section{"Timeline", {Picture{scope.span}}});
  addAnalysis(page, *session, *analysis, progress);
  if (!summary.kernels.empty()) {
    Table kernels = kernelTable(summary, kRowsOnPage);
    const timeline::Palette palette =
        whole ? whole->profiles->names->palette : timeline::surveyNames(*session, progress).palette;
    for (Row& row : kernels.rows) {
      for (const Value& cell : row.cells) {
        if (const auto* name = std::get_if<Name>(&cell))
          row.rgb = palette.colorOf(name->kind, name->text) & 0xFFFFFF;
      }
    }
    page.emplace_back(Section{"The kernels that take the most time", {std::move(kernels)}});
  }
  for (const AnalysisKind& kind : analysisKinds()) {
    if (!kind.inHtml) continue;
    Report made = kind.make(results, {.rows = kind.rows, .progress = progress});
    if (!made.empty) page.emplace_back(Section{std::string(kind.title), std::move(made.blocks)});
  }
  addEnvironment(page, *session);
  append(page, lastOutputBlocks(*session, 100));

  return toHtml(page, title, [&](TimeSpan span, int mostHeight, bool dark) {
    if (!whole || !span.touches(session->span())) return std::string();
    timeline::Scene scene = *whole;
    const TimeSpan bounds = scene.viewport.bounds();
    if (span.intersection(bounds) != bounds) scene.viewport.show(span.intersection(bounds));
    return sceneSvg(std::move(scene), {.mostHeight = mostHeight, .dark = dark});
  });
}

}  // namespace gpuline
