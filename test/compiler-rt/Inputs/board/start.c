// All that a board without a C library has. It runs no constructors, never calls
// exit, and talks to QEMU by semihosting.

#include <stddef.h>
#include <stdint.h>

extern char data_source[], data_start[], data_end[], bss_start[], bss_end[];
int main(void);

static void ask_host(long request, const void *argument) {
#if defined(__riscv)
  register long a0 __asm__("a0") = request;
  register const void *a1 __asm__("a1") = argument;
  __asm__ volatile(".balign 16; .option push; .option norvc\n"
                   "slli x0, x0, 0x1f; ebreak; srai x0, x0, 7; .option pop"
                   : "+r"(a0)
                   : "r"(a1)
                   : "memory");
#elif defined(__aarch64__)
  register long x0 __asm__("x0") = request;
  register const void *x1 __asm__("x1") = argument;
  __asm__ volatile("hlt 0xf000" : "+r"(x0) : "r"(x1) : "memory");
#elif defined(__arm__)
  register long r0 __asm__("r0") = request;
  register const void *r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
#endif
}

#ifdef HOOK
void __bisheng_profile_putchar(int c) {
  char byte = c;
  ask_host(3, &byte);
}
#else
int putchar(int c) {
  char byte = c;
  ask_host(3, &byte);
  return c;
}
#endif

void *memcpy(void *to, const void *from, size_t size) {
  for (size_t i = 0; i < size; ++i)
    ((volatile char *)to)[i] = ((const char *)from)[i];
  return to;
}

void __aeabi_memcpy(void *to, const void *from, size_t size) {
  memcpy(to, from, size);
}

void power_off(void) {
  static const long normal_exit[] = {0x20026, 0};
  for (;;)
    ask_host(0x20, normal_exit);
}

static void *(*const volatile copy)(void *, const void *, size_t) = memcpy;

void reset(void) {
#ifndef LOADED_INTO_RAM
  copy(data_start, data_source, (uintptr_t)data_end - (uintptr_t)data_start);
  for (volatile char *next = bss_start; next < bss_end; ++next)
    *next = 0;
#endif
  main();
  power_off();
}

#define QUOTE(text) #text
#define TEXT(macro) QUOTE(macro)
__asm__(".pushsection .entry, \"ax\"; .globl _start; _start:\n"
#if defined(__riscv)
        "li sp, " TEXT(STACK) "; j reset\n"
#elif defined(__aarch64__)
        "mov x0, 3 << 20; msr cpacr_el1, x0; isb\n"
        "ldr x0, =" TEXT(STACK) "; mov sp, x0; b reset\n"
#elif defined(__arm__)
        ".word " TEXT(STACK) ", reset\n"
#endif
                              ".popsection");
