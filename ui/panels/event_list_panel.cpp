#include "ui/panels/event_list_panel.h"

#include <QHeaderView>
#include <cmath>

#include "core/model/text.h"
#include "core/timeline/ruler.h"
#include "core/timeline/track_tree.h"
#include "ui/panels/table_commands.h"
#include "ui/panels/table_look.h"
#include "ui/support/event_facts.h"
#include "ui/support/text.h"
#include "ui/support/widgets.h"

namespace gpuline::ui {

class EventListModel : public QAbstractTableModel {
 public:
  EventListModel(Workspace& workspace, ListColumn last, QObject* parent)
      : QAbstractTableModel(parent), workspace_(workspace), columns_(static_cast<int>(last) + 1) {}

  void setEvents(std::vector<TrackEvent> events, EventOrder order) {
    beginResetModel();
    events_ = std::move(events);
    order_ = order;
    endResetModel();
  }
  const TrackEvent& at(int row) const { return events_.at(row); }

  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(events_.size());
  }
  int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : columns_; }

  QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    static const QStringList kTitles = {"Name",  "Where",     "Start",       "Duration", "Grid",
                                        "Block", "Registers", "Shared mem.", "Size",     "Throughput"};
    static const QStringList kKeys = {"name",  "where",     "start_ns",     "duration_ns", "grid",
                                      "block", "registers", "shared_bytes", "bytes",       "bytes_per_s"};
    if (orientation != Qt::Horizontal) return {};
    if (role == Qt::TextAlignmentRole) return columnAlignment(section, kTextColumns);
    if (role == kExactRole) return kKeys.value(section);
    if (role != Qt::DisplayRole) return {};
    return (section != static_cast<int>(order_.column) ? ""
            : order_.descending                        ? "↓ "
                                                       : "↑ ") +
           kTitles.value(section);
  }

  QVariant data(const QModelIndex& index, int role) const override {
    if (!index.isValid()) return {};
    if (role == Qt::TextAlignmentRole) return columnAlignment(index.column(), kTextColumns);
    const auto column = static_cast<ListColumn>(index.column());
    QVariant value;
    workspace_.guarded([&] {
      if (column == ListColumn::Name) {
        value = nameCell(at(index.row()).event, role);
      } else if (role == Qt::DisplayRole || role == kExactRole) {
        value = cell(at(index.row()), column, role == kExactRole);
      }
    });
    return value;
  }

 private:
  static constexpr int kTextColumns = 2;

  QVariant nameCell(const Event& event, int role) const {
    const Session& session = *workspace_.session();
    if (role == Qt::DecorationRole) return swatchOf(*this, event.kind, session.name(event.name));
    if (role == Qt::ToolTipRole) return plainToolTip(qs(session.name(event.name)));
    if (role == kExactRole) return qs(session.name(event.name));
    return role == Qt::DisplayRole ? eventTitle(session, event) : QVariant();
  }

  QVariant cell(const TrackEvent& item, ListColumn column, bool exact) const {
    using enum ListColumn;
    const Session& session = *workspace_.session();
    const Event& event = item.event;
    if (column == Place)
      return columns_ > static_cast<int>(Grid) ? oneLine(timeline::trackPlace(session, item.track))
                                               : eventPlace(session, item);
    if (const Time start = event.start - session.origin(); column == Start)
      return exact ? QVariant(qint64{start}) : qs(timeline::formatExactTime(start));
    if (column == Duration && (event.has(kUntimed) || event.has(kOpen)))
      return event.has(kUntimed) ? "unknown" : "open";
    if (column == Duration) return exact ? QVariant(qint64{event.duration}) : durationText(event.duration);
    const KernelLaunch launch = kernelLaunchOf(session.detail(event.detail));
    const std::optional<double> number = numberIn(column, item, launch);
    if (!number) return QString();
    if (column == Grid || column == Block)
      return qs((column == Grid ? launch.grid : launch.block).value().text());
    const qint64 whole = std::llround(std::clamp(*number, 0.0, 1e18));
    if (exact) return whole;
    if (column == Registers) return countText(whole);
    return qs(column == Throughput ? formatRate(*number) : formatBytes(whole));
  }

  Workspace& workspace_;
  int columns_;
  std::vector<TrackEvent> events_;
  EventOrder order_;
};

