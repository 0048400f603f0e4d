#!/bin/sh
# From a counting program to a transformer. Run it with: make demo
set -e

step() {
    printf '\n== %s\n$ %s\n' "$1" "$2"
    eval "$2"
}

step "The program: brackets are well nested if none closes too early and all are closed" \
    'abacist info dyck1 --cr'
step "Compile it: one attention layer for each level of counting" \
    'abacist compile dyck1 -o out/dyck1'
step "Verify the saved weights against the program" \
    'abacist verify dyck1 out/dyck1 --seed 1'
step "Run the transformer on some words" \
    'abacist run out/dyck1 "(())" "()()" "(()" "())(" ""'
step "Look inside: each residual direction is named after its subformula" \
    'abacist run out/dyck1 "())(" --trace -'
printf '\nNext: run "source .venv/bin/activate", then try "abacist info" or a program in examples/.\n'
