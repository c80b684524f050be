"""Takes a call's arguments apart, and tells whether its constants have changed."""
