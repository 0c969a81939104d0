#pragma once

#include <QLabel>
#include <QTableView>

#include "core/analysis/event_list.h"
#include "ui/panels/table_filter.h"
#include "ui/support/session_panel.h"

namespace gpuline::ui {

class EventListModel;

/// A row for each highlighted event, or else for each one, within the measured range. It sorts and filters in
/// the background. A row leads to its event.
class EventListPanel : public SessionPanel {
 public:
  enum class Kind : std::uint8_t { AllEvents, GpuWork };

  EventListPanel(Workspace& workspace, Kind kind);

 protected:
  BackgroundJob::Task makeTask() override;

 private:
  void sortBy(ListColumn column);

  bool gpuWork_;
  EventOrder order_;
  FilterWords filter_;
  EventListModel* model_;
  QTableView* table_ = new QTableView;
  QLabel* caption_;
};

}  // namespace gpuline::ui
