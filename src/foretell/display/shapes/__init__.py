"""What each chart holds and where, whether Matplotlib or the report draws it."""
