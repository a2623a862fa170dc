class Refused(Exception):
    """A state change that the record's present state does not allow. The message is for the user."""
