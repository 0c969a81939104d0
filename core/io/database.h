#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/model/error.h"

struct sqlite3;
struct sqlite3_stmt;

namespace gpuline {

/// The message is the bare cause, such as "database or disk is full": the caller names the file.
class DatabaseError : public Error {
 public:
  using Error::Error;
};

/// The cause lies in what the file holds, and not in a lack of room, descriptors or rights.
class CorruptDatabase : public DatabaseError {
 public:
  using DatabaseError::DatabaseError;
};

struct Blob {
  std::string_view bytes;
};

/// A value on its way to or from SQLite. It does not own its text.
using SqlValue = std::variant<std::monostate, std::int64_t, double, std::string_view, Blob>;

template <typename Integer>
SqlValue sqlValue(const std::optional<Integer>& value) {
  return value ? SqlValue(static_cast<std::int64_t>(*value)) : SqlValue();
}

/// NULL for empty text.
inline SqlValue sqlText(std::string_view text) { return text.empty() ? SqlValue() : text; }

class Statement {
 public:
  /// Parameters count from 1. Text must outlive the next `step`.
  Statement& bind(int parameter, const SqlValue& value);
  /// True while there is a row.
  bool step();
  void reset();
  /// Binds these values and runs to the end.
  void run(std::initializer_list<SqlValue> values);

  // Columns count from 0. Text stays valid until the next `step`.
  bool isNull(int column) const;
  std::int64_t integer(int column) const;
  std::optional<std::int64_t> optionalInteger(int column) const;
  double real(int column) const;
  std::string_view bytes(int column) const;
  std::string text(int column) const { return std::string(bytes(column)); }
  SqlValue value(int column) const;
  /// Every column at once, which is faster.
  void readValues(std::vector<SqlValue>& values) const;
  int columnCount() const;
  std::string columnName(int column) const;
  /// Empty for an expression.
  std::string declaredType(int column) const;
  bool readOnly() const;

 private:
  friend class Database;
  explicit Statement(sqlite3_stmt* statement);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

/// A SQLite connection that takes no file locks, since cluster file systems often have none.
/// Use it from one thread at a time.
class Database {
 public:
  /// For a file from anywhere: nothing is written, in it or beside it, and no view or trigger of its own
  /// runs. A file that was cut short gives each table's rows up to the cut, and then throws.
  static Database openUntrusted(const std::filesystem::path& path);
  /// Creates the file if need be, and rolls back a hot journal.
  static Database openForWriting(const std::filesystem::path& path, bool create = true);
  /// For a file that nobody else has open. Nothing that its schema defines is run.
  static void mergeWriteAheadLog(const std::filesystem::path& path);
  /// In memory while small, then in a file that has no name.
  static Database openTemporary();

  void execute(const std::string& sql);
  /// The first statement of `sql`. `rest` gets what follows it.
  Statement prepare(std::string_view sql, std::string_view* rest = nullptr);
  std::int64_t queryInteger(std::string_view sql);
  /// Writes the whole database into an empty file.
  void copyTo(const std::filesystem::path& file);
  bool inTransaction() const;
  sqlite3* handle() const { return connection_.get(); }

 private:
  Database(const std::string& uri, int flags);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

/// An identifier, quoted for SQL.
std::string sqlName(std::string_view name);

/// What the first 100 bytes of a SQLite file say.
struct DatabaseHeader {
  std::uint32_t applicationId = 0;
  std::uint32_t userVersion = 0;
  std::uint64_t size = 0;  ///< Of the whole file, or 0 where the header does not say.
  std::uint64_t pageSize = 512;

  static std::optional<DatabaseHeader> parse(std::string_view head);
};

}  // namespace gpuline
