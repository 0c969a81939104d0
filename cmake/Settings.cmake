set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Most of the compiler's time goes into library headers, so a target's files are compiled in batches.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile several files as one")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 64 CACHE STRING "How many files are compiled as one")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# Assertions stay on: they guard invariants of stored data, and none is on a hot path.
if(GPULINE_OPTIMISE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2")
else()
  set(CMAKE_CXX_FLAGS_RELEASE "-O0")
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 reports these inside std::string and std::optional for correct code.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict;-Wno-maybe-uninitialized>")
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Or a prefetch for writing gets its line only for reading. Processors that lack the instruction ignore it.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-mprfchw>")
endif()
if(GPULINE_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>")
endif()

if(WIN32)
  enable_language(RC)
  add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj>")
  # Linux's 8 MiB of stack, for which the limits on nesting are chosen. No time of linking, so that a build can be repeated.
  add_link_options(LINKER:--stack,8388608 LINKER:--no-insert-timestamp)
  # GNU's linker and archiver take minutes over so many sections, and LLVM's a second. MinGW's g++ cannot call lld.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name= OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REPLACE "<CMAKE_CXX_COMPILER>" "clang++-19 --target=x86_64-w64-mingw32 -fuse-ld=lld -pthread -L${runtime}"
         CMAKE_CXX_LINK_EXECUTABLE "${CMAKE_CXX_LINK_EXECUTABLE}")
  set(CMAKE_AR llvm-ar-19)
  set(CMAKE_RANLIB llvm-ranlib-19)
  configure_file(${PROJECT_SOURCE_DIR}/packaging/windows/wine.in ${PROJECT_BINARY_DIR}/wine @ONLY)
  set(CMAKE_CROSSCOMPILING_EMULATOR ${PROJECT_BINARY_DIR}/wine)
endif()

if(GPULINE_SANITIZE)
  string(APPEND CMAKE_CXX_FLAGS_RELEASE " -g1")
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${GPULINE_SANITIZE};-fno-sanitize-recover=all>")
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # Checks as calls compile much faster than inline ones, and find the same.
    add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:--param=asan-instrumentation-with-call-threshold=0>")
  endif()
  add_link_options("$<$<LINK_LANGUAGE:C,CXX>:-fsanitize=${GPULINE_SANITIZE}>")
endif()

find_program(GPULINE_CCACHE ccache)
if(GPULINE_CCACHE)
  # The sloppiness lets ccache serve files that use a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${GPULINE_CCACHE})
endif()
