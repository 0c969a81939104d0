#include "ui/panels/table_filter.h"

#include <QKeyEvent>
#include <QLineEdit>

namespace gpuline::ui {
namespace {

class FilterField : public QLineEdit {
 public:
  FilterField(QAbstractItemView& view, QHeaderView& header)
      : QLineEdit(header.viewport()), view_(view), header_(header) {
    setProperty("role", "filter");
    setAccessibleName("Filter " + view.accessibleName());
    setPlaceholderText("Filter");
    setClearButtonEnabled(true);
    setCursor(Qt::IBeamCursor);
    header.viewport()->installEventFilter(this);
  }

 protected:
  bool eventFilter(QObject* /*watched*/, QEvent* event) override {
    // Whatever moves or resizes a column also repaints the header.
    if (event->type() == QEvent::Paint || event->type() == QEvent::Resize) place();
    return false;
  }

  bool event(QEvent* event) override {
    const bool clears = event->type() == QEvent::ShortcutOverride && !text().isEmpty() &&
                        static_cast<QKeyEvent*>(event)->key() == Qt::Key_Escape;
    if (clears) event->accept();
    return clears || QLineEdit::event(event);
  }

  void keyPressEvent(QKeyEvent* event) override {
    if (event->key() == Qt::Key_Escape) {
      clear();
    } else if (event->key() == Qt::Key_Down || event->key() == Qt::Key_Return) {
      view_.setFocus();
    } else {
      QLineEdit::keyPressEvent(event);
      event->accept();
    }
  }

 private:
  void place() {
    constexpr int kNarrowest = 70;
    constexpr int kWidest = 190;
    if (header_.count() == 0) return;
    const QString title = header_.model()->headerData(0, Qt::Horizontal).toString();
    const int section = header_.sectionSize(0);
    const int width = std::clamp(section - fontMetrics().horizontalAdvance(title) - 26, kNarrowest, kWidest);
    setGeometry(header_.sectionViewportPosition(0) + section - width - 6, 2, width, header_.height() - 5);
  }

  QAbstractItemView& view_;
  QHeaderView& header_;
};

}  // namespace

bool FilterWords::match(const QString& text) const {
  return std::ranges::all_of(words_,
                             [&](const QString& word) { return text.contains(word, Qt::CaseInsensitive); });
}

void addFilter(QAbstractItemView& view, QHeaderView& header,
               const std::function<void(const FilterWords&)>& onChange) {
  auto* field = new FilterField(view, header);
  QObject::connect(field, &QLineEdit::textChanged, &view,
                   [onChange](const QString& text) { onChange(FilterWords(text)); });
}

}  // namespace gpuline::ui
