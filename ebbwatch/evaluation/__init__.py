"""How any kind of study is fitted, walked forward, chosen on validation and scored."""
