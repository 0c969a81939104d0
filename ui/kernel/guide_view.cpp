#include "ui/kernel/guide_view.h"

#include "core/model/names.h"
#include "core/report/kernel_report.h"
#include "ui/kernel/figure_bars.h"
#include "ui/kernel/guide_charts.h"
#include "ui/kernel/memory_diagram.h"
#include "ui/panels/data_table.h"
#include "ui/support/text.h"
#include "ui/support/widgets.h"

namespace gpuline::ui {
namespace {

QVBoxLayout* addGuideCard(QBoxLayout& row, const QString& title) {
  QFrame* card = makeFrame("card");
  // Cards in a row are equally wide, whatever they hold.
  card->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  row.addWidget(card, 1);
  auto* column = new QVBoxLayout(card);
  column->setContentsMargins(18, 14, 18, 14);
  column->setSpacing(7);
  column->addWidget(makeParagraph(title, "heading"));
  return column;
}

void addSentence(QVBoxLayout& card, std::string_view text, const char* role = "") {
  if (!text.empty()) card.addWidget(makeParagraph(keptWithUnits(qs(text)), role));
}

void fillVerdictCard(QVBoxLayout& card, const KernelGuide& guide) {
  addSentence(card, guide.description(), "muted");
  addSentence(card, guide.headline, "title");
  for (const KernelVerdict& verdict : guide.kernel.verdicts) {
    if (!verdict.isLimit()) {
      card.addSpacing(4);
      addSentence(card, verdict.title, "heading");
    }
    addSentence(card, verdict.evidence);
    addSentence(card, "What to do: " + verdict.advice, "advice");
  }
  card.addStretch();
}

void fillTopicCard(QVBoxLayout& card, const KernelGuide& guide, const GuideTopic& topic,
                   const GuideSide& side, bool withLesson) {
  using enum GuideTopic::Kind;
  addSentence(card, topic.measured() ? topic.answer : "Not measured.");
  if (topic.kind == Memory && guide.traffic.known()) {
    card.addWidget(new MemoryDiagram(guide.traffic));
  } else if (topic.kind == Roofline && !guide.roofline.points.empty()) {
    card.addWidget(makeRooflineChart(guide, side.kernels->kernels));
  } else if (!topic.figures.empty()) {
    card.addWidget(new FigureBars(topic));
  }
  if (topic.kind == Occupancy && !guide.occupancy.empty()) {
    auto* charts = new QHBoxLayout;
    for (const OccupancyCurve& curve : guide.occupancy) charts->addWidget(makeOccupancyChart(curve), 1);
    card.addSpacing(4);
    card.addLayout(charts);
  }
  card.addStretch();
  if (withLesson) addSentence(card, topic.lesson, "muted");
}

void fillMetricsCard(QVBoxLayout& card, const report::Table& all) {
  auto* table = new DataTable("All metrics");
  table->setFixedHeight(table->fontMetrics().height() * 26);
  std::vector<std::string> columns = {"title", "name"};
  for (std::size_t side = 1; side + 1 < all.columns.size(); ++side) columns.push_back(all.columns[side].key);
  table->setTable(all.select(columns));
  table->setColumnWidth(1, table->fontMetrics().averageCharWidth() * 75);
  card.addWidget(table);
}

class GuideLayout {
 public:
  GuideLayout(QWidget& view, const std::vector<KernelGuide>& guides, const std::vector<GuideSide>& sides)
      : column_(tightColumn(&view)), guides_(guides), sides_(sides) {
    column_->setSpacing(12);
  }

  void addVerdicts() {
    QHBoxLayout& row = newRow();
    for (std::size_t side = 0; side < guides_.size(); ++side) {
      const QString name = oneLine(shortKernelName(guides_[side].kernel.name));
      QVBoxLayout* card = addGuideCard(
          row, titled(side, sides_[side].run.isEmpty() ? name : name + " in " + sides_[side].run));
      card->itemAt(0)->widget()->setToolTip(plainToolTip(oneLine(guides_[side].kernel.name)));
      fillVerdictCard(*card, guides_[side]);
    }
  }

  /// Alone, a kernel's small topics stand two in a row.
  void addTopics() {
    using enum GuideTopic::Kind;
    QHBoxLayout* halfFull = nullptr;
    for (const GuideTopic& topic : guides_.front().topics) {
      if (std::ranges::none_of(guides_,
                               [&](const KernelGuide& guide) { return guide.topic(topic.kind).measured(); }))
        continue;
      const bool small = guides_.size() == 1 && topic.kind != Memory && topic.kind != Occupancy &&
                         (topic.kind != Roofline || topic.figures.empty());
      QHBoxLayout& row = small && halfFull != nullptr ? *halfFull : newRow();
      halfFull = small && halfFull == nullptr ? &row : nullptr;
      for (std::size_t side = 0; side < guides_.size(); ++side) {
        fillTopicCard(*addGuideCard(row, titled(side, qs(topic.title))), guides_[side],
                      guides_[side].topic(topic.kind), sides_[side], side == 0);
      }
    }
  }

  void addRest() {
    addForEachSide("Not measured", [this](std::size_t side) {
      const std::string missing = guides_[side].missing();
      return missing.empty() ? std::vector<std::string>()
                             : std::vector{missing, sides_[side].howToMeasure.toStdString()};
    });
    addForEachSide("What Nsight Compute wrote in its report",
                   [this](std::size_t side) { return guides_[side].kernel.remarks.advice; });
    if (const report::Table metrics = metricTable(guides_); !metrics.rows.empty())
      fillMetricsCard(*addGuideCard(newRow(), "All metrics"), metrics);
  }

 private:
  QHBoxLayout& newRow() {
    auto* row = new QHBoxLayout;
    row->setSpacing(12);
    column_->addLayout(row);
    return *row;
  }

  QString titled(std::size_t side, const QString& title) const {
    return guides_.size() > 1 ? qs(sideName(side)) + ": " + title : title;
  }

  void addForEachSide(const QString& title,
                      const std::function<std::vector<std::string>(std::size_t)>& sentences) {
    if (sentences(0).empty() && sentences(guides_.size() - 1).empty()) return;
    QHBoxLayout& row = newRow();
    for (std::size_t side = 0; side < guides_.size(); ++side) {
      QVBoxLayout* card = addGuideCard(row, titled(side, title));
      for (const std::string& sentence : sentences(side)) addSentence(*card, sentence);
      if (sentences(side).empty()) addSentence(*card, "Nothing.", "muted");
      card->addStretch();
    }
  }

  QVBoxLayout* column_;
  const std::vector<KernelGuide>& guides_;
  const std::vector<GuideSide>& sides_;
};

}  // namespace

QWidget* makeGuideView(const std::vector<KernelGuide>& guides, const std::vector<GuideSide>& sides) {
  auto* view = new QWidget;
  GuideLayout layout(*view, guides, sides);
  layout.addVerdicts();
  layout.addTopics();
  layout.addRest();
  return view;
}

}  // namespace gpuline::ui
