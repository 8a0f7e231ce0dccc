# The constant-time library. It builds on the engine; the engine does not know of it.
file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.c)

add_library(constant_time STATIC ${sources})
target_include_directories(constant_time PUBLIC .)
target_link_libraries(constant_time PUBLIC qcdfr)

if(QCDFR_CRYPTO)
  find_package(OpenSSL 3 COMPONENTS Crypto)
  find_path(SODIUM_INCLUDE sodium.h)
  find_library(SODIUM_LIBRARY sodium)
endif()
if(QCDFR_CRYPTO AND OpenSSL_FOUND AND SODIUM_INCLUDE AND SODIUM_LIBRARY)
  set(crypto ON)
  file(GLOB crypto_sources CONFIGURE_DEPENDS crypto/*.c)
  target_sources(constant_time PRIVATE ${crypto_sources})
  target_compile_definitions(constant_time PUBLIC QCDFR_HAVE_CRYPTO)
  target_include_directories(constant_time SYSTEM PUBLIC ${SODIUM_INCLUDE})
  target_link_libraries(constant_time PUBLIC OpenSSL::Crypto ${SODIUM_LIBRARY})
else()
  message(STATUS "Building without OpenSSL 3 and libsodium: no PRF, hash or encryption")
endif()

# Each file in kernels/ is compiled once for each instruction set. isa.c checks the same features.
function(qcdfr_ct_kernels isa)
  add_library(constant_time_${isa} OBJECT ${kernels})
  target_include_directories(constant_time_${isa} PRIVATE . ../include)
  target_compile_definitions(constant_time_${isa} PRIVATE QCDFR_ISA_${isa} QCDFR_ISA=${isa})
  target_compile_options(constant_time_${isa} PRIVATE ${ARGN})
  target_sources(constant_time PRIVATE $<TARGET_OBJECTS:constant_time_${isa}>)
endfunction()

qcdfr_ct_kernels(portable)
if(x86)
  qcdfr_ct_kernels(avx2 ${avx2_flags} -mpclmul)
  qcdfr_ct_kernels(avx512 ${avx2_flags} -mpclmul -mavx512f -mavx512bw -mavx512vl -mavx512vbmi2
                          -mavx512vpopcntdq -mvpclmulqdq)
  target_compile_definitions(constant_time PUBLIC QCDFR_HAVE_X86_KERNELS)
endif()

if(QCDFR_TESTS)
  add_subdirectory(tests)
endif()
