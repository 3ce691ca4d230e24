// Heap images with a declared row type, turned by a quarter again and again.
enum { Side = 1024 };
typedef float Row[Side];

Row *newImage(int seed);
void rotate(Row *to, Row *from, int side);
