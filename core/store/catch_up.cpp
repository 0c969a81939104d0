#include "core/store/catch_up.h"

#include <fmt/core.h>

namespace gpuline {

std::optional<std::string> CatchUp::next(Part& file) {
  constexpr std::size_t kSliceBytes = 512 << 10;
  constexpr int kRowsAtOnce = 64;
  // The tables from Reserve on hold nothing while a file is recorded.
  constexpr int kTablesGiven = static_cast<int>(Table::Reserve);
  if (table_ == kTablesGiven) return std::nullopt;
  Transaction slice;
  while (table_ < kTablesGiven && slice.bytes().size() < kSliceBytes) {
    const auto table = static_cast<Table>(table_);
    const TableDefinition& definition = definitionOf(table);
    int rows = 0;
    file.visitRows(table,
                   fmt::format("id IN (SELECT id FROM {} WHERE id > {} ORDER BY id LIMIT {})",
                               definition.name, lastId_, kRowsAtOnce),
                   [&](const StoredRow& row) {
                     slice.put(table, row.values().first(1 + definition.types.size()));
                     lastId_ = row.id();
                     ++rows;
                   });
    if (rows == kRowsAtOnce) continue;
    ++table_;
    lastId_ = -1;
  }
  return std::string(slice.bytes());
}

}  // namespace gpuline
