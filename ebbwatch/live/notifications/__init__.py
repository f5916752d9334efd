"""Messages: what calls for one, who receives it, and the outbox that keeps it until it has arrived."""
