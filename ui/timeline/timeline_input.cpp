#include <QMouseEvent>
#include <QScrollBar>
#include <cmath>

#include "ui/timeline/timeline_widget.h"

namespace gpuline::ui {

using timeline::Arrangement;

bool TimelineWidget::viewportEvent(QEvent* event) {
  if (event->type() == QEvent::Leave) {
    pointer_.reset();
    viewport()->update();
  } else if (event->type() == QEvent::NativeGesture) {
    const auto* gesture = static_cast<QNativeGestureEvent*>(event);
    if (gesture->gestureType() == Qt::ZoomNativeGesture) {
      navigator_.zoom(std::exp(gesture->value()), gesture->position().x() - Frame::kTitleWidth);
      return true;
    }
  }
  return QAbstractScrollArea::viewportEvent(event);
}

void TimelineWidget::wheelEvent(QWheelEvent* event) {
  constexpr double kNotch = 120;
  constexpr double kPixelsPerNotch = 60;
  const double x = event->position().x() - Frame::kTitleWidth;
  const QPointF notches = QPointF(event->angleDelta()) / kNotch;
  const bool touchpad =
      event->phase() != Qt::NoScrollPhase || event->device()->type() == QInputDevice::DeviceType::TouchPad;
  const bool scrolls = touchpad || x < 0 || event->modifiers().testFlag(Qt::ShiftModifier);
  if (notches.x() != 0) navigator_.pan(-notches.x() * kPixelsPerNotch);
  if (scrolls && !event->modifiers().testFlag(Qt::ControlModifier)) {
    verticalScrollBar()->setValue(verticalScrollBar()->value() - qRound(notches.y() * kPixelsPerNotch));
  } else if (notches.y() != 0) {
    navigator_.zoom(std::pow(1.35, notches.y()), std::max(x, 0.0));
  }
  event->accept();
}

void TimelineWidget::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::BackButton) navigator_.back();
  if (event->button() == Qt::ForwardButton) navigator_.forward();
  if (event->button() != Qt::LeftButton && event->button() != Qt::MiddleButton) return;
  const QPoint point = event->pos();
  drag_ = Drag{point, point};
  if (const timeline::Row* row = point.x() < Frame::kTitleWidth ? rowAt(point) : nullptr)
    drag_->movingRow = row->key;
  if (point.x() >= Frame::kTitleWidth &&
      (point.y() < Frame::kRulerHeight || event->modifiers().testFlag(Qt::ShiftModifier)))
    drag_->measuringFrom = navigator_.viewport().timeAt(point.x() - Frame::kTitleWidth);
}

void TimelineWidget::mouseMoveEvent(QMouseEvent* event) {
  const QPoint point = event->pos();
  pointer_ = point;
  viewport()->update();
  if (!drag_) {
    const bool onRuler = point.y() < Frame::kRulerHeight && point.x() >= Frame::kTitleWidth;
    viewport()->setCursor(onRuler ? Qt::IBeamCursor : Qt::ArrowCursor);
    return;
  }
  drag_->moved = drag_->moved || (point - drag_->start).manhattanLength() > 4;
  if (!drag_->moved) return;
  if (drag_->measuringFrom) {
    const int x = std::clamp(point.x() - Frame::kTitleWidth, 0, navigator_.viewport().width());
    const Time to = navigator_.viewport().timeAt(x);
    workspace_.setRange(TimeSpan{std::min(*drag_->measuringFrom, to), std::max(*drag_->measuringFrom, to)});
  } else if (!drag_->movingRow.empty()) {
    viewport()->setCursor(Qt::DragMoveCursor);
  } else {
    viewport()->setCursor(Qt::ClosedHandCursor);
    navigator_.pan(drag_->last.x() - point.x());
    verticalScrollBar()->setValue(verticalScrollBar()->value() + drag_->last.y() - point.y());
  }
  drag_->last = point;
}

