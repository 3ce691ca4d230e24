#include "checksum.h"

int checksum(int Count) {
  int Sum = 0;
  for (int I = 0; I < Count; ++I)
    Sum += I * I % 7;
  return Sum;
}
