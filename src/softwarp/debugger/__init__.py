"""`softwarp debug`: the process that has the prompt, and that understands source."""
