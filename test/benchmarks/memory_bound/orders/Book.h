// A std::vector in a class, grown by push_back.
#include <vector>

struct Order {
  long Id = 0, Customer = 0, Placed = 0, Shipped = 0;
  double Price = 0, Discount = 0, Tax = 0, Weight = 0;
  int Quantity = 0, Region = 0;
  char Note[56] = {};
};

class Book {
public:
  void add(const Order &New);
  long quantityIn(int Region) const;
  double value() const;

private:
  std::vector<Order> Orders;
};
