gpuline_folder_sources(sources)
add_library(gpuline-inject MODULE ${sources})
target_link_libraries(gpuline-inject PRIVATE gpuline_wire gpuline_cuda_headers gpuline_utfcpp Threads::Threads)
# The guest must fit any program: it brings its own C++ runtime, shows only its entry points, and stays mapped.
target_link_options(gpuline-inject PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:-z,nodelete LINKER:-z,now LINKER:--gc-sections)
if(NOT GPULINE_SANITIZE)
  target_link_options(gpuline-inject PRIVATE -static-libstdc++ -static-libgcc LINKER:--no-undefined)
endif()
set_target_properties(gpuline-inject PROPERTIES CXX_VISIBILITY_PRESET hidden
                      LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gpuline)
configure_file(python/sitecustomize.py ${PROJECT_BINARY_DIR}/lib/gpuline/python/sitecustomize.py COPYONLY)
