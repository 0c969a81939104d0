#include <sys/stat.h>

#include <csignal>

#include "core/model/codec/keys.h"
#include "core/model/text.h"
#include "core/store/session_writer.h"
#include "tests/recording/harness/recording.h"
#include "tests/support/json_answer.h"

namespace gpuline::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Nothing about these looks secret. They are private for where they stand.
constexpr const char* kArgument = "merger-plan";
constexpr const char* kOutput = "patient Jones";
constexpr const char* kValue = "rack-seven";

class Privacy : public RecordTest {
 protected:
  Privacy() { options_.environment["XDG_STATE_HOME"] = state_.path(); }

  std::string exported(const std::string& format, const Words& flags = {}) const {
    Words command = {"export", sessionFile(), "--format", format, "--force", "-o", dir_ / "exported"};
    command.insert(command.end(), flags.begin(), flags.end());
    const RunResult result = runGpuline(command, options_);
    EXPECT_EQ(result.status, 0) << result.err;
    return readFile(dir_ / "exported");
  }

  /// Every byte of the file, in use or not.
  std::string copied(const Words& flags) const {
    Words command = {"import", sessionFile(), "--force", "-o", copy()};
    command.insert(command.end(), flags.begin(), flags.end());
    const RunResult result = runGpuline(command, options_);
    EXPECT_EQ(result.status, 0) << result.err;
    return readFile(copy());
  }
  fs::path copy() const { return dir_ / "copy.gpuline"; }

  /// By where each is from.
  std::map<std::string, std::string> thingsToSend() const {
    std::map<std::string, std::string> things = {{"copy", copied({"--for-sending"})}};
    for (const char* format : {"chrome", "perfetto", "sqlite", "csv", "html", "svg"})
      things[format] = exported(format);
    return things;
  }

  /// What shows a whole session, arguments and all.
  std::map<std::string, std::string> thingsToRead() const {
    const Words all = {"--include", "arguments,environment,output"};
    return {{"copy", copied({})},
            {"html", exported("html", all)},
            {"chrome", exported("chrome", all)},
            {"summary", runGpuline({"summary", sessionFile()}).out},
            {"summary --json", runGpuline({"summary", "--json", sessionFile()}).out},
            {"analyze --json", runGpuline({"analyze", "--json", sessionFile()}).out},
            {"nvprof", runGpuline({"nvprof", "-i", sessionFile()}).err},
            {"sql", runGpuline({"sql", sessionFile(), "SELECT * FROM processes"}).out}};
  }

  static void expectNone(const std::map<std::string, std::string>& things, const Words& texts) {
    for (const auto& [source, bytes] : things) {
      EXPECT_FALSE(bytes.empty()) << source;
      for (const std::string& text : texts)
        EXPECT_EQ(bytes.find(text), std::string::npos) << source << " has " << text;
    }
  }

  /// Records a shell script that knows a secret, and checks that no part of it is stored.
  Recording recordWithSecret(const std::string& lines) {
    fs::remove(sessionFile());
    options_.environment["DB_PW"] = "zq-first-1";
    Recording run = record({script("job.sh", "#!/bin/sh\n" + lines)}, {"--trace", "nvtx"});
    expectNone({{lines, readFile(sessionFile())}}, {"zq-fir", "rst-1", "zqbody"});
    return run;
  }

  TempDir state_;
};

