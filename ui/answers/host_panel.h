#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QStackedWidget>
#include <QStandardItemModel>
#include <QTreeView>

#include "core/analysis/host/host_views.h"
#include "ui/answers/answer_panel.h"
#include "ui/answers/flame_view.h"
#include "ui/panels/data_table.h"
#include "ui/panels/table_filter.h"

namespace gpuline::ui {

/// The CPU's time in the measured range: by function, line or thread, as trees, and as a flame graph.
class HostPanel : public AnswerPanel {
 public:
  HostPanel(Workspace& workspace, Answers& answers);

 protected:
  BackgroundJob::Task taskFor(const ScopeResults& results) override;

 private:
  struct Listing {
    std::shared_ptr<const HostProfile> profile;  ///< Owns the tree's frames.
    std::optional<report::Table> table;
    HostTree tree;
    std::optional<report::FlameGraph> flames;
    QString notes;
  };

  static Listing listingOf(const ScopeResults& results, int view, bool onlyIdle, const Progress& progress);
  void list(Listing listing);
  void fillTree();
  /// Keeps the rows that match, with their callers and what they call. True if any row is left.
  bool filterRows(const QModelIndex& parent, bool underMatch);

  Listing listing_;
  FilterWords filter_;
  QLineEdit* flameFilter_ = new QLineEdit;
  QComboBox* views_ = new QComboBox;
  QCheckBox* onlyIdle_ = new QCheckBox("Only while the GPU was idle");
  QStackedWidget* pages_ = new QStackedWidget;
  DataTable* table_ = new DataTable("CPU functions");
  QTreeView* tree_ = new QTreeView;
  QStandardItemModel* treeModel_ = new QStandardItemModel(this);
  FlameView* flames_ = new FlameView;
  QLabel* caption_;
};

}  // namespace gpuline::ui
