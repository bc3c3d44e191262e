"""Calls on other processes or machines, with the numbers that they would give here."""
