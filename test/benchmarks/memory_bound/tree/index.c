#include "index.h"
#include <stdlib.h>

void insert(struct entry **root, unsigned key) {
  while (*root)
    root = key < (*root)->key ? &(*root)->left : &(*root)->right;
  struct entry *entry = calloc(1, sizeof(struct entry));
  entry->key = key;
  entry->title[key % 96] = 't';
  entry->scores[key % 8] = key;
  *root = entry;
}

const struct entry *find(const struct entry *root, unsigned key) {
  while (root && root->key != key)
    root = key < root->key ? root->left : root->right;
  return root;
}
