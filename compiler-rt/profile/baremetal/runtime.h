//===- runtime.h - The profile runtime for bare metal -----------*- C -*-===//
//
// It calls no library, not even the compiler's builtins, and has no weak
// references, which would need a GOT that few linker scripts place. Each file
// is linked only if the program needs it.
//
//===----------------------------------------------------------------------===//

#ifndef BISHENG_PROFILE_BAREMETAL_RUNTIME_H
#define BISHENG_PROFILE_BAREMETAL_RUNTIME_H

#include "../records.h"

#define IN_SECTION(Name) __attribute__((section(Name), used, retain))

/// For our variables. Start-up code that gives right counts has initialized
/// .data, but need not have cleared .bss.
#define STATE __attribute__((section(".data")))

extern volatile bool IsDumping SYMBOL("__bisheng_profile_is_dumping");

void __zcc_baremetal_profile_dump(void);

/// Dumps, if the program has not ended already. The compiler calls it before
/// exit().
void __bisheng_profile_finish(void);

/// Sends one character. The program may define it.
void __bisheng_profile_putchar(int Char);

#endif // BISHENG_PROFILE_BAREMETAL_RUNTIME_H