TEST_F(Privacy, SecretsReachTheProgramAndNothingThatIsStored) {
  options_.environment["DB_PW"] = "zq-first-1";
  options_.environment["MIRROR"] = "https://me:zq-second-2@example.org/x";
  options_.environment["CUDA_CACHE_URL"] = "https://me:zq-third-3@example.org/x";
  // The child's secret is known only from its own command.
  const fs::path inner =
      script("inner.sh", "#!/bin/sh\n" + recordedProgram("puppet") +
                             " cuda push:$DB_PW launch:2 sync pop say:--password=zq-child-6\n");
  const Recording run = record(
      {"sh", "-c",
       inner.string() +
           R"(; echo $DB_PW $MIRROR $API_KEY; printf ${DB_PW%rst*}; sleep 0.3; echo ${DB_PW#*fi}; echo "bad $2"; exit 3)",
       "sh", "--token", "zq-fifth-5", "--max_token=4096"},
      {"--env", "API_KEY=zq-fourth-4", "--env", "NCCL_DEBUG=INFO"});
  EXPECT_THAT(run.out,
              HasSubstr("zq-first-1 https://me:zq-second-2@example.org/x zq-fourth-4\nzq-first-1\n"));
  EXPECT_THAT(run.console(ConsoleStream::Output),
              HasSubstr("(withheld) https://me:(withheld)@example.org/x (withheld)\n(withheld)\n"));
  EXPECT_THAT(run.diagnosis("exit-code").evidence, Contains("Its last output: bad (withheld)"));
  EXPECT_THAT(run.program().command, testing::EndsWith("--token '(withheld)' --max_token=4096"));
  EXPECT_EQ(run.only(EventKind::Range, "(withheld)").name, "(withheld)");
  EXPECT_EQ(textAttribute(run.session->run().attributes, attr::kFlags),
            "'--env=API_KEY=(withheld)' --env=NCCL_DEBUG=INFO");
  expectNone({{"session", readFile(sessionFile())}},
             {"zq-first", "rst-1", "zq-second", "zq-third", "zq-fourth", "zq-fifth", "password=zq-child"});
}

TEST_F(Privacy, ADiagnosisQuotesNoPartOfASecret) {
  const auto quoted = [&](const std::string& lines) {
    return recordWithSecret(lines + "\nexit 3\n").diagnosis("exit-code").evidence;
  };
  EXPECT_THAT(quoted("printf ${DB_PW%rst*}; sleep .1; echo between >&2; sleep .1; echo ${DB_PW#*fi}"),
              Contains("Its last output: (withheld)"));
  EXPECT_THAT(quoted("printf \"died at ${DB_PW%-1}\" >&2"),
              ElementsAre("Its last error output: died at (withheld)"));
  EXPECT_THAT(quoted("echo '-----BEGIN PRIVATE KEY-----'; echo zqbody=="),
              ElementsAre("Its last output: (withheld)"));
  EXPECT_THAT(quoted("echo 'password: |'; echo '  zqbody'"), ElementsAre("Its last output:   (withheld)"));
  EXPECT_THAT(quoted("printf postgres://bob:zqbody"),
              ElementsAre("Its last output: postgres://bob:(withheld)"));
  // The last 8 KiB start within the secret.
  EXPECT_THAT(quoted("printf '%20000s%s%8185s.\\n' '' $DB_PW ''"), ElementsAre(testing::EndsWith(" .")));
}

/// Prints a long secret of two lines over and over, so that output which is cut anywhere is cut within it.
class PrivacyAtGaps : public Privacy {
 protected:
  PrivacyAtGaps() {
    std::string secret = "zq1";
    while (secret.size() < 1000) secret += secret.size() == 500 ? "\nzqpart" : "-zqpart";
    options_.environment["DB_PW"] = secret;
  }

  static std::string printing(int times) { return "yes \"$DB_PW\" | head -n " + std::to_string(2 * times); }

  /// The command that records these lines of shell, with the output redirected.
  Words recording(const std::string& lines, const std::string& redirection) const {
    const Words command = recordCommand({"sh", "-c", lines}, {"--trace", "nvtx", "--force"});
    return {"bash", "-c", "exec " + shellJoin(command) + " " + redirection};
  }

  void expectEndWithoutSecret(const Recording& run, const char* counter) const {
    EXPECT_GT(run.counter(counter), 0);
    EXPECT_THAT(run.console(ConsoleStream::Output), testing::EndsWith("last\n"));
    EXPECT_EQ(run.console(ConsoleStream::Output).find("zqpart"), std::string::npos);
  }
};

