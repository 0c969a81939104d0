#include <CLI/CLI.hpp>
#include <utility>

#include "app/cli/commands.h"
#include "app/cli/system.h"
#include "app/cli/terminal.h"
#include "core/platform/platform.h"
#include "core/report/render/query_text.h"

namespace gpuline::cli {

void addSqlCommand(CLI::App& app) {
  struct Options {
    std::vector<std::string> words;
    bool json = false;
    bool jsonLines = false;
    bool csv = false;
  };
  auto options = std::make_shared<Options>();
  CLI::App* command =
      app.add_subcommand("sql", "Query the tables kernels, copies, memsets, api_calls, ranges and events");
  command
      ->add_option("FILE_AND_QUERY", options->words,
                   "Sessions, traces or a folder of them, and then one SELECT")
      ->required();
  CLI::Option* json = command->add_flag("--json", options->json, "Print a list of row objects");
  CLI::Option* csv = command->add_flag("--csv", options->csv, "Print CSV")->excludes(json);
  command
      ->add_flag("--json-lines", options->jsonLines,
                 "Print the columns and their types, then a list for each row")
      ->excludes(json, csv);
  command->callback([options] {
    if (options->words.size() < 2)
      throw CLI::ValidationError("Give a file and then a query: gpuline sql FILE 'SELECT ...'");
    const SessionPtr session =
        loadArguments(withWildcardsExpanded({options->words.begin(), options->words.end() - 1}));
    warnIfPartial(*session);
    keepFreedMemory();
    Query query(session, options->words.back());
    std::string waiting;
    std::int64_t pages = 0;
    writeRows(query,
              options->json        ? RowFormat::Json
              : options->jsonLines ? RowFormat::JsonLines
              : options->csv       ? RowFormat::Csv
                                   : RowFormat::Aligned,
              [&](std::string_view page) {
                // The first page waits, since a query that ends there need not check what it has not read.
                if (++pages == 2) checkWholeFiles(*session);
                waiting += page;
                if (pages > 1) printResult(std::exchange(waiting, {}));
              });
    printResult(waiting);
  });
}

}  // namespace gpuline::cli
