// A search tree whose nodes carry a payload that a look-up seldom reads.
struct entry {
  unsigned key;
  char title[96];
  double scores[8];
  struct entry *left, *right;
};

void insert(struct entry **root, unsigned key);
const struct entry *find(const struct entry *root, unsigned key);
