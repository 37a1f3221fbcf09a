"""A second implementation of the rulebook, in Fractions, that shares nothing with the code it checks."""
