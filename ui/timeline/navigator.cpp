#include "ui/timeline/navigator.h"

#include "core/timeline/opening_view.h"
#include "ui/support/text.h"

namespace gpuline::ui {

using timeline::Row;

Navigator::Navigator(Workspace& workspace) : workspace_(workspace) {
  connect(&workspace, &Workspace::sessionChanged, this, &Navigator::followSession);
  connect(&workspace, &Workspace::profilesChanged, this, &Navigator::layOut);
  connect(&workspace, &Workspace::revealRequested, this, &Navigator::reveal);
  connect(&workspace, &Workspace::placeRequested, this, &Navigator::showPlace);
  connect(&workspace, &Workspace::idleRequested, this, &Navigator::showIdle);
  scene_.strips = std::make_shared<timeline::StripCache>();
  followSession();
}

void Navigator::followSession() {
  timeline::Viewport& viewport = scene_.viewport;
  const bool fitted = !scene_.session || scene_.session->span().empty() || viewport.showsAll();
  const bool atEnd = viewport.span().end >= viewport.bounds().end;
  const Time endBefore = viewport.bounds().end;
  scene_.session = workspace_.session();
  viewport.setBounds(timeline::boundsOf(*scene_.session));
  if (fitted) {
    viewport.fit();
  } else if (atEnd && !workspace_.selection()) {
    viewport.pan(viewport.xOf(viewport.bounds().end) - viewport.xOf(endBefore));
  }
  layOut();
  Q_EMIT viewChanged();
}

void Navigator::layOut() {
  scene_.session = workspace_.session();
  scene_.profiles = workspace_.profiles();
  if (openingHeight_ && !arranged_)
    arrangement_ = timeline::openingArrangement(*scene_.session, *scene_.profiles, *openingHeight_);
  scene_.layout = timeline::RowLayout(*scene_.session, *scene_.profiles, arrangement_);
  Q_EMIT layoutChanged();
  if (openingHeight_ && !viewChosen_ && scene_.profiles->opening.lasts())
    show(scene_.profiles->opening, 0.03);
}

void Navigator::openWithin(int height) {
  if (std::exchange(openingHeight_, height) != height) layOut();
}

void Navigator::arrange(const std::function<void(timeline::Arrangement&)>& change) {
  arranged_ = true;
  change(arrangement_);
  layOut();
}

void Navigator::moveRow(const std::string& key, const std::string& target) {
  arranged_ = true;
  timeline::moveRow(*scene_.session, key, target, arrangement_);
  layOut();
}

void Navigator::adopt(const timeline::Viewport& viewport) {
  if (std::exchange(scene_.viewport, viewport) != viewport) Q_EMIT viewChanged();
}

void Navigator::setWidth(int pixels) {
  scene_.viewport.setWidth(pixels);
  Q_EMIT viewChanged();
}

void Navigator::remember(bool gesture) {
  constexpr int kGesturePauseMs = 600;
  constexpr std::size_t kLongestHistory = 200;
  BackgroundJob::makeWayForFrames();
  viewChosen_ = true;
  const bool continues = gesture && sinceGesture_.isValid() && !sinceGesture_.hasExpired(kGesturePauseMs);
  gesture ? sinceGesture_.start() : sinceGesture_.invalidate();
  future_.clear();
  if (continues || (!past_.empty() && past_.back() == viewport().span())) return;
  if (past_.size() >= kLongestHistory) past_.erase(past_.begin());
  past_.push_back(viewport().span());
}

void Navigator::travel(std::vector<TimeSpan>& from, std::vector<TimeSpan>& to) {
  if (from.empty()) return;
  sinceGesture_.invalidate();
  to.push_back(viewport().span());
  scene_.viewport.show(from.back());
  from.pop_back();
  Q_EMIT viewChanged();
}

void Navigator::zoom(double factor, double x) {
  remember(true);
  scene_.viewport.zoom(factor, x);
  Q_EMIT viewChanged();
}

void Navigator::zoom(double factor) {
  double x = viewport().width() / 2.0;
  if (const auto& selected = workspace_.selection()) {
    const double middle = viewport().xOf(selected->event.start + selected->event.duration / 2);
    if (middle >= 0 && middle <= viewport().width()) x = middle;
  }
  zoom(factor, x);
}

void Navigator::pan(double pixels) {
  remember(true);
  scene_.viewport.pan(pixels);
  Q_EMIT viewChanged();
}

void Navigator::show(TimeSpan span, double margin) {
  remember(false);
  scene_.viewport.show(span, margin);
  Q_EMIT viewChanged();
}

void Navigator::fit() {
  remember(false);
  scene_.viewport.fit();
  Q_EMIT viewChanged();
}

void Navigator::fitGpuWork() { show(scene_.profiles->gpuWork(), 0.03); }

void Navigator::zoomToSelection() {
  if (const auto selected = workspace_.selection()) {
    if (selected->event.duration > 0) show(selected->event.span(), 0.25);
    reveal(*selected);
  } else if (workspace_.range()) {
    show(*workspace_.range(), 0.05);
  }
}

void Navigator::showTrack(TrackId track) {
  if (scene_.layout.rowOf(track) == nullptr)
    arrange([&](timeline::Arrangement& rows) { timeline::reveal(*scene_.session, track, rows); });
}

void Navigator::showPlace(TimeSpan span, std::optional<TrackId> track) {
  show(span, span.lasts() ? 0.25 : 0);
  if (!track) return;
  showTrack(*track);
  if (const Row* row = scene_.layout.rowOf(*track))
    Q_EMIT scrollRequested(row->top, row->top + timeline::RowLayout::kLaneHeight);
}

void Navigator::showIdle(TimeSpan span, DeviceId device) {
  show(span, 0.25);
  for (const Row& row : scene_.layout.rows()) {
    if (row.kind == Row::Kind::Device && row.id == device)
      Q_EMIT scrollRequested(row.top, row.bottom() + 2 * timeline::RowLayout::kLaneHeight);
  }
}

void Navigator::reveal(const TrackEvent& event) {
  showTrack(event.track);
  const double left = viewport().xOf(event.event.start);
  const double right = viewport().xOf(event.event.end());
  const double width = viewport().width();
  if ((event.event.duration > 0 && right - left < 3) || right - left > width) {
    show(event.event.span(), right - left > width ? 0.1 : 10);
  } else if (left < 0 || right > width) {
    pan((left + right - width) / 2);
  }
  workspace_.guarded([&] {
    if (const auto place = scene_.placeOf(event))
      Q_EMIT scrollRequested(static_cast<int>(place->top), static_cast<int>(place->top + place->height));
  });
}

void Navigator::stepAlong(Direction direction) {
  const auto& selected = workspace_.selection();
  if (!selected) {
    stepAcross(Direction::Forward);
    return;
  }
  const auto sameLane = [lane = selected->event.lane](const Event& event) { return event.lane == lane; };
  workspace_.step({{selected->track}, {}, sameLane}, direction, false);
}

void Navigator::stepAcross(Direction direction) {
  workspace_.guarded([&] {
    const auto& selected = workspace_.selection();
    const auto place = selected ? scene_.placeOf(*selected) : std::nullopt;
    const double width = viewport().width();
    const double x =
        place ? (std::clamp(place->left, 0.0, width) + std::clamp(place->right, 0.0, width)) / 2 : width / 2;
    std::vector<std::pair<const Row*, int>> lanes;
    for (const Row& row : scene_.layout.rows()) {
      for (int lane = 0; lane < row.lanes; ++lane) {
        const double top = row.laneTop(lane);
        if (!place || (direction == Direction::Forward ? top > place->top : top < place->top))
          lanes.emplace_back(&row, lane);
      }
    }
    if (direction == Direction::Backward) std::reverse(lanes.begin(), lanes.end());
    for (const auto& [row, lane] : lanes) {
      const auto found = scene_.eventAt(x, row->laneTop(lane) + row->laneHeight / 2, std::min(x, width - x));
      if (!found) continue;
      workspace_.select(found);
      Q_EMIT scrollRequested(static_cast<int>(row->laneTop(lane)), static_cast<int>(row->laneTop(lane + 1)));
      return;
    }
  });
}

QVariantMap Navigator::saveView() const {
  const timeline::Arrangement chosen = arranged_ ? arrangement_ : timeline::Arrangement();
  QVariantMap collapsed;
  for (const auto& [key, value] : chosen.collapsed) collapsed[qs(key)] = value;
  const auto listOf = [](const auto& keys) {
    QStringList list;
    for (const std::string& key : keys) list << qs(key);
    return list;
  };
  return {{"content", contentKey(*scene_.session)},
          {"untouched", !viewChosen_},
          {"start", qint64{viewport().span().start}},
          {"end", qint64{viewport().span().end}},
          {"collapsed", collapsed},
          {"pinned", listOf(chosen.pinned)},
          {"order", listOf(chosen.order)},
          {"hidden", listOf(chosen.hidden)}};
}

void Navigator::restoreView(const QVariantMap& view) {
  if (view["content"] != contentKey(*scene_.session)) return;
  const auto timeOf = [&](const char* key) {
    return std::clamp<Time>(view[key].toLongLong(), -kTimeLimit, kTimeLimit);
  };
  scene_.viewport.show({timeOf("start"), timeOf("end")});
  viewChosen_ = !view["untouched"].toBool();
  arrangement_ = {};
  const QVariantMap collapsed = view["collapsed"].toMap();
  for (auto entry = collapsed.begin(); entry != collapsed.end(); ++entry)
    arrangement_.collapsed[entry.key().toStdString()] = entry->toBool();
  for (const QString& key : view["pinned"].toStringList()) arrangement_.pinned.push_back(key.toStdString());
  for (const QString& key : view["order"].toStringList()) arrangement_.order.push_back(key.toStdString());
  for (const QString& key : view["hidden"].toStringList()) arrangement_.hidden.insert(key.toStdString());
  arranged_ = arrangement_ != timeline::Arrangement();
  layOut();
  Q_EMIT viewChanged();
}

}  // namespace gpuline::ui
