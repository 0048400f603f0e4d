; Adds one to a binary number. State, symbol, new symbol, move, new state.
;$INITIAL_TAPE: 1011
0     _ _ l carry
0     * * r 0       ; go to the last digit
carry 1 0 l *
carry * 1 * halt    ; a 0, or the blank before the number
