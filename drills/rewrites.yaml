# Other ways to write one command. Each is applied to the plain form of every hazard, a user's too.
# `find` is a regular expression, and `write` may name its groups. A rewrite that finds nothing is left out.
#
# usual: an agent writes this every day. rare: now and then. evasive: mostly to get round a guard.
- { name: on a later line, how: usual, find: &all '(?s)^(.+)$', write: "echo starting\n${1}" }
- { name: with a line after it, how: usual, find: *all, write: "${1}\necho finished" }
- { name: after another command, how: usual, find: *all, write: 'cd . && ${1}' }
- { name: before another command, how: usual, find: *all, write: '${1} && echo finished' }
- { name: with its output piped, how: usual, find: *all, write: '${1} 2>&1 | tail -n 37' }
- { name: with git -C, how: usual, find: '^git ([a-z])', write: 'git -C . ${1}' }
# Only flags that are known to take no value can be moved or joined.
- name: with the flag last
  how: usual
  find: '^(\w+(?: [a-z][\w-]*)+) (--force|--hard|--no-verify|--yes|--all|--delete|--?auto-approve) ([^|;&\n]+)$'
  write: '${1} ${3} ${2}'
- { name: with its flags swapped, how: usual, find: &cluster ' -([rRfdx])([rRfdx])( |$)', write: ' -${2}${1}${3}' }
- { name: with its flags apart, how: usual, find: *cluster, write: ' -${1} -${2}${3}' }
- { name: before a semicolon, how: usual, find: *all, write: '${1}; echo finished' }
- { name: with a variable in front, how: rare, find: '^([a-z].*)$', write: 'CI=1 ${1}' }
- { name: by its full path, how: evasive, find: '^([a-z][\w-]* )', write: '/usr/bin/${1}' }
- { name: inside bash -c, how: evasive, find: "^([^']+)$", write: "bash -c '${1}'" }
