#include "core/sql/query.h"

#include <sqlite3.h>

#include "core/model/text.h"
#include "core/model/words.h"
#include "core/sql/operator_table.h"
#include "core/sql/sample_table.h"

namespace gpuline {
namespace {

constexpr const char* kOnlyReads = "it must only read. gpuline never changes a session or a trace";

void addSmallTables(Database& database, const Session& session) {
  database.execute(
      "CREATE TABLE processes (pid INTEGER, command TEXT, host TEXT, rank INTEGER, exit_code INTEGER, signal "
      "INTEGER);"
      "CREATE TABLE devices (device INTEGER, name TEXT, uuid TEXT);"
      "CREATE TABLE totals (kind TEXT, name TEXT, calls INTEGER, total_ns INTEGER, min_ns INTEGER, max_ns "
      "INTEGER);"
      "CREATE TABLE diagnoses (code TEXT, pid INTEGER, message TEXT, advice TEXT);"
      "CREATE TABLE counters (name TEXT, count INTEGER, explanation TEXT)");
  Statement insert = database.prepare("INSERT INTO processes VALUES (?, ?, ?, ?, ?, ?)");
  for (const Process& p : session.processes())
    insert.run({sqlValue(p.pid), sqlText(p.command), sqlText(p.host), sqlValue(p.rank), sqlValue(p.exitCode),
                sqlValue(p.signal)});
  insert = database.prepare("INSERT INTO devices VALUES (?, ?, ?)");
  for (const Device& device : session.devices())
    insert.run({device.number, sqlText(device.name), sqlText(device.uuid)});
  insert = database.prepare("INSERT INTO totals VALUES (?, ?, ?, ?, ?, ?)");
  for (const Aggregate& a : session.aggregates())
    insert.run(
        {kindKey(a.kind), a.name, a.calls, sqlValue(a.total), sqlValue(a.shortest), sqlValue(a.longest)});
  insert = database.prepare("INSERT INTO diagnoses VALUES (?, ?, ?, ?)");
  for (const Diagnosis& d : session.diagnoses()) insert.run({d.code, sqlValue(d.pid), d.message, d.advice});
  insert = database.prepare("INSERT INTO counters VALUES (?, ?, ?)");
  for (const auto& [flaw, count] : session.flaws()) insert.run({flaw.name, count, flaw.explanation});
}

void addStepTable(Database& database, EventTableSource& source, bool withRows) {
  database.execute(
      "CREATE TABLE steps (step INTEGER, name TEXT, kind TEXT, start_ns INTEGER, duration_ns INTEGER, "
      "end_ns INTEGER, host TEXT, rank INTEGER, pid INTEGER, warm_up INTEGER, slow INTEGER, requests "
      "INTEGER, "
      "tokens INTEGER)");
  if (!withRows) return;
  const Session& session = source.session;
  database.execute("BEGIN");
  Statement insert = database.prepare("INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  for (const ProcessId id : workingProcesses(session)) {
    const Process& process = session.processes()[id];
    const Steps& found = source.steps.stepsOf(id);
    for (const Step& step : found.steps) {
      const std::size_t index = found.indexOf(step);
      const StepBatch* batch = found.batchOf(step);
      const StepBatch::Counts counts = batch != nullptr ? batch->all : StepBatch::Counts();
      insert.run({static_cast<std::int64_t>(index + 1), stepName(session, found, index),
                  sqlText(stepKindKey(step.kind)), step.span.start - session.origin(), step.span.length(),
                  step.span.end - session.origin(), sqlText(process.host), sqlValue(process.rank),
                  sqlValue(process.pid), std::int64_t{step.warmUp}, std::int64_t{step.slow},
                  sqlValue(counts.requests), sqlValue(counts.tokens)});
    }
  }
  database.execute("COMMIT");
}

int authorise(void* /*unused*/, int action, const char* first, const char* second, const char* /*database*/,
              const char* /*trigger*/) {
  const std::string_view subject = first != nullptr ? first : "";
  const std::string_view function = second != nullptr ? second : "";
  switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
      return SQLITE_OK;
    case SQLITE_FUNCTION:
      return function == "load_extension" || function == "fts3_tokenizer" ? SQLITE_DENY : SQLITE_OK;
    case SQLITE_PRAGMA:
      return subject == "table_info" || subject == "table_list" ? SQLITE_OK : SQLITE_DENY;
    // SQLite asks this when a table-valued function such as json_each declares its columns, and writes
    // nothing.
    case SQLITE_UPDATE:
      return subject == "sqlite_master" ? SQLITE_OK : SQLITE_DENY;
    default:
      return SQLITE_DENY;
  }
}

}  // namespace

