#include "ui/kernel/metric_picker.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QLineEdit>
#include <QTreeWidget>

#include "core/counters/metric_titles.h"
#include "core/model/metric_names.h"
#include "ui/panels/table_filter.h"
#include "ui/support/text.h"
#include "ui/support/widgets.h"

namespace gpuline::ui {
namespace {

QString titleInPicker(const std::string& name) {
  const auto preset = std::ranges::find(metricPresets(), name, &MetricPreset::name);
  return preset != metricPresets().end() ? "Set: " + qs(inLowerCase(preset->purpose))
                                         : oneLine(metricTitle(name));
}

}  // namespace

std::optional<QStringList> pickMetrics(QWidget& parent, const QString& title, const QStringList& offered,
                                       const QStringList& chosen) {
  QDialog dialog(&parent);
  dialog.setWindowTitle(title);
  dialog.resize(900, 540);
  auto* filter = new QLineEdit;
  filter->setAccessibleName("Filter the metrics to choose from");
  filter->setPlaceholderText("Filter by title or raw name");
  auto* list = new QTreeWidget;
  list->setAccessibleName("Metrics to choose from");
  list->setHeaderLabels({"Metric", "Raw name"});
  list->setRootIsDecorated(false);
  list->setUniformRowHeights(true);
  list->setColumnWidth(0, 470);
  QStringList names = chosen + offered;
  names.removeDuplicates();
  std::vector<QTreeWidgetItem*> items;
  items.reserve(names.size());
  for (const QString& name : names) {
    items.push_back(new QTreeWidgetItem(list, {titleInPicker(name.toStdString()), name}));
    items.back()->setCheckState(0, chosen.contains(name) ? Qt::Checked : Qt::Unchecked);
  }
  QObject::connect(filter, &QLineEdit::textChanged, list, [&items](const QString& typed) {
    const FilterWords words(typed);
    for (QTreeWidgetItem* item : items) item->setHidden(!words.match(item->text(0) + ' ' + item->text(1)));
  });
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
  QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
  auto* column = new QVBoxLayout(&dialog);
  column->addWidget(filter);
  column->addWidget(list, 1);
  column->addWidget(buttons);
  if (dialog.exec() != QDialog::Accepted) return std::nullopt;
  QStringList ticked;
  for (const QTreeWidgetItem* item : items) {
    if (item->checkState(0) == Qt::Checked) ticked << item->text(1);
  }
  return ticked;
}

std::optional<QStringList> pickMetricsToCollect(QWidget& parent, const QStringList& chosen) {
  QStringList offered;
  for (const MetricPreset& preset : metricPresets()) offered << qs(preset.name);
  for (const MetricPreset& preset : metricPresets()) {
    for (const std::string_view member : preset.members) offered << qs(member);
  }
  for (const OldMetric& old : oldMetrics()) {
    if (!old.formula.empty()) offered << qs(old.name);
  }
  return pickMetrics(parent, "Metrics to Collect", offered, chosen);
}

}  // namespace gpuline::ui
