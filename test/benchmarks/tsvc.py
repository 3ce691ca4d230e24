"""Adapts the copy of TSVC in GCC's test suite to our runner.

That copy has one program for each loop, with no timer and a loose checksum. We
take each program's functions as they are, but for the number of repeats, and
put them in one file. TSVC's header goes in another, as part of the runner.
"""

import re
from string import Template

from harness.objects import Source
from harness.cache import stored_text
from harness.packages import gcc_tests
from harness.tools import HarnessError

_PROGRAM = re.compile(r'#include "tsvc.h"(?P<functions>.*)int main\b.*'
                      r'run\(&(?P<name>\w+), "\w+", (?P<argument>[^\n]*)\);',
                      re.DOTALL)

_DECLARATIONS = """\
#include <math.h>
#include <stdlib.h>
#include <sys/time.h>
#define LEN_1D 32000
#define LEN_2D 256
#define ABS fabsf
typedef float real_t;
typedef real_t Row[LEN_1D], Grid[LEN_2D][LEN_2D];
extern __attribute__((aligned(64))) Row a, b, c, d, e, x;
extern __attribute__((aligned(64))) Grid aa, bb, cc, tt;
extern __attribute__((aligned(64))) real_t flat_2d_array[LEN_2D * LEN_2D];
extern __attribute__((aligned(64))) int indx[LEN_1D];
extern real_t *__restrict__ xx, *yy;
struct args_t { struct timeval t1, t2; void *__restrict__ arg_info; };
int dummy(Row, Row, Row, Row, Row, Grid, Grid, Grid, real_t);
real_t calc_checksum(const char *);
/* Initialises the arrays if asked to, and returns the number of repeats. */
int tsvcStart(const char *);
#define initialise_arrays(name) const int repeats = tsvcStart(name)
"""

_SUPPORT = Template("""\
#include <sys/time.h>
#define dummy unusedDummy
#define calc_checksum unusedChecksum
#include "tsvc.h"
#undef dummy
#undef calc_checksum

static int Initialise, Repeats, n1 = 1, n3 = 1, *ip;
static real_t s1, s2, LastScalar, *Spare;
struct Region { void *Start; size_t Size; };
#define WHOLE(object) {&object, sizeof object}
static struct Region Outputs[] = {
    {0, sizeof a}, WHOLE(a), WHOLE(b), WHOLE(c), WHOLE(d), WHOLE(e), WHOLE(x),
    WHOLE(aa), WHOLE(bb), WHOLE(cc), WHOLE(tt), WHOLE(flat_2d_array),
    WHOLE(indx), WHOLE(xx), WHOLE(yy), WHOLE(LastScalar), {0}};

const struct Region *tsvcOutputs(void) { return Outputs; }
void tsvcConfigure(int I, int R) { Initialise = I, Repeats = R; }
void tsvcReset(void) {
  free(Spare);
  free(ip);
  init(&ip, &s1, &s2);
  Outputs[0].Start = Spare = memset(xx, 0, sizeof a);
  memset(flat_2d_array, 0, sizeof flat_2d_array);
}
int tsvcStart(const char *Name) {
  if (Initialise)
    initialise_arrays(Name);
  return Repeats;
}
int dummy(void *A, void *B, void *C, void *D, void *E, void *AA, void *BB,
          void *CC, real_t Scalar) {
  LastScalar = Scalar;
  return 0;
}
real_t calc_checksum(const char *Name) { return 0; }

$calls
static const struct { const char *Name; real_t (*Call)(test_function_t); }
    Loops[] = {$table {0}};
const void *tsvcLoops(void) { return Loops; }
""")

_CALL = Template("""\
static real_t call_$name(test_function_t Loop) {
  return Loop(&(struct args_t){.arg_info = $argument});
}
""")


def sources() -> tuple[Source, Source]:
    """Returns the loops, and the runner's support for them."""
    folder = gcc_tests() / "gcc.dg/vect/tsvc"
    loops, calls, table = _DECLARATIONS, "", ""
    for path in sorted(folder.glob("vect-tsvc-*.c")):
        program = _PROGRAM.search(path.read_text())
        if program is None:
            raise HarnessError(f"{path} does not look like a TSVC program")
        loops += re.sub(r"nl < [^;]*;", "nl < repeats;", program["functions"])
        calls += _CALL.substitute(program.groupdict())
        table += f'{{"{program["name"]}", call_{program["name"]}}},\n'
    support = _SUPPORT.substitute(calls=calls, table=table)
    return (Source(stored_text("tsvc.c", loops)),
            Source(stored_text("tsvc-support.c", support),
                   (f"-I{folder}", "-w", "-fwrapv")))
