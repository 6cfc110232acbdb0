# OpenMP's constructs. Each program checks itself.
set(everywhere DEVICES interp cpu cuda opencl)
foreach(name copies direct expanded host loops mappers maps narrow_floats on_host reductions scans schedules trips widths)
  add_program_test(openmp/${name} SOURCES ${name}.c ${everywhere})
endforeach()
add_program_test(openmp/teams SOURCES teams.c ${everywhere}
                 ENVIRONMENT OMP_NUM_TEAMS=3 OMP_TEAMS_THREAD_LIMIT=5)
add_program_test(openmp/orphans SOURCES orphans.c orphans_library.c ${everywhere})
add_program_test(openmp/templates SOURCES templates.cpp FLAGS -std=c++17 ${everywhere})
add_program_test(openmp/mappers-c++ SOURCES mappers.cpp ${everywhere})
add_program_test(openmp/scopes SOURCES scopes.cpp ${everywhere})
add_program_test(openmp/classes SOURCES classes.cpp ${everywhere})
add_program_test(openmp/variants SOURCES variants.cpp FLAGS -std=c++17 ${everywhere})

# Each of these ends the build at once, so each is compiled by itself.
function(add_stop name message)
  add_refusal_test(openmp/stops-${name} SOURCES stops.cpp FLAGS -std=c++17 -D${name} SAYS "${message}")
endfunction()
add_stop(SELECTOR "stops.cpp:18:...`device={colour(red)}` is not a context selector")
add_stop(OVERLOAD "'twice' is overloaded or has no base")
add_stop(TRIANGLE "`tile` needs 2 perfectly nested loops...rewrite loop 2")
add_stop(ERROR "stops.cpp:...error: ...not on a device")
add_stop(INSTANCE "makes an instance of this device construct that clang")
add_stop(REJECTED "has no kernel, probably because clang...rejects stops.cpp:")
add_stop(LAYOUT "lay out `padded` differently")
add_stop(VLA "captures an array of variable length")
add_refusal_test(openmp/unsupported SOURCES unsupported.cpp EXPECT unsupported.txt)
add_refusal_test(openmp/refused SOURCES refused.c EXPECT refused.txt)

# Each is a kind of fault that has been reported against offload compilers.
foreach(name array-reduction loop-trip-counts struct-pointer-members team-scratch-barrier)
  add_program_test(openmp/${name} SOURCES cases/${name}.c ${everywhere})
endforeach()
add_program_test(openmp/stale-map-refcount SOURCES cases/stale-map-refcount.c
                 ENVIRONMENT TROIKA_CHECK=0 ${everywhere})
set(library cases/static-library)
add_program_test(openmp/several-files
                 SOURCES ${library}/main.c ${library}/poly_eval.c ${library}/poly_fill.c
                 ${everywhere})

add_program_test(openmp/unified SOURCES unified.c DEVICES cpu)
add_program_test(openmp/unified-refused BUILT_BY openmp/unified DEVICES interp opencl STATUS 1
                 SAYS "unified.c requires unified_shared_memory, but ... cannot reach")

# NVIDIA's own buffer holds some tens of thousands of lines.
add_program_test(openmp/printing SOURCES printing.c DEVICES cpu cuda ARGS 200000 ENVIRONMENT TROIKA_CHECK=0)
add_program_test(openmp/printing-too-much BUILT_BY openmp/printing DEVICES cuda ARGS 2000000 STATUS 1
                 ENVIRONMENT TROIKA_CHECK=0 SAYS "printing.c:...one launch printed more than")
