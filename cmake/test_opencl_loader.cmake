# What add_program_test needs for a program that finds troika's platform through OpenCL's loader.
set(opencl_loader ENVIRONMENT OCL_ICD_VENDORS=${CMAKE_BINARY_DIR}/vendors/)
if(TROIKA_SANITIZE_THREADS) # which starts only with instrumented code, too late for the loader
  list(APPEND opencl_loader LD_PRELOAD=${sanitizer}:$<TARGET_FILE:troika_library>)
endif()
