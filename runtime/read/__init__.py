"""From what is committed to what a service and its clients see."""
