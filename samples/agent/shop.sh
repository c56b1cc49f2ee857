#!/bin/sh
# A stand-in for a shop's support agent, to try `turnscribe replay --command` on.
# It finds orders, and its provider turns it away as soon as a refund comes up.

history=$(cat)
case ${history##*'"role":"user"'} in
*refund*)
  echo 'Error: 429 Too Many Requests: 30000 tokens per minute exceeded' >&2
  exit 1
  ;;
*) echo 'Your order is held at the regional depot.' ;;
esac