void TimelineWidget::mouseReleaseEvent(QMouseEvent* event) {
  const std::optional<Drag> ended = std::exchange(drag_, std::nullopt);
  viewport()->unsetCursor();
  viewport()->update();
  if (ended && !ended->moved && event->button() == Qt::LeftButton) click(event->pos());
  if (!ended || !ended->moved || ended->movingRow.empty()) return;
  if (const timeline::Row* target = rowAt(event->pos())) navigator_.moveRow(ended->movingRow, target->key);
}

void TimelineWidget::click(QPoint point) {
  if (point.y() < Frame::kRulerHeight) {
    workspace_.setRange({});
  } else if (point.x() >= Frame::kTitleWidth) {
    workspace_.select(eventAt(point));
    const auto idle =
        navigator_.scene().idleAt(point.x() + 0.5 - Frame::kTitleWidth, frame().toLayout(point.y()));
    if (idle) workspace_.setRange(idle->cluster.span());
  } else if (const timeline::Row* row = rowAt(point)) {
    toggle(*row);
  }
}

void TimelineWidget::toggle(const timeline::Row& row) {
  const bool folded = row.kind == timeline::Row::Kind::Folded;
  if (row.collapsible || folded)
    navigator_.arrange([&](Arrangement& rows) { rows.collapsed[row.key] = !row.collapsed && !folded; });
}

void TimelineWidget::mouseDoubleClickEvent(QMouseEvent* event) {
  if (const auto found = event->button() == Qt::LeftButton ? eventAt(event->pos()) : std::nullopt) {
    workspace_.select(found);
    navigator_.zoomToSelection();
  } else {
    mousePressEvent(event);
  }
}

void TimelineWidget::keyPressEvent(QKeyEvent* event) {
  if ((event->modifiers() & (Qt::ControlModifier | Qt::AltModifier)) != 0) {
    event->ignore();
    return;
  }
  switch (event->key()) {
    case Qt::Key_W:
    case Qt::Key_A:
    case Qt::Key_S:
    case Qt::Key_D:
      if (event->isAutoRepeat()) break;
      heldKeys_.insert(event->key());
      heldClock_.start();
      heldTimer_.start();
      moveByHeldKeys(0.04);  // So that the briefest tap does something.
      break;
    case Qt::Key_Left:
    case Qt::Key_Right:
      navigator_.stepAlong(event->key() == Qt::Key_Right ? Direction::Forward : Direction::Backward);
      break;
    case Qt::Key_Up:
    case Qt::Key_Down:
      navigator_.stepAcross(event->key() == Qt::Key_Down ? Direction::Forward : Direction::Backward);
      break;
    default:
      QAbstractScrollArea::keyPressEvent(event);
  }
}

void TimelineWidget::keyReleaseEvent(QKeyEvent* event) {
  if (!event->isAutoRepeat()) heldKeys_.remove(event->key());
}

void TimelineWidget::focusOutEvent(QFocusEvent* event) {
  heldKeys_.clear();
  QAbstractScrollArea::focusOutEvent(event);
}

void TimelineWidget::moveByHeldKeys(double seconds) {
  constexpr double kZoomPerSecond = 40;
  constexpr double kWidthsPerSecond = 1.2;
  if (heldKeys_.isEmpty()) {
    heldTimer_.stop();
    viewport()->update();
    return;
  }
  const auto axis = [&](Qt::Key plus, Qt::Key minus) {
    return seconds *
           (static_cast<int>(heldKeys_.contains(plus)) - static_cast<int>(heldKeys_.contains(minus)));
  };
  const double factor = std::pow(kZoomPerSecond, axis(Qt::Key_W, Qt::Key_S));
  if (pointer_ && pointer_->x() >= Frame::kTitleWidth) {
    navigator_.zoom(factor, pointer_->x() - Frame::kTitleWidth);
  } else {
    navigator_.zoom(factor);
  }
  navigator_.pan(axis(Qt::Key_D, Qt::Key_A) * kWidthsPerSecond * navigator_.viewport().width());
}

}  // namespace gpuline::ui
