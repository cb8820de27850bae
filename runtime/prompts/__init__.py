"""What a model is sent: how much of the history, and in which form."""
