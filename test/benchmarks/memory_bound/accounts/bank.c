#include "bank.h"
#include <string.h>

struct account accounts[Accounts];

void openAccounts(void) {
  memset(accounts, 0, sizeof accounts);
  for (int i = 0; i < Accounts; ++i) {
    struct account fresh = {.number = 1000 + i, .opened = i / 7};
    fresh.balance = (int)(i * 2654435761U % 10000);
    accounts[i] = fresh;
    strcpy(accounts[i].owner, i % 2 ? "An owner" : "Another owner");
  }
}

long totalAbove(int limit) {
  long total = 0;
  for (const struct account *a = accounts; a != accounts + Accounts; ++a)
    if (a->balance > limit)
      total += a->balance;
  return total;
}
