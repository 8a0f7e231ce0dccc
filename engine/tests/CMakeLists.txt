add_library(comparison STATIC compare.c cases.c)
target_include_directories(comparison PUBLIC .)
target_link_libraries(comparison PUBLIC qcdfr)
add_executable(compare_backend compare_backend.c)
target_link_libraries(compare_backend comparison)

if(QCDFR_SANITIZE OR CMAKE_CROSSCOMPILING)
  set(rounds 2)
else()
  set(rounds 20)
endif()
foreach(backend portable avx2 avx512)
  add_test(NAME equals_reference_${backend} COMMAND compare_backend ${backend} ${rounds} 5000)
  set_tests_properties(equals_reference_${backend} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

add_test(NAME refuses_a_misspelt_backend COMMAND compare_backend avx521 1)
set_tests_properties(refuses_a_misspelt_backend PROPERTIES PASS_REGULAR_EXPRESSION "^usage")

# The targets from here on may see the engine's own headers.
add_library(engine_internals INTERFACE)
target_include_directories(engine_internals INTERFACE ../src)
qcdfr_unit_test(engine "comparison;engine_internals")
qcdfr_unit_test(shortcuts "comparison;engine_internals")
qcdfr_unit_test(counters qcdfr)

if(NOT x86 OR QCDFR_SANITIZE OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

find_program(QEMU qemu-x86_64)
if(QEMU)
  add_test(NAME falls_back_without_avx COMMAND ${QEMU} -cpu Nehalem $<TARGET_FILE:compare_backend> fastest 1)
  set_tests_properties(falls_back_without_avx PROPERTIES PASS_REGULAR_EXPRESSION "^portable: .* mismatches 0")
else()
  message(STATUS "QEMU not found: the fallback for CPUs without AVX2 is not tested")
endif()

# The very library that the runners use, on an emulated CPU with AVX-512.
find_program(BOCHS bochs)
if(NOT BOCHS)
  message(STATUS "Bochs not found: AVX-512 is tested only if this CPU has it")
  return()
endif()
add_executable(bare bochs/bare.c)
target_compile_options(bare PRIVATE -ffreestanding -fno-builtin)
# libgcc has the CPU detection, so it must come last.
target_link_libraries(bare comparison engine_internals qcdfr gcc)
target_link_options(bare PRIVATE -nostdlib -static -Wl,--build-id=none -T ${CMAKE_CURRENT_SOURCE_DIR}/bochs/bare.ld)
add_custom_command(OUTPUT boot.bin bare.bin DEPENDS bare bochs/boot.S
  COMMAND ${CMAKE_C_COMPILER} -c ${CMAKE_CURRENT_SOURCE_DIR}/bochs/boot.S -o boot.o
  COMMAND ${CMAKE_OBJCOPY} -O binary -j .text boot.o boot.bin
  COMMAND ${CMAKE_OBJCOPY} -O binary $<TARGET_FILE:bare> bare.bin)
add_custom_target(bare_images ALL DEPENDS boot.bin bare.bin)
# Bochs 2.7 inverts the result of GF2P8AFFINEQB, so only a real CPU can test the kernels for VBMI2.
add_test(NAME equals_reference_on_emulated_skylake_x
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/bochs/run boot.bin bare.bin corei7_skylake_x)
set_tests_properties(equals_reference_on_emulated_skylake_x PROPERTIES TIMEOUT 600 COST 100)
