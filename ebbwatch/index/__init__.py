"""The index study: the probability that next month goes badly for one market, and an alert on it."""
