"""Why items rank as they do, pictures of a theory, and help with writing one."""
