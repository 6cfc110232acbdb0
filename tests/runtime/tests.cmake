add_program_test(runtime/abi_1 SOURCES abi_1.c)
add_program_test(runtime/mapping SOURCES mapping.c DEVICES interp cpu cuda opencl)
add_program_test(runtime/mapping_unchecked BUILT_BY runtime/mapping ENVIRONMENT TROIKA_CHECK=0)
add_program_test(runtime/two_devices SOURCES two_devices.c ARGS separate_data
                 DEVICES interp cpu cuda opencl)
foreach(mode one_is_the_default one_finds_the_defaults_data host_as_the_default)
  add_program_test(runtime/two_devices_${mode} BUILT_BY runtime/two_devices DEVICES cpu ARGS ${mode})
endforeach()
add_program_test(runtime/two_devices_invalid BUILT_BY runtime/two_devices DEVICES cpu ARGS invalid
                 STATUS 1 SAYS "the device number is omp_invalid_device")

add_program_test(check/correct SOURCES correct.c DEVICES interp cpu cuda opencl)
add_program_test(check/addresses SOURCES addresses.c DEVICES interp cpu cuda opencl)
add_program_test(check/addresses_overrun BUILT_BY check/addresses DEVICES cpu ARGS overrun STATUS 1
                 SAYS "addresses.c:...error: the region reaches ... outside the section")

# Each mode of the two programs below must fail, and say this.
function(expect_failure program mode)
  add_program_test(${program}_${mode} BUILT_BY ${program} DEVICES cpu ARGS ${mode} STATUS 1
                   SAYS ${ARGN})
endfunction()

add_program_test(check/mismatch SOURCES mismatch.c mismatch_flaw.c
                 ARGS integers STATUS 1
                 SAYS "mismatch.c:22:...error: check failed: mismatch in 'grid' ... 2 of 100 elements"
                      "grid[1][7] is 18, expected 17" "grid[4][0] is 41, expected 40")
expect_failure(check/mismatch floats "'y' ... 2 of 80" "y[17] is 1.1854..., expected 1.1853"
               "tolerance is 1e-05 for float")
expect_failure(check/mismatch members "points[17].at[1] is nan, expected 1")
expect_failure(check/mismatch reduction "sum is ..., expected 1000")
expect_failure(check/mismatch missing_write "out[17] is ..., expected 0")
expect_failure(check/mismatch beside_unordered "not checked: 'slots' depends on the order"
               "count is 98, expected 100")
expect_failure(check/mismatch global "total is 1, expected 0")
add_program_test(check/clause BUILT_BY check/mismatch DEVICES cpu ARGS clause STATUS 1
                 ENVIRONMENT TROIKA_CHECK=0 SAYS "x is 1, expected 0")
add_program_test(check/tolerance BUILT_BY check/mismatch DEVICES cpu ARGS floats
                 ENVIRONMENT TROIKA_TOLERANCE=1e-3)

add_program_test(check/mistake SOURCES mistakes.c ARGS never_copied_back STATUS 1
                 SAYS "mistakes.c:16:...error: ...'b'...never copied back...map(tofrom: b[0:100])")
expect_failure(check/mistake one_of_two_outputs "error: ...'c'...map(from: c[0:100]) at mistakes.c:22")
expect_failure(check/mistake never_sent "reads 'a' on the device before" "map(to: a[0:100])")
expect_failure(check/mistake from_in_place_of_tofrom "reads 'b'" "map(tofrom: b[0:100])")
expect_failure(check/mistake indices_never_sent "reads 'order'" "map(to: order[0:100])")
expect_failure(check/mistake stale "error: ...stale copy of 'a'...a[42]...update to(a[0:100])")
expect_failure(check/mistake stale_global "error: ...stale copy of 'gain'...update to(gain)")
expect_failure(check/mistake too_short "reaches a[99], outside the section a[0:99]")
expect_failure(check/mistake starts_too_late "reaches a[0], outside the section a[1:99]")
expect_failure(check/mistake pointer "the pointer 'a'...not mapped...map(tofrom: a[0:N])")
expect_failure(check/mistake member "the pointer 'list.values'")
expect_failure(check/mistake scalar_result "error: ...'sum'...never copied back...map(tofrom: sum)")
expect_failure(check/mistake scalar_reduction "error: ...'change'...map(tofrom: change)")
expect_failure(check/mistake steps_that_feed_each_other "error: ...'b'...never copied back")
add_program_test(check/mistake_both_sides BUILT_BY check/mistake DEVICES cpu
                 ARGS changed_on_both_sides SAYS "note: ...stale copy of 'a'...a[7]")
expect_failure(check/mistake absent_though_empty "'a' must be present")
expect_failure(check/mistake too_long "section of 'middle' has 100 elements...at most 5...too long")
expect_failure(check/mistake too_long_for_a_large_block "section of 'c' has 2097152...at most 104")
expect_failure(check/mistake too_long_for_an_array "section of 'few' has 9 elements...at most 8;")
expect_failure(check/mistake part_copied_back "error: ...writes a[0:100]...only a[0:10] is copied back")
expect_failure(check/mistake part_updated "error: ...only a[50:50] is copied back...name a[0:100]")
expect_failure(check/mistake needless_from "error: 'steps' is copied back...out of the `from` clause"
               "error: 'limits' is copied back")
expect_failure(check/mistake hosts_half_destroyed "error: ...nothing was put in a[50]...destroyed")
expect_failure(check/mistake grown "'a' is named with 400 bytes...a mapping of 200 bytes")
expect_failure(check/mistake negative "the section of 'a' has a negative length")
expect_failure(check/mistake freed_twice "omp_target_free...freed already")

add_program_test(check/race SOURCES races.c DEVICES interp ARGS none)
function(expect_race mode)
  add_program_test(check/race_${mode} BUILT_BY check/race DEVICES interp ARGS ${mode} STATUS 1
                   SAYS ${ARGN})
endfunction()
expect_race(forgotten_reduction "races.c:12:...data race: this reads sum")
expect_race(carried_dependence "races.c:20:...data race: this reads a[1]" "races.c:21")
expect_race(forgotten_private "races.c:30:...data race: this writes square")
expect_race(forgotten_barrier "races.c:44:...data race: this writes tile" "races.c:48")
