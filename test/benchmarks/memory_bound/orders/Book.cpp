#include "Book.h"

void Book::add(const Order &New) { Orders.push_back(New); }

long Book::quantityIn(int Region) const {
  long Sum = 0;
  for (const Order &Each : Orders)
    if (Each.Region == Region)
      Sum += Each.Quantity;
  return Sum;
}

double Book::value() const {
  double Sum = 0;
  for (const Order &Each : Orders)
    Sum += Each.Price * Each.Quantity + double(Each.Id + Each.Note[0]);
  return Sum;
}
