"""What studies of markets share: the quality of bars, months, features, other series and the look-ahead audit."""
