"""What is done with a language model. Nothing here is imported until one is turned on."""
