"""What `hazewatch capture` and `hazewatch doctor` are made of."""
