#!/bin/sh -e
# ssh's ProxyCommand: an sshd on standard input that cannot see the build folder.
#   worker.sh NAME [sshd's options]
cd "$(dirname "$0")"
name=$1
shift
echo "$name" >> connections
# shellcheck disable=SC2016
exec unshare --mount sh -ec 'mount -t tmpfs none ../build; mount -t tmpfs none /run; mkdir /run/sshd
  exec /usr/sbin/sshd -i -f /dev/null -h "$PWD/key" -o "AuthorizedKeysFile=\"$PWD/key.pub\"" \
    -o StrictModes=no -o PermitRootLogin=yes "$@"' sh "$@"
