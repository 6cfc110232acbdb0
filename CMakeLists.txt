cmake_minimum_required(VERSION 3.25)
project(troika VERSION 0.1.0 LANGUAGES C)

option(TROIKA_WERROR "Treat warnings as errors" OFF)
option(TROIKA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TROIKA_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(TROIKA_FUZZ "With clang and TROIKA_SANITIZE, also build for libFuzzer" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

# No build type: it would define NDEBUG, and a failed assertion is better than a wrong result.
add_compile_options(-O2 -g -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wformat=2 -Wno-unused-parameter -Wno-missing-field-initializers
                    -Wno-psabi -ffp-contract=off)
add_compile_definitions(_GNU_SOURCE TROIKA_VERSION="${PROJECT_VERSION}")
include_directories(src)
if(CMAKE_SIZEOF_VOID_P LESS 8)
  if(NOT CMAKE_C_COMPILER_ID STREQUAL Clang)
    message(FATAL_ERROR "on a 32-bit processor troika needs clang's 128-bit integers; set CC=clang")
  endif()
  add_compile_definitions(_FILE_OFFSET_BITS=64)
endif()
if(TROIKA_WERROR)
  add_compile_options(-Werror)
endif()
if(TROIKA_SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
  set(sanitizer_library libasan.so)
elseif(TROIKA_SANITIZE_THREADS)
  add_compile_options(-O1 -fsanitize=thread)
  add_link_options(-fsanitize=thread)
  set(sanitizer_library libtsan.so)
endif()
if(TROIKA_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -DTROIKA_FUZZ)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET isl jansson zlib)

function(sources_in variable)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.c")
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# What both the library and the command are made of.
sources_in(core_sources base ir opt emit hls device runtime)
add_library(troika_core STATIC ${core_sources})
target_link_libraries(troika_core PUBLIC PkgConfig::LIBRARIES Threads::Threads ${CMAKE_DL_LIBS} m)

# XRT is opened at run time. Its headers, where they are installed, check our declarations.
if(CMAKE_SIZEOF_VOID_P EQUAL 8) # they know no other
  find_path(XRT_INCLUDE_DIR xrt/xrt_kernel.h HINTS /opt/xilinx/xrt/include PATH_SUFFIXES xrt)
endif()
if(XRT_INCLUDE_DIR)
  set_source_files_properties(src/device/fpga/links/xrt.c PROPERTIES COMPILE_OPTIONS -isystem${XRT_INCLUDE_DIR})
endif()

file(GLOB parts CONFIGURE_DEPENDS cmake/*.cmake)
foreach(part ${parts})
  include(${part})
endforeach()

add_subdirectory(library)

enable_testing()
add_subdirectory(tests)
