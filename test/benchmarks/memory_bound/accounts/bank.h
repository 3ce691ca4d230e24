// A global array with names, scanned by a pointer walk.
enum { Accounts = 500000 };

struct account {
  long number;
  char owner[48];
  char branch[40];
  int balance;
  int overdraft;
  long opened, closed, manager;
};

extern struct account accounts[Accounts];
void openAccounts(void);
long totalAbove(int limit);
