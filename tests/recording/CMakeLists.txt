# What the tests that record share: a fixture, and programs to record, in tests/capture/ of the build.
add_library(gpuline_test_recording STATIC harness/recording.cpp harness/recording.h)
target_link_libraries(gpuline_test_recording PUBLIC gpuline_test_support gpuline_load)
target_compile_options(gpuline_test_recording PRIVATE -O0)
add_dependencies(gpuline_test_recording gpuline standin workloads)

function(recorded_program name)
  cmake_parse_arguments(ARG "MODULE" "" "SOURCES;LINK" ${ARGN})
  if(ARG_MODULE)
    add_library(${name} MODULE ${ARG_SOURCES})
  else()
    add_executable(${name} ${ARG_SOURCES})
  endif()
  target_link_libraries(${name} PRIVATE ${ARG_LINK} gpuline_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/capture
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/capture)
  add_dependencies(gpuline_test_recording ${name})
endfunction()

file(GLOB puppet_sources CONFIGURE_DEPENDS programs/puppet/*)
recorded_program(puppet SOURCES ${puppet_sources} LINK workload_common gpuline_wire)
recorded_program(annotator SOURCES programs/annotator.cpp)
recorded_program(library_user SOURCES programs/library_user.cpp)
recorded_program(cuda_plugin MODULE SOURCES programs/cuda_plugin.cpp LINK workload_common)
recorded_program(early_cuda MODULE SOURCES programs/early_cuda.cpp LINK workload_common)
recorded_program(call_sites SOURCES programs/call_sites.cpp LINK workload_common)
set_source_files_properties(programs/call_sites.cpp PROPERTIES COMPILE_OPTIONS "-O2;-g")
# The sanitizers replace the same functions, and Arm cannot trap system calls this way.
if(NOT GPULINE_SANITIZE AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  recorded_program(watched_calls SOURCES programs/watched_calls.cpp LINK workload_common gpuline_link_cudart)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  recorded_program(openacc SOURCES programs/openacc.cpp)
  target_compile_options(openacc PRIVATE -fopenacc -foffload=disable)
  target_link_options(openacc PRIVATE -fopenacc -foffload=disable)
  set_target_properties(openacc PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # Clang lacks these flags.
endif()
recorded_program(nvtx_calls MODULE SOURCES programs/nvtx_calls.cpp)
configure_file(programs/fake_torch/torch.py ${PROJECT_BINARY_DIR}/tests/capture/fake_torch/torch.py COPYONLY)
target_compile_definitions(gpuline_test_recording PRIVATE GPULINE_CUDA_FOLDER="${GPULINE_CUDA_FOLDER}")

# Programs with planted host work, built as users build theirs.
recorded_program(host_work SOURCES programs/host_work.cpp LINK workload_common)
recorded_program(hard_to_sample SOURCES programs/hard_to_sample.cpp LINK workload_common)
recorded_program(sampled_plugin MODULE SOURCES programs/sampled_plugin.cpp)
set_source_files_properties(programs/host_work.cpp programs/hard_to_sample.cpp PROPERTIES COMPILE_OPTIONS "-O2;-g")
configure_file(programs/host_work.py ${PROJECT_BINARY_DIR}/tests/capture/host_work.py COPYONLY)
if(GPULINE_GFORTRAN)
  add_custom_command(OUTPUT host_work_fortran.o DEPENDS programs/host_work.f90 ../workloads/cuda_driver.inc
    COMMAND ${GPULINE_GFORTRAN} -std=f2018 -Wall -Werror -O2 -g -fPIC -I${PROJECT_SOURCE_DIR}/tests/workloads
            -c ${CMAKE_CURRENT_SOURCE_DIR}/programs/host_work.f90 -o host_work_fortran.o)
  execute_process(COMMAND ${GPULINE_GFORTRAN} -print-file-name=libgfortran.so
                  OUTPUT_VARIABLE fortran_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  recorded_program(host_work_fortran SOURCES host_work_fortran.o LINK gpuline_link_cuda ${fortran_runtime})
  set_target_properties(host_work_fortran PROPERTIES LINKER_LANGUAGE CXX)
endif()