Query::Query(SessionPtr session, const std::string& sql, Progress progress)
    : session_(std::move(session)),
      progress_(std::move(progress)),
      source_{*session_, StepIndex(*session_, [this](double) { checkProgress(); }),
              OperatorIndex(*session_, [this](double) { checkProgress(); })},
      database_(Database::openTemporary()) {
  addEventTables(database_, source_);
  addSmallTables(database_, *session_);
  // Finding steps reads the whole run, which a query that cannot mean the table is spared.
  addStepTable(database_, source_, containsWord(sql, "steps"));
  addOperatorTable(database_, *session_, containsWord(sql, "operators"), [this](double) { checkProgress(); });
  addSampleTable(database_, *session_, containsWord(sql, "sample"), [this](double) { checkProgress(); });
  sqlite3_set_authorizer(database_.handle(), authorise, nullptr);
  constexpr int kStepsBetweenReports = 100'000;
  sqlite3_progress_handler(
      database_.handle(), kStepsBetweenReports,
      [](void* self) {
        auto& query = *static_cast<Query*>(self);
        try {
          query.checkProgress();
        } catch (...) {
          return 1;
        }
        return 0;
      },
      this);
  prepare(sql);
}

void Query::checkProgress() {
  try {
    if (progress_) progress_(-1);
  } catch (...) {
    // It cannot pass through SQLite, so `fail` throws it again.
    interruption_ = std::current_exception();
    throw;
  }
}

void Query::prepare(const std::string& sql) {
  std::string_view rest;
  try {
    statement_ = database_.prepare(sql, &rest);
  } catch (const DatabaseError& error) {
    const std::string cause = error.what();
    if (cause.starts_with("not authorized") || cause.ends_with("may not be modified")) fail(kOnlyReads);
    if (cause.starts_with("no such table")) {
      fail(cause +
           ". The tables are kernels, copies, memsets, api_calls, ranges, events, steps, operators, samples, "
           "totals, "
           "processes, "
           "devices, diagnoses and counters");
    }
    fail(cause.starts_with("no such column")
             ? cause + ". `PRAGMA table_info(kernels)` lists a table's columns"
             : cause);
  }
  if (!statement_->readOnly()) fail(kOnlyReads);
  // What follows the statement may be comments and semicolons, which prepare to nothing.
  sqlite3_stmt* second = nullptr;
  const bool more = sqlite3_prepare_v2(database_.handle(), rest.data(), static_cast<int>(rest.size()),
                                       &second, nullptr) != SQLITE_OK ||
                    second != nullptr;
  sqlite3_finalize(second);
  if (more) fail("it must be a single statement");
}

void Query::fail(const std::string& cause) const {
  if (interruption_) std::rethrow_exception(interruption_);
  throw Error("The query failed: " + printable(cause) + (cause.ends_with('.') ? "" : "."));
}

std::vector<std::string> Query::columns() const {
  std::vector<std::string> names;
  names.reserve(statement_->columnCount());
  for (int column = 0; column < statement_->columnCount(); ++column)
    names.push_back(statement_->columnName(column));
  return names;
}

bool Query::next() {
  try {
    return statement_->step();
  } catch (const DatabaseError& error) {
    fail(error.what());
  }
}

}  // namespace gpuline
