"""What one policy's values mean for the bill and for a waiting user."""
