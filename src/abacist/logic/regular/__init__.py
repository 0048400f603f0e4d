"""Regular languages: automata, regexes, and the decision whether one is in the logic."""
