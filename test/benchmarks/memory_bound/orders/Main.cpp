#include "Book.h"
#include <cstdio>

int main() {
  Book Orders;
  for (int I = 0; I < 500000; ++I) {
    Order New;
    New.Id = I;
    New.Price = I % 100;
    New.Quantity = I % 9;
    New.Region = int(I * 2654435761U % 250);
    Orders.add(New);
  }
  long Sum = 0;
  for (int Region = 0; Region < 250; ++Region)
    Sum += Orders.quantityIn(Region) * Region;
  std::printf("%ld %.0f\n", Sum, Orders.value());
}
