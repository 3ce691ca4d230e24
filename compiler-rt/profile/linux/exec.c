//===- exec.c - Hands SIG_IGN on to other programs ------------------------===//
//
// The link sends its own calls that start a program here. It wraps only the
// functions that it uses, so the references to the others are weak.
//
//===----------------------------------------------------------------------===//

#include "hub.h"
#include <stdarg.h>

typedef char *const *List;

#define WRAP(Result, Name, Parameters, Arguments)                              \
  __attribute__((weak)) Result __real_##Name Parameters;                       \
  __attribute__((weak)) Result __wrap_##Name Parameters {                      \
    AROUND(Result, __real_##Name Arguments);                                   \
  }

#define AROUND(Result, Call)                                                   \
  Spawn State;                                                                 \
  bishengBeginSpawn(&State);                                                   \
  Result Returned = Call;                                                      \
  bishengEndSpawn(&State);                                                     \
  return Returned

#define WRAP_SPAWN(Name)                                                       \
  WRAP(int, Name,                                                              \
       (int *Child, const char *Path, const void *Actions,                     \
        const void *Attributes, List Words, List Variables),                   \
       (Child, Path, Actions, Attributes, Words, Variables))

WRAP(int, execv, (const char *Path, List Words), (Path, Words))
WRAP(int, execvp, (const char *Path, List Words), (Path, Words))
WRAP(int, execve, (const char *Path, List Words, List Variables),
     (Path, Words, Variables))
WRAP(int, execvpe, (const char *Path, List Words, List Variables),
     (Path, Words, Variables))
WRAP(int, fexecve, (int File, List Words, List Variables),
     (File, Words, Variables))
WRAP(int, execveat,
     (int Folder, const char *Path, List Words, List Variables, int Flags),
     (Folder, Path, Words, Variables, Flags))
WRAP(int, system, (const char *Command), (Command))
WRAP(void *, popen, (const char *Command, const char *Mode), (Command, Mode))
WRAP(int, wordexp, (const char *Text, void *Words, int Flags),
     (Text, Words, Flags))
WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)
WRAP_SPAWN(pidfd_spawn)
WRAP_SPAWN(pidfd_spawnp)

int execv(const char *Path, List Words);
int execvp(const char *Path, List Words);
int execve(const char *Path, List Words, List Variables);

typedef enum { Plain, SearchesPath, HasVariables } Form;

static int execList(Form Which, const char *Path, char *First, va_list *Rest) {
  size_t Count = 1;
  va_list Ahead;
  va_copy(Ahead, *Rest);
  for (char *Word = First; Word; Word = va_arg(Ahead, char *))
    ++Count;
  va_end(Ahead);
  char *Words[Count];
  Words[0] = First;
  for (size_t I = 1; I < Count; ++I)
    Words[I] = va_arg(*Rest, char *);
  AROUND(int, Which == HasVariables ? execve(Path, Words, va_arg(*Rest, List))
              : Which == Plain      ? execv(Path, Words)
                                    : execvp(Path, Words));
}

#define WRAP_LIST(Name, Which)                                                 \
  __attribute__((weak)) int __wrap_##Name(const char *Path, char *First,       \
                                          ...) {                               \
    va_list Rest;                                                              \
    va_start(Rest, First);                                                     \
    int Returned = execList(Which, Path, First, &Rest);                        \
    va_end(Rest);                                                              \
    return Returned;                                                           \
  }

WRAP_LIST(execl, Plain)
WRAP_LIST(execlp, SearchesPath)
WRAP_LIST(execle, HasVariables)