TEST_F(PrivacyAtGaps, OfAHugeOutputInAPipeOrAFile) {
  for (const char* redirection : {"> >(cat >/dev/null)", ">log"}) {
    const Words command = recording(printing(36'000) + "; echo last", redirection);
    const Recording flood = collect(run(command, options_));
    expectEndWithoutSecret(flood, "console_bytes_skipped");
    // One line stands for each secret that was kept.
    const std::int64_t gone = 36'000 + 1 - std::ranges::count(flood.console(ConsoleStream::Output), '\n');
    const std::int64_t each = std::ssize(*options_.environment["DB_PW"]) + 1;
    EXPECT_NEAR(flood.counter("console_bytes_skipped") + flood.counter("console_bytes_missed"), gone * each,
                5 * each);
  }
}

TEST_F(PrivacyAtGaps, WhileTheCollectorIsStopped) {
  // The gap ends within a secret, whose rest comes when the collector runs again.
  const std::string lines = "await() { until [ -e $1 ]; do sleep .02; done; }; echo ready; await go; " +
                            printing(10'000) +
                            "; printf 'flooded zq1'; await on; echo \"${DB_PW#zq1}\"; echo last";
  Child recorder(recording(lines, "> >(cat)"), options_);
  awaitOutput(recorder, "ready");
  kill(recorder.pid(), SIGSTOP);
  writeFile(dir_ / "go", "");
  awaitOutput(recorder, "flooded zq1");
  kill(recorder.pid(), SIGCONT);
  awaitSession([](const Session& session) { return session.consoleChunks() > 2; });
  writeFile(dir_ / "on", "");
  expectEndWithoutSecret(collect(recorder.wait()), "console_bytes_missed");
}

TEST_F(Privacy, SecretsInRangesAndOutputAreNotStored) {
  const fs::path job = script(
      "job.sh",
      "#!/bin/sh\n" + recordedProgram("puppet") +
          " push:postgres://bob:zqurl@db/x pop push:hf_zqAbCdEfGhIjKlMnOpQrStUvWx12 pop push:login/$2 pop\n"
          "echo DB_PASSWORD=zqvariable; printf hf_AbCdEfGh; sleep .3; echo IjKlMnOpQrStUvWxzqtail\n"
          "for line in '-----BEGIN PRIVATE KEY-----' MIIEowIBAAKCAQEAzqbody; do echo $line; sleep .1; "
          "done\n");
  const Recording run = record({job, "--password", "zqcorrecthorse"}, {"--trace", "nvtx"});
  EXPECT_EQ(run.total("ranges"), 3);
  EXPECT_THAT(run.console(ConsoleStream::Output), testing::StartsWith("DB_PASSWORD=(withheld)\n"));
  const Words secrets = {"zqurl", "zqAbCd", "zqcorrect", "zqvariable", "zqtail", "zqbody"};
  expectNone({{"session", readFile(sessionFile())}}, secrets);
  expectNone(thingsToSend(), secrets);
}

TEST_F(Privacy, SecretsInAnotherToolsNamesAreNotExported) {
  writeFile(
      dir_ / "t.json",
      R"([{"ph":"X","name":"GET https://u:zqurl@h/ hf_zqAbCdEfGhIjKlMnOpQrStUvWx12","pid":1,"tid":1,"ts":0,"dur":5,"args":{"password":"zqdetail"}}])");
  ASSERT_EQ(runGpuline({"export", dir_ / "t.json", "--format", "chrome", "-o", dir_ / "out.json"}).status, 0);
  EXPECT_THAT(readFile(dir_ / "out.json"),
              AllOf(HasSubstr("GET https://u:(withheld)@h/ (withheld)"), Not(HasSubstr("zqdetail"))));
}

TEST_F(Privacy, AVariableBeforeTheProgramIsNotItsName) {
  const Words command = {"A=" + std::string(kArgument), "python3", "x.py"};
  ASSERT_THAT(record(command).codes(), Contains("not-found"));
  expectNone(
      {{"html", exported("html")}, {"sqlite", exported("sqlite")}, {"copy", copied({"--for-sending"})}},
      {kArgument});
  EXPECT_EQ(runGpuline({"record", "--", command[0], command[1], command[2]}, options_).status, 127);
  EXPECT_TRUE(fs::exists(dir_ / "x.gpuline"));
}

TEST_F(Privacy, OfAnUnknownVariableOnlyTheNameIsStored) {
  options_.environment["CUSTOMER"] = kValue;
  options_.environment["OMP_NUM_THREADS"] = "3";
  const Recording run = record({"true"}, {"--trace", "nvtx", "--env", std::string("SITE=") + kValue});
  EXPECT_THAT(run.session->run().environment,
              testing::IsSupersetOf({"CUSTOMER=(withheld)", "SITE=(withheld)", "OMP_NUM_THREADS=3"}));
  expectNone({{"session", readFile(sessionFile())}}, {kValue});
}

TEST_F(Privacy, AFlightRecordersSavesHoldNoSecret) {
  Child recorder(
      recordCommand(puppet("cuda launch:2 sync say:--token=zq-flight-1 await:go"), {"--keep-last", "60"}),
      options_);
  awaitOutput(recorder, "zq-flight-1");
  ASSERT_EQ(runGpuline({"control", "save", sessionFile(), "-o", copy()}).status, 0);
  expectNone({{"save", readFile(copy())},
              {"live file", readFile(sessionFile())},
              {"journal", readFile(journalOf(sessionFile()))}},
             {"zq-flight"});
  writeFile(dir_ / "go", "");
  EXPECT_EQ(recorder.wait().status, 0);
}

TEST_F(Privacy, WhatIsSentNamesTheProgramAndNoMoreUnlessAsked) {
  options_.environment["NCCL_SOCKET_IFNAME"] = kValue;
  // It leaves a process behind and fails, so that diagnoses quote a command and a line of output.
  const fs::path job =
      script("job.sh", "sh -c 'until [ -e go ] || [ ! -e job.sh ]; do sleep 0.1; done' $1 &\n" +
                           recordedProgram("puppet") + " cuda launch:3 sync say:$1\necho " + kOutput +
                           "\necho " + kOutput + " >&2\nexit 3\n");
  const Recording run = record({"sh", job, kArgument}, {"--env", std::string("NCCL_IB_HCA=") + kValue});
  writeFile(dir_ / "go", "");
  ASSERT_THAT(run.diagnosis("children-left").message, HasSubstr(kArgument));

  const auto things = thingsToSend();
  expectNone(things, {kArgument, kOutput, kValue, "launch:3", dir_.path()});
  for (const char* format : {"chrome", "perfetto", "sqlite", "svg"})
    EXPECT_THAT(things.at(format), HasSubstr("puppet")) << format;
  EXPECT_THAT(things.at("html"), AllOf(HasSubstr("sh job.sh"), HasSubstr("exited with status 3"),
                                       HasSubstr("left processes running")));
  const nlohmann::json summary = jsonFromGpuline({"summary", copy()});
  EXPECT_EQ(summary["totals"], run.summary["totals"]);
  EXPECT_EQ(summary["state"], run.summary["state"]);
  EXPECT_EQ(summary["diagnoses"].size(), run.summary["diagnoses"].size());

  EXPECT_THAT(exported("html", {"--include", "arguments"}),
              AllOf(HasSubstr(kArgument), Not(HasSubstr(kOutput)), Not(HasSubstr(kValue))));
  EXPECT_THAT(exported("html", {"--include", "environment"}),
              AllOf(Not(HasSubstr(kArgument)), Not(HasSubstr(kOutput)), HasSubstr(kValue)));
  EXPECT_THAT(exported("html", {"--include", "output"}),
              AllOf(Not(HasSubstr("launch:3")), HasSubstr(kOutput), Not(HasSubstr(kValue))));
  EXPECT_THAT(copied({"--for-sending", "--include", "arguments"}),
              AllOf(HasSubstr(kArgument), Not(HasSubstr(kOutput)), Not(HasSubstr(kValue))));
  EXPECT_THAT(copied({}), AllOf(HasSubstr(kArgument), HasSubstr(kOutput), HasSubstr(kValue)));
}

TEST_F(Privacy, TheReasonsForAnEmptyRunQuoteNothingEither) {
  const std::string argument = kArgument;
  const std::tuple<Words, Words, std::string> runs[] = {
      {{"./absent --data " + argument}, {}, "not-found"},
      {{"true"}, {"--cwd", argument}, "bad-directory"},
      {{"env", "-i", "sh", "-c", "sleep 1; : `echo` " + argument}, {}, "environment-cleared"},
      {{"sh", "-c", "echo " + argument + ": error while loading shared libraries: x; exit 127"},
       {},
       "missing-library"},
      {puppet("cuda"), {"--env", "CUDA_VISIBLE_DEVICES=" + argument}, "no-device"}};
  for (const auto& [command, flags, code] : runs) {
    fs::remove(sessionFile());
    ASSERT_THAT(record(command, flags).codes(), Contains(code));
    const std::string html = exported("html");
    EXPECT_THAT(html, HasSubstr(code));
    expectNone({{code + " html", html},
                {code + " chrome", exported("chrome")},
                {code + " copy", copied({"--for-sending"})}},
               {argument});
  }
}

TEST_F(Privacy, WhatTheFirstReleaseStoredDoesNotLeaveWithItsSessions) {
  const Words command = {"/opt/app", "--key", "zq-flag-1", "postgres://bob:zq-url-2@db/x", kArgument};
  {
    const auto writer = SessionWriter::create(sessionFile());
    writer->setRun({.source = "capture",
                    .command = command,
                    .environment = {"SSHPASS=zq-variable-3", "CUSTOMER=zq-plain"}});
    writer->addProcess({.pid = 7,
                        .command = shellJoin(command),
                        .exitCode = 1,
                        .openRanges = {{"connect zq-url-2", "thread 7"}}});
    writer->addProcess({.pid = 8, .command = "bash -c 'export HF_TOKEN=zq-child-4; app'"});
    writer->addProcess({.pid = 9, .command = "agent " + std::string(kArgument)});
    writer->addDevice({0, "GPU"});
    writer->addEvent(
        writer->addTrack({.kind = TrackKind::Stream, .device = 0, .stream = 7}),
        {.start = 0, .duration = 1000, .name = writer->internName("k"), .kind = EventKind::Kernel});
    writer->addEvent(writer->addTrack({.kind = TrackKind::Ranges, .thread = 7}),
                     {.start = 0,
                      .duration = 1000,
                      .name = writer->internName("connect zq-url-2"),
                      .kind = EventKind::Range});
    writer->addConsole({0, ConsoleStream::Input, "zq-typed\n"});
    writer->addConsole({1, ConsoleStream::Output, std::string(kOutput) + " zq-vari"});
    writer->addConsole({2, ConsoleStream::Output, "able-3\n"});
    writer->addDiagnosis({"exit-code",
                          7,
                          "The program exited with status 1.",
                          "",
                          {"Its last output: refused zq-variable-3"}});
    writer->addDiagnosis({"children-left", 9,
                          "The program left 1 process running: agent --password zq-left (process 9).", ""});
    for (const char* code : {"waiting-for-input", "process-unreachable"})
      writer->addDiagnosis(
          {code, 10, "`sh -c 'echo `date` " + std::string(kArgument) + "'` is in trouble.", ""});
    writer->addDiagnosis({"a-later-code", 7, "agent " + std::string(kArgument) + " was odd.", "", {kOutput}});
    writer->finish();
  }
  const std::string before = readFile(sessionFile());
  expectNone(thingsToRead(), {"zq-"});
  EXPECT_THAT(readFile(copy()), AllOf(HasSubstr(kArgument), HasSubstr(kOutput)));
  expectNone(thingsToSend(), {"zq-", kArgument, kOutput});
  EXPECT_EQ(readFile(sessionFile()), before);

  fs::copy_file(sourceDir() / "tests/formats/v1/crashed.gpuline", sessionFile(),
                fs::copy_options::overwrite_existing);
  ASSERT_THAT(readFile(sessionFile()), AllOf(HasSubstr("falling"), HasSubstr("/srv/standin")));
  expectNone(thingsToSend(), {"falling", "segfault", "/srv/standin", "/srv/run"});
}

TEST_F(Privacy, TheExactCommandIsInAStoreThatOnlyTheUserCanRead) {
  options_.environment["DB_PW"] = "zq-first-1";
  const mode_t mask = umask(0);
  const Recording run = record({"true", "--token", "zq-second-2"}, {"--trace", "nvtx"});
  umask(mask);
  const fs::path entry = state_ / "gpuline/private/invocations" /
                         textAttribute(run.session->run().attributes, attr::kInvocation).value();
  EXPECT_THAT(readFile(entry), AllOf(HasSubstr("DB_PW=zq-first-1"), HasSubstr("zq-second-2")));
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(state_.path()))
    EXPECT_EQ(file.status().permissions() & (fs::perms::group_all | fs::perms::others_all), fs::perms::none)
        << file;

  fs::remove_all(state_ / "gpuline");
  EXPECT_EQ(collect(run).summary, run.summary);
}

TEST_F(Privacy, RecordingNeedsNoStore) {
  writeFile(state_ / "gpuline", "in the way");
  EXPECT_EQ(record(puppet("cuda launch:2 sync")).total("kernels"), 2);
  fs::remove(sessionFile());
  options_.environment["XDG_STATE_HOME"] = "relative";
  options_.environment["HOME"] = std::nullopt;
  EXPECT_EQ(record(puppet("cuda launch:2 sync")).total("kernels"), 2);
  EXPECT_FALSE(fs::exists(dir_ / "relative"));
}

}  // namespace
}  // namespace gpuline::test
