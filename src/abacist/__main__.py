from abacist.cli import main

main()
