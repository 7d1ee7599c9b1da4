"""From the facts of all files to the edges of one."""
