"""The claims of Part II."""
