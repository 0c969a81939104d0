#include "tests/recording/harness/recording.h"

namespace gpuline::test {
namespace {

using testing::HasSubstr;

class Starting : public RecordTest {
 protected:
  Diagnosis expectRefused(const Words& command, const std::string& code, int status,
                          const Words& flags = {}) const {
    const Recording run = record(command, flags);
    EXPECT_EQ(run.status, status) << command[0];
    EXPECT_CODES(run, code);
    EXPECT_EQ(run.state(), "empty");
    EXPECT_NE(run.diagnosis(code).advice, "");
    return run.diagnosis(code);
  }
};

TEST_F(Starting, AMissingProgram) {
  EXPECT_THAT(expectRefused({"no-such-program"}, "not-found", 127).message, HasSubstr("no-such-program"));
  EXPECT_FALSE(expectRefused({"./absent"}, "not-found", 127).fix);
  expectRefused({""}, "not-found", 127);
}

TEST_F(Starting, AMissingFileBehindAFlag) {
  for (const char* flag : {"--stdin", "--cupti"}) {
    EXPECT_THAT(expectRefused({"true"}, "not-found", 125, {flag, "absent"}).message, HasSubstr(flag));
  }
}

TEST_F(Starting, AShellThatCannotFindItsCommand) {
  EXPECT_THAT(expectRefused({"sh", "-c", "./absent"}, "exit-code", 127).advice, HasSubstr("cannot find"));
}

TEST_F(Starting, TheProgramThatDoesExistIsOffered) {
  script("app", "#!/bin/sh\n");
  for (const char* typed : {"./app ", " ./app", "\"./app\"", "'./app'", "“./app”", "app"}) {
    EXPECT_EQ(expectRefused({typed}, "not-found", 127).fix.value_or(Fix{}).value, "./app") << typed;
  }
  EXPECT_THAT(expectRefused({"./app --fast"}, "not-found", 127).advice, HasSubstr("separate words"));
  std::filesystem::create_directory(dir_ / "elsewhere");
  EXPECT_EQ(expectRefused({"./app"}, "not-found", 127, {"--cwd", "elsewhere"}).fix.value_or(Fix{}).value,
            dir_ / "app");
}

TEST_F(Starting, ASourceOrProjectFile) {
  writeFile(dir_ / "saxpy.cu", "int main() {}\n");
  script("build/saxpy", "#!/bin/sh\n");
  for (const char* typed : {"./saxpy.cu", "saxpy.cu"}) {
    const Diagnosis source = expectRefused({typed}, "not-executable", 126);
    EXPECT_THAT(source.message, HasSubstr("source file"));
    EXPECT_EQ(source.fix.value_or(Fix{}).value, dir_ / "build/saxpy");
  }
  // On a Windows drive every file is executable, and a shell would run this one.
  script("game.sln", "touch ran\n");
  EXPECT_THAT(expectRefused({"./game.sln"}, "not-executable", 126).message, HasSubstr("project file"));
  EXPECT_FALSE(std::filesystem::exists(dir_ / "ran"));
}

TEST_F(Starting, OtherThingsThatAreNoProgram) {
  writeFile(dir_ / "unmarked", "#!/bin/sh\n");
  EXPECT_THAT(expectRefused({"./unmarked"}, "not-executable", 126).advice, HasSubstr("chmod +x"));
  writeFile(dir_ / "train.py", "print(1)\n");
  EXPECT_THAT(expectRefused({"./train.py"}, "not-executable", 126).advice, HasSubstr("python3 ./train.py"));
  EXPECT_THAT(expectRefused({script("game.exe", std::string("MZ\0\0", 4))}, "not-executable", 126).message,
              HasSubstr("Windows"));
  EXPECT_THAT(expectRefused({dir_.path()}, "not-executable", 126).message, HasSubstr("folder"));
  EXPECT_THAT(expectRefused({script("orphan", "#!/no/such/python\n")}, "not-found", 127).message,
              HasSubstr("/no/such/python"));
}

TEST_F(Starting, AScriptWithNoFirstLineRunsAsInAShell) {
  EXPECT_EQ(record({script("plain", "echo $1\n"), "word"}).out, "word\n");
}

TEST_F(Starting, AScriptWithWindowsLineEnds) {
  EXPECT_THAT(expectRefused({script("a.sh", "#!/bin/sh\r\ntrue\r\n")}, "not-executable", 126).message,
              HasSubstr("CRLF"));
  EXPECT_THAT(expectRefused({script("b.sh", "#!/usr/bin/env sh\r\ntrue\r\n")}, "not-executable", 127).message,
              HasSubstr("CRLF"));
}

TEST_F(Starting, AWorkingDirectoryThatIsNotThere) {
  std::filesystem::create_directory(dir_ / "data");
  EXPECT_FALSE(expectRefused({"true"}, "bad-directory", 125, {"--cwd", "absent"}).fix);
  EXPECT_EQ(expectRefused({"true"}, "bad-directory", 125, {"--cwd", "data "}).fix.value_or(Fix{}).value,
            "data");
}

TEST_F(Starting, AWorkingDirectoryThatLacksTheProgramsFiles) {
  const std::string program = script("demo/run", "#!/bin/sh\ncat scene.obj\n");
  EXPECT_THAT(record({program}).codes(), testing::Not(testing::Contains("bad-directory")));
  writeFile(dir_ / "demo/scene.obj", "");
  EXPECT_EQ(expectRefused({program}, "bad-directory", 1).fix.value_or(Fix{}).value, dir_ / "demo");
}

TEST_F(Starting, AMissingLibraryByName) {
  // The program asks the loader for libcuda.so.1, and its copy for a library of another name.
  std::string program = readFile(workloadProgram("launches"));
  program.replace(program.find("libcuda.so.1"), 7, "libgone");
  const Diagnosis missing = expectRefused({script("bin/app", program)}, "missing-library", 127);
  EXPECT_THAT(missing.message, HasSubstr("libgone.so.1"));
  EXPECT_FALSE(missing.fix);

  script("lib/libgone.so.1", "");
  EXPECT_THAT(expectRefused({"sh", "-c", "bin/app"}, "missing-library", 127).message,
              HasSubstr("libgone.so.1"));
  // As when the standard output of a wrapper is flushed at its exit.
  expectRefused({"sh", "-c", "bin/app; echo starting; exit 127"}, "missing-library", 127);
  EXPECT_THAT(expectRefused({"bin/app"}, "missing-library", 127).fix.value_or(Fix{}).value,
              testing::StartsWith("LD_LIBRARY_PATH=" + (dir_ / "lib").string()));
  EXPECT_THAT(expectRefused({"bin/app"}, "missing-library", 127, {"--env", "LD_LIBRARY_PATH=lib"}).message,
              HasSubstr("could not load it"));
  expectRefused({recordedProgram("library_user"), "plugin", "libabsent.so"}, "missing-library", 1);
}

TEST_F(Starting, AMissingLibraryWhoseNameLooksLikeThatOfASecret) {
  const std::string lines =
      "echo 'ImportError: libsecret-1.so.0: cannot open shared object file' >&2; exit 1";
  EXPECT_THAT(expectRefused({"sh", "-c", lines}, "missing-library", 1).message,
              HasSubstr("libsecret-1.so.0"));
}

TEST_F(Starting, AWarningOfALibraryIsNotTheCauseOfWhatFollows) {
  const std::string lines =
      "echo 'W: libq.so: cannot open shared object file' >&2; sleep .7; echo usage; exit 2";
  const Recording run = record({"sh", "-c", lines});
  EXPECT_THAT(run.codes(), testing::Not(testing::Contains("missing-library")));
  EXPECT_THAT(run.diagnosis("exit-code").evidence, testing::Contains("Its last output: usage"));
}

}  // namespace
}  // namespace gpuline::test
