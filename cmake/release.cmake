# What goes with the product when it is installed, and the Debian package.
include(CMakePackageConfigHelpers)

configure_file(packaging/troika.pc.in troika.pc @ONLY)
write_basic_package_version_file(troikaConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_BINARY_DIR}/troika.pc DESTINATION lib/pkgconfig)
install(FILES packaging/troikaConfig.cmake ${CMAKE_BINARY_DIR}/troikaConfigVersion.cmake
        DESTINATION lib/cmake/troika)
install(FILES packaging/troika.bash DESTINATION share/bash-completion/completions RENAME troika)
foreach(page troika troika-cc troika-c++)
  install(FILES packaging/troika.1 DESTINATION share/man/man1 RENAME ${page}.1)
endforeach()
install(FILES README.md CHANGELOG.md DESTINATION share/doc/troika)
install(DIRECTORY docs examples boards DESTINATION share/doc/troika USE_SOURCE_PERMISSIONS)

# The OpenCL loader looks in /etc by itself, which is where an installation in /usr belongs.
install(CODE [[
  string(REGEX REPLACE "^/usr$" "" root "${CMAKE_INSTALL_PREFIX}")
  file(WRITE "$ENV{DESTDIR}${root}/etc/OpenCL/vendors/troika.icd"
       "${CMAKE_INSTALL_PREFIX}/lib/libtroika_opencl.so\n")]])

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The troika maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "run one program on CPU, GPU and FPGA, and check it")
set(CPACK_PACKAGE_DESCRIPTION
    "A compiler and runtime for OpenMP target regions, CUDA, OpenCL and Verilog cores.")
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, g++, libc6-dev")
if(CLANG_PROGRAM MATCHES "^/usr/lib/llvm-([0-9]+)/")
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", clang-${CMAKE_MATCH_1}")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "verilator, make")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "yosys, nextpnr-ice40, fpga-icestorm, openfpgaloader, ghdl, ocl-icd-opencl-dev, libxrt1")
include(CPack)
