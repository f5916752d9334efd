"""The index study: months, features, labels and the look-ahead audit."""
