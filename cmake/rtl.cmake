# Carries text files inside the library, so that a built program needs no installed data.

# Defines `const HlsSource TABLE[]`, with each file's name and text, ended by a NULL name.
function(embed_files table)
  set(blobs "")
  set(rows "")
  foreach(path ${ARGN})
    get_filename_component(name ${path} NAME)
    string(MAKE_C_IDENTIFIER "embedded_${name}" symbol)
    string(APPEND blobs "extern const char ${symbol}[] __attribute__((visibility(\"hidden\")));\n"
           "__asm__(\".pushsection .rodata\\n${symbol}: .incbin \\\"${path}\\\"\\n"
           ".byte 0\\n.popsection\");\n")
    string(APPEND rows "    {\"${name}\", ${symbol}},\n")
  endforeach()
  set(source ${CMAKE_BINARY_DIR}/generated/${table}.c)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT
       "#include \"hls/design.h\"\n\n${blobs}\nconst HlsSource ${table}[] = {\n${rows}    {0},\n};\n")
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}")
  target_sources(troika_core PRIVATE ${source})
endfunction()

file(GLOB_RECURSE rtl_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rtl/*.v)
embed_files(rtl_files ${rtl_files})

# What is compiled with each Verilated design, on the user's machine.
file(GLOB model_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/device/fpga/model/*)
embed_files(model_files ${model_files})

file(GLOB board_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/boards/*.json)
embed_files(board_files ${board_files})
