// A callee that only we would inline leaves its caller's frame small, whatever
// takes up its own. The caller may be part of a deep recursion.
//
// RUN: clang --target=x86_64-linux-gnu -O2 -ip -fno-bisheng-specialize %why \
// RUN:   -fstack-usage -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: grep -E 'recurses\s[0-9]{1,3}\s' %t.su
// CHECK-DAG: 'plain' of size {{[0-9]+}} inlined into 'recurses'
// CHECK-DAG: 'variableLength' {{.*}} into 'recurses' {{.*}} over 256 bytes
// CHECK-DAG: 'allocates' {{.*}} into 'recurses' {{.*}} over 256 bytes
// CHECK-DAG: 'aligned' {{.*}} into 'recurses' {{.*}} over 256 bytes
// CHECK-DAG: 'passesRecord' {{.*}} into 'recurses' {{.*}} over 256 bytes

struct Record {
  long Words[2000];
} Global;
volatile int Sink;
void use(void *), take(struct Record), (*Again)(int);

#define FOUR(X) X X X X
#define WORK FOUR(FOUR(Sink += N;) Sink ^= N; Sink -= N;)

void plain(int N) { WORK }

void variableLength(int Size, int N) {
  char Bytes[Size];
  use(Bytes);
  WORK
}

void allocates(int Size, int N) {
  use(__builtin_alloca(Size));
  WORK
}

void aligned(int N) {
  _Alignas(4096) char Byte;
  use(&Byte);
  WORK
}

void passesRecord(struct Record *Given, int N) {
  take(*Given);
  WORK
}

void recurses(int Depth) {
  for (int I = 0; I < Depth; I++)
    for (int J = 0; J < Depth; J++) {
      plain(J);
      variableLength(16000, J);
      allocates(16000, J);
      aligned(J);
      passesRecord(&Global, J);
    }
  Again(Depth - 1);
  Sink = Depth;
}
