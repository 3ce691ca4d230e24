#include "bank.h"
#include <stdio.h>

int main(void) {
  openAccounts();
  long sum = 0;
  for (int limit = 0; limit < 10000; limit += 40)
    sum += totalAbove(limit);
  const struct account *last = &accounts[sum % Accounts];
  printf("%ld %ld %s %ld\n", sum, last->number, last->owner, last->opened);
}
