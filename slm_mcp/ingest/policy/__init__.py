"""The write policy: which of the things that a user says are worth keeping as notes."""
