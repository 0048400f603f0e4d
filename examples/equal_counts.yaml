# Accepts the words with as many a's as b's, by crossing them off in pairs.
input: abba
blank: ' '
start state: pick
table:
  pick:
    x: R
    a: {write: x, R: find b}
    b: {write: x, R: find a}
    ' ': {L: accept}
  find a:
    [b, x]: R
    a: {write: x, L: rewind}
    ' ': {L: reject}
  find b:
    [a, x]: R
    b: {write: x, L: rewind}
    ' ': {L: reject}
  rewind:
    [a, b, x]: L
    ' ': {R: pick}
  accept:
  reject:
