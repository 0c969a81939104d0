#pragma once

#include <QHeaderView>
#include <functional>

namespace gpuline::ui {

/// What was typed into a table's filter. A row matches if it has every word, in any case.
class FilterWords {
 public:
  explicit FilterWords(const QString& typed = {})
      : words_(typed.simplified().split(' ', Qt::SkipEmptyParts)) {}

  bool empty() const { return words_.isEmpty(); }
  bool match(const QString& text) const;

 private:
  QStringList words_;
};

/// Puts a field into the first column's heading, where it takes no room from the rows. Its accessible name is
/// "Filter" and the view's. Esc empties it, and Down goes to the rows.
void addFilter(QAbstractItemView& view, QHeaderView& header,
               const std::function<void(const FilterWords&)>& onChange);

}  // namespace gpuline::ui
