# What our linker adds to an instrumented link, in lib/clang/22/profile/:
#
#   linux-<cpu>/libsignal.a            linux/*.c, for glibc and OHOS alike
#   linux-<cpu>/libclang_rt.profile.a  upstream's, for glibc
#   <bare-metal ABI>/libprofile.a      baremetal/*.c
#   <bare-metal ABI>/unprofiled.o

# profile_runtime(name archive SOURCES files... [LOOSE file] FLAGS flags...)
# There are many, so one run of the compiler builds each.
function(profile_runtime name archive)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" LOOSE "SOURCES;FLAGS")
  set(folder "${PROJECT_BINARY_DIR}/${BISHENG_RESOURCE_DIR}/profile/${name}")
  set(scratch "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  file(MAKE_DIRECTORY "${folder}" "${scratch}")
  list(TRANSFORM arg_SOURCES REPLACE ".*/(.*)\\.c" "\\1.o" OUTPUT_VARIABLE members)
  set(sources ${arg_SOURCES} ${arg_LOOSE})
  list(TRANSFORM sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  set(outputs "${folder}/${archive}")
  if(arg_LOOSE)
    string(REGEX REPLACE ".*/(.*)\\.c" "\\1.o" loose "${arg_LOOSE}")
    list(APPEND outputs "${folder}/${loose}")
    set(copy_loose COMMAND "${CMAKE_COMMAND}" -E copy "${loose}" "${folder}")
  endif()
  add_custom_command(OUTPUT ${outputs} DEPENDS ${sources} ${headers} VERBATIM
    WORKING_DIRECTORY "${scratch}"
    COMMAND "${LLVM_TOOLS_BINARY_DIR}/clang" ${arg_FLAGS} -ffreestanding -nostdlibinc
      -fvisibility=hidden -fno-stack-protector -fno-addrsig -Wall -Wextra -Werror -c ${sources}
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${folder}/${archive}"
    COMMAND "${LLVM_TOOLS_BINARY_DIR}/llvm-ar" rcs "${folder}/${archive}" ${members}
    ${copy_loose})
  add_custom_target(profile-${name} ALL DEPENDS ${outputs})
endfunction()

set(headers records.h baremetal/runtime.h baremetal/text.h linux/hub.h linux/names.h
  linux/settings.h linux/system.h linux/upstream.h linux/window.h)

# linux_runtime(cpu upstream-archive flags...)
function(linux_runtime cpu upstream)
  profile_runtime(linux-${cpu} libsignal.a FLAGS ${ARGN} -O2 -fPIC -funwind-tables
    SOURCES linux/exec.c linux/hub.c linux/member.c linux/names.c linux/resident.c
      linux/window.c)
  configure_file("${upstream}/libclang_rt.profile-${cpu}.a"
    "${PROJECT_BINARY_DIR}/${BISHENG_RESOURCE_DIR}/profile/linux-${cpu}/libclang_rt.profile.a"
    COPYONLY)
endfunction()

linux_runtime(x86_64 "${x86_64_runtimes}" --target=x86_64-linux-gnu -fno-plt -fcf-protection)
linux_runtime(aarch64 "${aarch64_runtimes}" --target=aarch64-linux-gnu
  -mbranch-protection=standard -mno-outline-atomics)
if(armhf_runtimes)
  # It passes no floating-point values, so it serves every float ABI.
  linux_runtime(armhf "${armhf_runtimes}" --target=armv7a-linux-gnueabi -marm -mfloat-abi=soft)
endif()

# Each is for the least that its ABI allows, and so runs on any core that has it.
function(baremetal_runtime name)
  profile_runtime(${name} libprofile.a LOOSE baremetal/unprofiled.c
    SOURCES baremetal/dump.c baremetal/main.c baremetal/putchar.c baremetal/values.c
    FLAGS ${ARGN} -Oz -fomit-frame-pointer -fno-unwind-tables
      -fno-asynchronous-unwind-tables)
endfunction()

foreach(pair IN ITEMS rv32e:ilp32e rv32i:ilp32 rv32if:ilp32f rv32ifd:ilp32d
    rv64i:lp64 rv64if:lp64f rv64ifd:lp64d)
  string(REGEX MATCH "(rv(..).*):(.*)" matched "${pair}")
  set(flags --target=riscv${CMAKE_MATCH_2}-unknown-elf -mabi=${CMAKE_MATCH_3} -mcmodel=medany)
  baremetal_runtime(riscv-${CMAKE_MATCH_3} ${flags} -march=${CMAKE_MATCH_1})
  baremetal_runtime(riscv-${CMAKE_MATCH_3}-compressed ${flags} -march=${CMAKE_MATCH_1}_zca)
endforeach()
baremetal_runtime(arm --target=thumbv6m-none-eabi)
baremetal_runtime(armeb --target=thumbebv6m-none-eabi)
foreach(cpu IN ITEMS aarch64 aarch64_be)
  baremetal_runtime(${cpu} --target=${cpu}-none-elf -mstrict-align -mgeneral-regs-only
    -mbranch-protection=bti -ffixed-x18)
endforeach()
