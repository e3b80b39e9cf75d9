# The first process of every sandbox. Requests come on standard input, as NUL-ended fields.
# When that input closes, however its writer died, this ends, and the kernel ends all the rest.
[ $$ = 1 ] || { echo "the sandbox has no process namespace of its own"; exit 1; }
cd /
while read -rd '' request && read -rd '' mark && IFS= read -rd '' argument; do
  if [ "$request" = put ]; then
    read -rd '' size
    head -c "$size" > "$argument" || exit
  else
    # Job control gives the command a process group. Whatever leaves it loses its output with cat.
    set -m
    { { bash -c "$argument"; printf '%s%03d' "$mark" $?; } 2>&1 | cat; } < /dev/null 2> /dev/null &
    set +m
    read -rd '' _ || exit
    { kill -KILL -- -$!; wait $!; } 2> /dev/null
  fi
  printf '%send' "$mark"
done
