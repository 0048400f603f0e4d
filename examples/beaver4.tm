# The four-state busy beaver, which halts after 107 steps.
1RB1LB_1LA0LC_1RZ1LD_1RD0RA