EventListPanel::EventListPanel(Workspace& workspace, Kind kind)
    : SessionPanel(workspace),
      gpuWork_(kind == Kind::GpuWork),
      model_(new EventListModel(workspace, gpuWork_ ? ListColumn::Throughput : ListColumn::Duration, this)),
      caption_(makeParagraph("Reading…", "muted")) {
  table_->setAccessibleName(gpuWork_ ? "Launches" : "Events");
  table_->setModel(model_);
  useTableLook(*table_, 170);
  addCsvCommands(*table_);
  addFilter(*table_, *table_->horizontalHeader(), [this](const FilterWords& words) {
    filter_ = words;
    restart();
  });
  setFocusProxy(table_);
  const std::vector<int> widths =
      gpuWork_ ? std::vector{128, 112, 76, 108, 94, 76, 98, 76, 96} : std::vector{280, 130};
  for (int column = 1; const int width : widths) table_->setColumnWidth(column++, width);
  caption_->setContentsMargins(8, 1, 8, 2);

  QVBoxLayout* column = tightColumn(this);
  column->addWidget(table_, 1);
  column->addWidget(caption_);

  connect(&workspace, &Workspace::rangeChanged, this, &EventListPanel::restart);
  connect(&workspace, &Workspace::highlightChanged, this, &EventListPanel::restart);
  connect(table_->horizontalHeader(), &QHeaderView::sectionClicked, this,
          [this](int section) { sortBy(static_cast<ListColumn>(section)); });
  connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
          [this](const QItemSelection& rows) {
            if (!rows.isEmpty()) this->workspace().goTo(model_->at(rows.first().top()));
          });
}

void EventListPanel::sortBy(ListColumn column) {
  order_ = {column, column == order_.column ? !order_.descending : column > ListColumn::Start};
  caption_->setText("Sorting…");
  restart();
}

BackgroundJob::Task EventListPanel::makeTask() {
  constexpr std::size_t kMostRows = 500'000;
  return [this, session = workspace().session(), highlight = workspace().highlight(), words = filter_,
          order = order_, gpuWork = gpuWork_,
          span = workspace().range().value_or(TimeSpan::all())](const Progress& progress) {
    std::vector<TrackId> tracks = session->allTracks();
    std::erase_if(tracks, [&](TrackId id) {
      const TrackKind kind = session->tracks()[id].kind;
      return gpuWork ? kind != TrackKind::Stream : kind == TrackKind::Samples;
    });
    EventFilter filter{span};
    const bool byName = highlight || !words.empty();
    const auto wanted = [&](const std::string& name) {
      return (!highlight || highlight(name)) && words.match(qs(name));
    };
    if (byName) filter.names = matchNames(*session, wanted, progress).names;
    const auto list = std::make_shared<EventList>();
    if (!byName || !filter.names.empty())
      *list = listEvents(*session, tracks, filter, order, kMostRows, progress);
    const std::string prefix = highlight ? "highlighted " : "";
    const QString count =
        qs(formatCount(std::ssize(list->events), prefix + (gpuWork ? "kernel or copy" : "event"),
                       prefix + (gpuWork ? "kernels and copies" : "events")));
    return [this, list, count, order] {
      model_->setEvents(std::move(list->events), order);
      caption_->setText(list->cut ? "The first " + count +
                                        " in this order. To see others, sort, filter or select a time range."
                                  : count + ". Click a heading to sort, or a row to see it on the timeline.");
    };
  };
}

}  // namespace gpuline::ui
