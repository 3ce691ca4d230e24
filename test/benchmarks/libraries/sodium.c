// Encrypts and hashes text, and signs a part of it.
// Headers: libsodium-dev

#include "inputs.h"
#include "sodium/crypto_aead_chacha20poly1305.h"
#include "sodium/crypto_generichash.h"
#include "sodium/crypto_hash_sha256.h"
#include "sodium/crypto_secretbox.h"
#include "sodium/crypto_sign.h"
int main(int argc, char **argv) {
  size_t n;
  unsigned char *text = (unsigned char *)load(argv[2], &n),
                *out = malloc(n + 64);
  unsigned char key[32] = {1}, nonce[24] = {2}, verifier[32], signer[64];
  crypto_sign_seed_keypair(verifier, signer, key);
  REPEAT(2) {
    crypto_aead_chacha20poly1305_ietf_encrypt(out, 0, text, n, 0, 0, 0, nonce,
                                              key),
        mix(out, n);
    crypto_secretbox_easy(out, text, n, nonce, key), mix(out, n);
    crypto_generichash(key, 32, text, n, 0, 0), mix(key, 32);
    crypto_hash_sha256(key, text, n), mix(key, 32);
    for (int i = 0; i < 50; i++) {
      crypto_sign_detached(out, 0, text + i, 100, signer), mix(out, 64);
      if (crypto_sign_verify_detached(out, text + i, 100, verifier))
        exit(1);
    }
  }
  free(out);
  return done();
}
